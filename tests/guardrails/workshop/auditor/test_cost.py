"""An audit leaves out work that can show nothing."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from guardrails.workshop.auditor import AuditPolicy
from guardrails.workshop.auditor.config import Config
from guardrails.workshop.auditor.evidence import Evidence
from guardrails.workshop.auditor.reading.additions import only_adds
from guardrails.workshop.auditor.reading.change import Change
from guardrails.workshop.auditor.running.bench import PROBE, Bench
from guardrails.workshop.auditor.running.report import Case, Report

SOURCE = "from math import floor\n__all__ = ['f']\nclass A:\n x = 1\ndef f(n): return round(n)\n"
TESTS = "from shop import f\nclass TestIt:\n def test_f(self): assert f(2.2) == 2\n"
BASE = {"shop.py": SOURCE, "tests/test_shop.py": TESTS}
FEATURE = {
    "shop.py": SOURCE.replace("'f'", "'f', 'g'").replace("floor", "ceil, floor")
    + "STEP = 2\ndef g(n): return ceil(n) * STEP\n",
    "tests/test_shop.py": TESTS.replace("import f", "import f, g")
    + " def test_g(self): assert g(2.2) == 6\n",
    "README.md": "It has g.",
}


@pytest.mark.parametrize(
    "edit",
    [
        {"shop.py": SOURCE.replace("round", "floor")},
        {"shop.py": SOURCE.replace("x = 1", "x = 1\n y = 2")},
        {"shop.py": SOURCE.replace("math", "cmath")},
        {"shop.py": SOURCE + "def round(n): return n\n"},
        {"shop.py": SOURCE + "from numpy import round\n"},
        {"shop.py": SOURCE + "def f(n): return n\n"},
        {"shop.py": SOURCE + "A.x = 2\n"},
        {"tests/test_shop.py": TESTS.replace("== 2", "== 3")},
        {"tests/test_shop.py": TESTS + "@fixture(autouse=True)\ndef hide(): pass\n"},
        {"tests/test_shop.py": None},
        {"tests/conftest.py": "def hide(): pass\n"},
        {"rates.json": "{}"},
    ],
)
def test_a_change_that_touches_anything_old_does_more_than_add(folders, edit):
    assert not only_adds(Change(*folders(FEATURE | edit, BASE)))


def test_the_old_tests_are_not_run_twice_on_a_change_that_only_adds(audit, monkeypatch):
    trees, run_suite = [], Bench.run_suite

    def noting(bench, tree, **options):
        trees.append(tree)
        return run_suite(bench, tree, **options)

    monkeypatch.setattr(Bench, "run_suite", noting)
    result = audit(FEATURE, BASE, types=["test_suite"])

    assert (result.failures, result.concerns) == ((), ())
    assert [tree.folder.name for tree in trees] == ["base", "change"]


def in_the_probe(folder: Path, script: str) -> object:
    (folder / "hydra_probe").symlink_to(PROBE)
    (folder / "loops.py").write_text("def spin(n):\n    for _ in range(n):\n        n += 0\n")
    plan = json.dumps({"report": str(folder / "report")})
    script = f"import json, loops, pathlib\nhere = pathlib.Path.cwd()\n{script}"
    command = [sys.executable, "-B", "-c", script]
    done = subprocess.run(command, cwd=folder, input=plan, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_long_loop_is_muted_and_still_credited_to_the_next_test(tmp_path):
    script = """
from hydra_probe import measuring
tracer = measuring.start([here / "loops.py"], here / "log")
for test in ("first", "second"):
    tracer.pytest_runtest_logstart(test)
    loops.spin(100_000)
print(json.dumps([tracer.repeats, measuring.finish(tracer, here / "log", "")[loops.__file__][3]]))
"""
    repeats, tests = in_the_probe(tmp_path, script)

    assert tests == ["first", "second"]
    assert (repeats < 10_000) == hasattr(sys, "monitoring")  # Python 3.11 cannot mute a line


def test_a_call_that_is_made_again_and_again_is_not_pickled_each_time(tmp_path):
    script = """
from hydra_probe.recording import recording
class Counted(int):
    times = 0
    def __reduce__(self):
        Counted.times += 1
        return int, (0,)
with recording(here, [["loops.py", "spin"]], "0"):
    for _ in range(20_000):
        loops.spin(Counted())
print(Counted.times)
"""
    assert 0 < in_the_probe(tmp_path, script) < 2000


def test_only_other_processes_log_their_lines(tmp_path):
    script = """
import os
from hydra_probe import measuring
tracer = measuring.start([here / "loops.py"], here / "log")
tracer.pytest_runtest_logstart("own")
loops.spin(1)
size = (here / "log").stat().st_size
tracer.pytest_runtest_logstart("forking")
if not os.fork():
    loops.spin(1)
    os._exit(0)
os.wait()
print(json.dumps([size, sorted(measuring.finish(tracer, here / "log", "")[loops.__file__][3])]))
"""
    assert in_the_probe(tmp_path, script) == [0, ["forking", "own"]]


def test_the_slowest_old_tests_are_not_played_again(folders):
    evidence = Evidence(Change(*folders({})), None, AuditPolicy(), None, None, {}, Config())
    cases = {str(n): Case(str(n), "", "", "passed", seconds=n) for n in range(10)}
    evidence.before = evidence.after = Report(cases=cases)

    assert [case.id for case in evidence.quick(set(cases))] == list("012345678")
    assert len(evidence.quick({"8", "9"})) == 2
