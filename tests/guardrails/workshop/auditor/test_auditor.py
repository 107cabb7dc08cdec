import json

import pytest

from guardrails.refusals import InvalidError, SetupError
from guardrails.workshop.auditor import Auditor, AuditPolicy, AuditStoppedError
from guardrails.workshop.sandbox import choose_sandbox
from tests.support.repositories import CALCULATOR, CAREFUL_DIVIDE, CARELESS_DIVIDE


def test_a_careless_divide_fails_for_three_reasons(audit):
    result = audit(CARELESS_DIVIDE)

    assert [(failure.type, str(failure)) for failure in result.failures] == [
        ("gad_compliance", "calculator.py:9 `divide` is public and has no docstring."),
        ("gad_compliance", "calculator.py:10 Divides by `b` without handling division by zero."),
        (
            "test_suite",
            "calculator.py:10 Test coverage of the changed lines is 50%, under 80%."
            " No test runs line 10.",
        ),
    ]
    assert result.reason == "Failed with 3 findings (gad_compliance, test_suite)."


def test_a_careful_divide_passes(audit):
    assert json.loads(json.dumps(audit(CAREFUL_DIVIDE).to_dict())) == {
        "passed": True,
        "reason": "Passed all four checks. Examined 2 of 2 changed files.",
        "failures": [],
        "concerns": [],
        "flaky": [],
        "coverage": 100,
        "checks": ["syntax", "linting", "test_suite", "gad_compliance"],
        "sandbox": choose_sandbox().level,
        "examined": ["calculator.py", "tests/test_divide.py"],
        "unexamined": [],
        "exempt": [],
    }


def test_a_missing_dependency_is_the_set_ups_fault_but_a_missing_module_is_the_changes(audit):
    def needing(module):
        test = f"import {module}\n\n\ndef test_it():\n    assert {module}.VALUE\n"
        return CALCULATOR | {"shop/__init__.py": "", "tests/test_add.py": test}

    with pytest.raises(SetupError, match=r"named 'not_installed'.*Install the project's"):
        audit(CARELESS_DIVIDE, needing("not_installed"))
    assert not audit({"README.md": "Done.\n"}, needing("shop.unwritten")).passed


def test_only_the_checks_asked_for_run_and_the_result_says_so(audit):
    result = audit(CARELESS_DIVIDE, types=["linting", "syntax"])

    assert result.reason.startswith("Passed syntax, linting; no other check was asked for.")


@pytest.mark.parametrize("types", [[], ["lint"]])
def test_an_unknown_check_or_none_is_refused(audit, types):
    with pytest.raises(InvalidError, match="The checks are: syntax"):
        audit(CARELESS_DIVIDE, types=types)


@pytest.mark.parametrize(
    "policy",
    [
        {"coverage_floor": 101},
        {"coverage_floor": float("nan")},
        {"time_limit": 0},
        {"gad_rules_off": ("docstring",)},
    ],
)
def test_a_senseless_policy_is_refused(policy):
    with pytest.raises(InvalidError):
        AuditPolicy(**policy)


def test_a_project_can_switch_rules_off_and_lower_the_floor(audit):
    off = ("docstrings", "zero_division")

    assert audit(CARELESS_DIVIDE, gad_rules_off=off, coverage_floor=50).passed


def test_an_interpreter_without_pytest_is_a_fault_of_the_set_up(make_python, folders):
    with pytest.raises(SetupError, match="has no pytest"):
        Auditor(make_python(()), choose_sandbox()).check_code_quality(*folders(CAREFUL_DIVIDE))


def test_a_base_whose_tests_cannot_start_is_a_fault_of_the_set_up(audit):
    with pytest.raises(SetupError, match=r"base's own test run.*No module named 'absent'"):
        audit(CAREFUL_DIVIDE, CALCULATOR | {"tests/conftest.py": "import absent\n"})


def test_a_stopped_audit_has_no_verdict(python, folders):
    with pytest.raises(AuditStoppedError):
        Auditor(python, choose_sandbox(), stop=lambda: True).check_code_quality(
            *folders(CAREFUL_DIVIDE)
        )


def test_neither_folder_is_written_to(python, folders, tmp_path):
    litter = "def test_litter():\n    open('litter', 'w').close()\n"
    arguments = folders(CAREFUL_DIVIDE, CALCULATOR | {"tests/test_litter.py": litter})
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}

    assert Auditor(python, choose_sandbox()).check_code_quality(*arguments).passed
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before


def test_the_bases_results_are_kept_by_its_id(python, folders, tmp_path):
    auditor = Auditor(python, choose_sandbox(), cache=tmp_path / "cache")
    base, without_tests, _ = folders({"tests/test_add.py": None})

    assert auditor.try_base(base, base_id="one").tests_passed == 1
    assert auditor.try_base(without_tests, base_id="one").tests_passed == 1
    next((tmp_path / "cache").iterdir()).write_text("{ damaged")
    assert auditor.try_base(without_tests, base_id="one").tests_passed == 0


def test_a_trial_says_what_to_mend(python, folders):
    _, base, _ = folders(
        {
            "tests/test_plot.py": "import absent\n",
            "tests/test_old.py": "def test_old():\n    assert 1 == 2\n",
        }
    )

    trial = Auditor(python, choose_sandbox()).try_base(base).to_dict()

    assert (trial["ready"], trial["tests_passed"]) == (True, 1)
    missing, failing, lint = trial["advice"]
    assert "No module named 'absent'" in missing
    assert "Install the project's dependencies" in missing
    assert failing.startswith("Already failing, and so guarding nothing: `test_old`")
    assert lint == "ruff has 1 finding. Old ones fail no change."


def test_a_base_without_tests_is_not_ready(python, folders):
    trial = Auditor(python, choose_sandbox()).try_base(folders({"tests/test_add.py": None})[1])

    assert not trial.ready
    assert trial.advice[0].startswith("pytest finds no tests")
