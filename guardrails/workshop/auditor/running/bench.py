"""Starts the probe in the sandbox, each time on a fresh copy of the files."""

import contextlib
import json
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from guardrails.refusals import RefusalError
from guardrails.workshop.auditor.reading import layout, settings
from guardrails.workshop.auditor.result import NotAuditedError, clipped
from guardrails.workshop.auditor.running import advice
from guardrails.workshop.auditor.running.plans import Experiment, Round
from guardrails.workshop.auditor.running.report import (
    Fact,
    Observation,
    Report,
    read_observations,
    read_report,
)
from guardrails.workshop.auditor.running.setup import Setup
from guardrails.workshop.auditor.running.timing import too_slow
from guardrails.workshop.auditor.running.tree import Tree
from guardrails.workshop.interpreter import Interpreter
from guardrails.workshop.sandbox import Limits, Outcome, Sandbox

PROBE = Path(__file__).resolve().parent.parent / "probe"
LARGEST_REPORT_BYTES = 128 * 1024**2
LEAST_PROBE_SECONDS = 60
CUT_SHORT = "was cut short"
PYTEST_AND_ITS_NEEDS = ("pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments")
# Sets are then in one order in every run, and so are the tests that are made from them. Bytecode
# would go stale when a function is mutated and restored within the second.
ENVIRONMENT = {"PYTHONHASHSEED": "0", "PYTHONDONTWRITEBYTECODE": "1"}
SITECUSTOMIZE = """
import builtins, os
def hydra_spoil(*arguments):
    from hydra_probe.spoiling import spoil
    return spoil(*arguments)
builtins.hydra_spoil = hydra_spoil
if "HYDRA_WATCHED" in os.environ:
    from hydra_probe.opening import watch
    watch()
if "HYDRA_MEASURED" in os.environ:
    from hydra_probe.measuring import Tracer
    Tracer()
"""


class AuditStoppedError(RefusalError):
    """The audit was told to stop, and has no verdict."""

    code = "audit_stopped"

    def __init__(self) -> None:
        super().__init__("The audit was stopped before it had a verdict.")


@dataclass
class Bench:
    interpreter: Interpreter
    sandbox: Sandbox
    time_limit: float
    stop: Callable[[], bool] | None
    checkout: Path | None = None
    root: str = ""
    setup: Setup = field(default_factory=Setup)

    @cached_property
    def survey(self) -> Fact:
        """Give the `tools`, `packages` and `editable` folders that the interpreter has."""
        python = self.interpreter.executable
        if self.interpreter.version < (3, 9):
            raise NotAuditedError(
                f"{python} is older than Python 3.9, the oldest that can be audited."
            )
        tools = [*PYTEST_AND_ITS_NEEDS, "pytest_django"]
        facts, outcome = self.probe("survey", {"tools": tools})
        if not facts:
            raise NotAuditedError(
                f"{python} does not run in the sandbox: {clipped(outcome.output)}"
            )
        return facts[0]

    @property
    def lent_tools(self) -> list[str]:
        """Give the modules that the console lends: pytest, to run the tests of unittest."""
        offered = PYTEST_AND_ITS_NEEDS if self.setup.is_unittest else ()
        is_new_enough = self.interpreter.version >= (3, 11)
        return [name for name in offered if is_new_enough and name not in self.survey["tools"]]

    def require_test_tools(self) -> None:
        python, present = self.interpreter.executable, [*self.survey["tools"], *self.lent_tools]
        if "pytest" not in present:
            cure = advice.install("pytest", python, self.checkout, self.root)
            raise NotAuditedError(f"{python} has no pytest. {cure}", code="no_pytest")

    def cure(self, error: str) -> str:
        return advice.cure(error, self.interpreter.executable, self.checkout, self.root)

    def run_suite(
        self,
        tree: Tree,
        *,
        measure: Sequence[str] = (),
        watch: Sequence[str] = (),
        only: Sequence[str] = (),
    ) -> Report:
        """Run every test, or those of some files.

        The report says which tests run each line of `measure`, and which of `watch` are opened.
        """
        canary = f"test_{secrets.token_hex(6)}"
        plan = {"canary": canary, "measure": list(measure), "watch": list(watch)}
        facts, outcome = self._run_pytest(tree, plan, only)
        report = read_report(facts, "", canary, self.ending(outcome))
        report.seconds, report.timed_out = outcome.seconds, outcome.timed_out
        return report

    def run_rounds(self, tree: Tree, rounds: Sequence[Round]) -> list[Report]:
        return self.run_experiments(tree, rounds, ())[0]

    def run_experiments(
        self,
        tree: Tree,
        rounds: Sequence[Round],
        experiments: Sequence[Experiment],
        test_seconds: float = 0,
    ) -> tuple[list[Report], list[Observation]]:
        """Play rounds, then experiments in which one test may use `test_seconds`, in one pytest."""
        plan = {
            "rounds": [asdict(one) for one in rounds],
            "experiments": [asdict(one) for one in experiments],
            "seconds": self.time_limit,
            "test_seconds": test_seconds,
        }
        facts, outcome = self._run_pytest(tree, plan, (), limits=2 if experiments else 1)
        ended = any(fact.get("kind") == "finished" and not fact.get("round") for fact in facts)
        ending = CUT_SHORT if ended else self.ending(outcome)
        reports = [read_report(facts, str(number), "\0", ending) for number in range(len(rounds))]
        return reports, read_observations(facts, len(experiments), ending)

    def replay(self, sides: dict[str, Path], plan: dict[str, Any]) -> list[Fact]:
        """Call functions without pytest, in a copy of each of some folders."""
        with _scratch() as scratch:
            places = {}
            for side, folder in sides.items():
                copy = self._write(Tree(folder), scratch / side)
                places[side] = [str(copy), self.root, self.import_roots(copy)]
            return self._start("replay", {**plan, "sides": places}, scratch, (), self.time_limit)[0]

    def probe(
        self, name: str, plan: dict[str, Any], readable: Sequence[Path] = ()
    ) -> tuple[list[Fact], Outcome]:
        """Run a module of the probe that runs none of the project's code."""
        seconds = max(self.time_limit, LEAST_PROBE_SECONDS)
        with _scratch() as scratch:
            facts, outcome = self._start(name, plan, scratch, readable, seconds)
        if outcome.timed_out:
            raise too_slow(f"The auditor's {name} check", seconds)
        return facts, outcome

    def import_roots(self, folder: Path) -> list[str]:
        return layout.import_roots(folder, self.root, self.setup.paths)

    def limit_reached(self, outcome: Outcome) -> str:
        """Say which limit ended a run, if one did."""
        if outcome.timed_out:
            return f"timed out after {self.time_limit:g} seconds"
        if outcome.exceeded:
            return f"went over the sandbox's limit on {outcome.exceeded}"
        return ""

    def ending(self, outcome: Outcome) -> str:
        """Say why a run left no report, to follow the words 'The test run'."""
        if limit := self.limit_reached(outcome):
            return limit
        lines = outcome.output.strip().splitlines()
        errors = [line for line in lines if "error" in line.lower() or "exception" in line.lower()]
        last = clipped((errors or lines or ["nothing"])[-1], 240)
        return f"ended early and left no report; it last said: {last}"

    def heed_stop(self) -> None:
        if self.stop and self.stop():
            raise AuditStoppedError

    def _write(self, tree: Tree, copy: Path) -> Path:
        tree.write(copy)
        for path in self.setup.generated:
            file = copy / path
            # Never over a file of the commit, and never by way of a link that leads out of it.
            if self.checkout and not file.exists() and file.resolve() == file:
                with contextlib.suppress(OSError):
                    file.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy(self.checkout / path, file)
        return copy

    def _run_pytest(
        self, tree: Tree, plan: dict[str, Any], only: Sequence[str], limits: int = 1
    ) -> tuple[list[Fact], Outcome]:
        with _scratch() as scratch:
            copy = self._write(tree, scratch / "tree")
            project = copy / self.root
            arguments = [
                *("-o", "addopts=", *settings.pytest_options(project), *self.setup.arguments),
                *(f"--rootdir={project}", "-o", f"cache_dir={scratch}/cache", "--maxfail=0"),
                *("--continue-on-collection-errors", "--tb=short", "--color=no", "-q"),
                *(str(copy / path) for path in only),
            ]
            plan = {
                "canary": None,
                "measure": [],
                "watch": [],
                "rounds": [],
                "experiments": [],
                "tree": str(copy),
                "root": self.root,
                "roots": self.import_roots(copy),
                "arguments": arguments,
                "django": self.setup.starts_django,
                **plan,
            }
            lent = [_location(name) for name in self.lent_tools]
            for path in lent:
                (scratch / "tools" / path.name).symlink_to(path)
            return self._start("session", plan, scratch, lent, limits * self.time_limit)

    def _start(
        self,
        name: str,
        plan: dict[str, Any],
        scratch: Path,
        readable: Sequence[Path],
        seconds: float,
    ) -> tuple[list[Fact], Outcome]:
        self.heed_stop()
        python, report = self.interpreter.executable, scratch / secrets.token_hex(8)
        path = f"{python.parent}:/usr/local/bin:/usr/bin:/bin"
        outcome = self.sandbox.run(
            [python, "-s", "-m", f"hydra_probe.{name}"],
            workspace=scratch,
            cwd=scratch / "tools",
            readable=[*self.interpreter.readable, PROBE, *readable],
            env={"PATH": path, **self.setup.env, **ENVIRONMENT},
            stdin=json.dumps({**plan, "report": str(report)}).encode(),
            limits=Limits(seconds=seconds),
            stop=self.stop,
        )
        if outcome.stopped:
            raise AuditStoppedError
        return _facts(report), outcome


def _location(module: str) -> Path:
    """Give the folder or the file of one of the console's own modules."""
    spec = find_spec(module)
    file = Path(str(spec and spec.origin)).resolve()
    return file.parent if file.name == "__init__.py" else file


@contextlib.contextmanager
def _scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="hydra-audit-") as name:
        scratch = Path(name).resolve()
        (scratch / "tools").mkdir()
        (scratch / "tools" / "hydra_probe").symlink_to(PROBE)
        (scratch / "tools" / "sitecustomize.py").write_text(SITECUSTOMIZE)
        # pytest looks upward for configuration, and must find none that is not the repository's.
        (scratch / "pytest.ini").touch()
        yield scratch


def _facts(report: Path) -> list[Fact]:
    # The code under audit could have put a link or a pipe in the report's place.
    if report.is_symlink() or not report.is_file():
        return []
    facts = []
    with contextlib.suppress(OSError, ValueError, RecursionError), report.open("rb") as file:
        # Findings name files as the repository does, not by where the copy stood.
        copy = f"{report.parent}/tree/".encode()
        for line in file.read(LARGEST_REPORT_BYTES).replace(copy, b"").splitlines():
            facts.append(json.loads(line))
    return [fact for fact in facts if isinstance(fact, dict)]
