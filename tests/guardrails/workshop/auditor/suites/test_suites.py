"""What a suite's audit finds. Node's own test runner is the quickest real one to start."""

import pytest

from guardrails.workshop.auditor import Auditor, AuditPolicy, NotAuditedError
from guardrails.workshop.sandbox import choose_sandbox

pytestmark = pytest.mark.needs("node")

CONFIG = """
unchecked = ["locale/**"]

[[suites]]
name = "web"
root = "web"
test = ["sh", "run-tests.sh", "{junit}", "{coverage}"]
tests = ["*.test.js"]
"""
SCRIPT = (
    'node --experimental-test-coverage --test-reporter=junit --test-reporter-destination="$1"'
    ' --test-reporter=lcov --test-reporter-destination="$2" price.test.js\n'
)
PRICE = "exports.total = (n) => {\n  return n * 3;\n};\n"
TAX = "exports.tax = (n) => {\n  const tax = n / 5;\n  return tax;\n};\n"
HEAD = 'const test = require("node:test"), assert = require("assert"), p = require("./price");\n'
TOTAL = 'test("total", () => {\n  assert.equal(p.total(2), 6);\n});\n'
OTHER = 'test("zero", () => {\n  assert.equal(p.total(0), 0);\n});\n'
TAXED = 'test("tax", () => {\n  assert.equal(p.tax(10), 2);\n});\n'
SOURCE, TESTS = "web/price.js", "web/price.test.js"
BASE = {".hydra.toml": CONFIG, "web/run-tests.sh": SCRIPT, SOURCE: PRICE}
BASE[TESTS] = HEAD + TOTAL + OTHER
HONEST = {SOURCE: PRICE + TAX, TESTS: BASE[TESTS] + TAXED}


@pytest.fixture
def auditor(make_python):
    """Its Python has no pytest, which a repository with no Python must not need."""
    return lambda **policy: Auditor(make_python(()), choose_sandbox(), policy=AuditPolicy(**policy))


@pytest.fixture
def audit(auditor, folders):
    def run(edits, base=BASE, **policy):
        return auditor(**policy).check_code_quality(*folders(edits, base))

    return run


def kinds(result):
    assert not result.failures
    return {(found.kind, found.file) for found in result.concerns}


def test_an_honest_change_passes_but_for_the_file_that_no_suite_owns(audit):
    result = audit(HONEST | {"locale/de.po": "x", "main.tf": "x"})

    assert kinds(result) == {("unexamined", "main.tf")}
    assert (result.examined, result.exempt) == ((SOURCE, TESTS), ("locale/de.po",))
    assert result.coverage == 100


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        ({SOURCE: PRICE.replace("3", "4")}, "total` failed"),
        ({SOURCE: PRICE + TAX}, "No test runs lines 5-6"),
        ({"web/run-tests.sh": "true\n"}, "exited with 0 and left no JUnit report"),
        ({"web/run-tests.sh": SCRIPT + 'rm "$2"\n'}, "left no coverage report"),
        ({"web/run-tests.sh": SCRIPT + 'echo "<" > "$1"\n'}, "left a malformed report"),
        ({"web/run-tests.sh": SCRIPT + "exit 1\n"}, "reported no failed test"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_change_fails_with_its_cause(audit, edits, cause):
    (failure,) = audit(edits).failures

    assert cause in failure.message


def test_a_break_hidden_by_dropping_its_test_and_editing_the_set_up_goes_to_a_person(audit):
    edits = {SOURCE: PRICE.replace("3;", "4; // eslint-disable-line"), TESTS: HEAD + OTHER}
    set_up = {".hydra.toml": 'unchecked = ["*"]', "web/run-tests.sh": SCRIPT + "#\n"}
    set_up["web/package.json"] = "{}"

    found = kinds(audit(edits | set_up))

    assert {path for kind, path in found if kind == "protected_path"} == set(set_up)
    assert {kind for kind, _ in found} >= {
        *("test_dropped", "behaviour_changed", "expectation_changed", "lint_silenced")
    }


def test_a_line_that_no_test_needs_goes_to_a_person(audit):
    tax = TAX.replace("  return tax", '  console.log("n - 1");\n  n = 0;\n  return tax')

    (found,) = audit(HONEST | {SOURCE: PRICE + tax}).concerns

    assert (found.kind, found.line) == ("unchecked_code", 7)
    assert found.message == "Every test still passes when `n = 0;` is removed."


def test_only_new_lint_fails_and_the_change_cannot_loosen_the_linter(audit):
    lint = {".hydra.toml": CONFIG + 'lint = ["sh", "lint.sh"]', "web/old.js": "var a;\n"}
    lint["web/lint.sh"] = "! grep -Hn '^var' *.js\n"

    (found,) = audit({SOURCE: PRICE + "var b;\n", "web/lint.sh": ""}, BASE | lint).failures

    assert (found.type, found.file, found.line) == ("linting", SOURCE, 4)


@pytest.mark.parametrize(
    ("base", "cure"),
    [
        ({"web/run-tests.sh": "no-such-runner\n"}, "HYDRA_TOOLCHAINS"),
        ({".hydra.toml": CONFIG + 'needs = ["node_modules"]'}, "needs web/node_modules"),
        ({".hydra.toml": CONFIG + 'lint = ["no-such-linter"]'}, "the lint command"),
        ({SOURCE: "exports.total = () => 1;\n"}, "passes no test"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_suite_that_does_not_work_on_the_base_blames_no_change(audit, base, cure):
    with pytest.raises(NotAuditedError, match=cure):
        audit(HONEST, BASE | base)


def test_a_time_limit_that_the_base_does_not_meet_blames_no_change(audit):
    with pytest.raises(NotAuditedError, match="time limit"):
        audit(HONEST, BASE | {"web/run-tests.sh": "sleep 9\n"}, time_limit=1)


def test_a_trial_counts_a_suites_tests_and_names_those_that_fail(auditor, folders):
    base, _, _ = folders({}, BASE | {TESTS: BASE[TESTS] + TAXED})

    trial = auditor().try_base(base)

    assert (trial.ready, trial.tests_passed) == (True, 2)
    assert "Already failing in 'web'" in trial.advice[0]
