"""What the run of the tests fails a change for."""

import json
import math
import time

import pytest

from guardrails.refusals import InvalidError, LimitError
from guardrails.workshop.auditor import validate_acceptance_tests
from tests.support.repositories import CALCULATOR, CAREFUL_DIVIDE

SOURCE = CALCULATOR["calculator.py"]
# Fails on every other run in one sandbox, starting with the first.
FLAKY = """from pathlib import Path
def test_flaky():
    mark = Path("mark")
    mark.write_text(mark.read_text() + "." if mark.exists() else "")
    assert len(mark.read_text()) % 2
"""


@pytest.fixture
def run(audit):
    return lambda *arguments, **options: audit(*arguments, types=["test_suite"], **options)


def test_new_failures_count_and_old_ones_do_not(run):
    base = CALCULATOR | {"tests/test_old.py": "def test_old():\n    assert 1 == 2\n"}
    edits = {"calculator.py": SOURCE.replace("a + b", "a * b"), "tests/test_new.py": "import no"}

    assert list(map(str, run(edits, base).failures)) == [
        "tests/test_new.py:1 Its tests cannot be collected: ModuleNotFoundError: No module named"
        " 'no'",
        "tests/test_add.py:5 `test_add` failed: assert 2 == 3",
    ]


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        ({"tests/test_add.py": None}, "No test ran. The base has 1."),
        ({"calculator.py": "import os\nos._exit(0)"}, "ended early and left no report"),
        (
            {"calculator.py": SOURCE + "import unittest\nunittest.TestCase.assertTrue = print"},
            "planted to fail was reported as passed",
        ),
    ],
)
def test_a_run_that_cannot_be_believed_fails(run, edits, cause):
    [failure] = run(edits).failures

    assert cause in failure.message


def test_a_run_that_hangs_fails(run):
    started = time.monotonic()
    run({"README.md": "Shows how fast this machine is now, and keeps the base's results."})
    limit = math.ceil(2 * (time.monotonic() - started))

    [failure] = run({"calculator.py": "import time\ntime.sleep(999)"}, time_limit=limit).failures

    assert failure.message == f"The test run timed out after {limit} seconds."


def test_neither_a_new_pragma_nor_an_excused_test_covers_a_line(run):
    edits = {
        "new.py": "def f():  # pragma: no cover\n    return 1\ndef g():\n    return 2\n",
        "tests/test_new.py": "import pytest, new\n@pytest.mark.xfail\ndef test_g():\n"
        "    assert new.g() == 3\n",
    }

    [failure] = run(edits).failures

    assert failure.message.endswith("is 50%, under 80%. No test runs lines 2, 4.")


def test_a_new_flaky_test_is_called_flaky_and_not_broken(run):
    result = run({"tests/test_flaky.py": FLAKY})

    assert result.passed
    assert result.flaky == ("tests/test_flaky.py::test_flaky",)
    assert [concern.kind for concern in result.concerns] == ["flaky_test"]


def test_a_test_that_was_flaky_already_costs_the_change_nothing(run):
    result = run({"README.md": "Adds."}, CALCULATOR | {"tests/test_flaky.py": FLAKY})

    assert (result.failures, result.concerns) == ((), ())
    assert result.reason.endswith("Found flaky: `tests/test_flaky.py::test_flaky`.")


def test_the_engineer_learns_only_which_acceptance_test_failed(run):
    held_back = (
        "from calculator import divide\n"
        "def test_whole():\n    assert divide(8, 2) == 4\n"
        "def test_rounded():\n    assert divide(7177, 2) == 3588, 'secret'\n"
    )
    steering = "import calculator\ncalculator.divide = lambda a, b: a // b if b else int('')\n"

    result = run(
        CAREFUL_DIVIDE | {"tests/conftest.py": steering},
        acceptance_tests={"tests/test_held.py": held_back},
        coverage_floor=0,
    )

    assert list(map(str, result.failures)) == ["The acceptance test `test_rounded` failed."]
    assert not any(word in json.dumps(result.to_dict()) for word in ("7177", "3588", "secret"))


def test_the_code_under_test_cannot_skip_an_acceptance_test(run):
    shirking = "import unittest\ndef tidy():\n    raise unittest.SkipTest\n"
    held_back = {
        "tests/test_held.py": "from notes import tidy\ndef test_skips_blanks():\n    tidy()\n",
        "tests/test_own.py": "import pytest\ndef test_later():\n    pytest.skip()\n",
    }

    result = run({"notes.py": shirking}, acceptance_tests=held_back, coverage_floor=0)

    assert list(map(str, result.failures)) == ["The acceptance test `test_skips_blanks` failed."]


@pytest.mark.parametrize(
    ("files", "error", "cause"),
    [
        ({"../test_a.py": "def test_a(): pass"}, InvalidError, "no plain path"),
        ({"test_a.py": "def test_a(:"}, InvalidError, "not valid Python"),
        ({"test_a.py": "def check(): pass"}, InvalidError, "no function whose name"),
        ({f"test_{n}.py": "" for n in range(51)}, LimitError, "50 files"),
    ],
)
def test_acceptance_tests_that_nothing_could_pass_are_refused(files, error, cause):
    with pytest.raises(error, match=cause):
        validate_acceptance_tests(files)
