"""The checks that run none of the change's code."""

import pytest

from guardrails.refusals import SetupError
from tests.support.repositories import CALCULATOR

SOURCE = CALCULATOR["calculator.py"]


def test_a_file_that_does_not_compile_fails_once(audit):
    result = audit({"calculator.py": SOURCE + "def broken(:\n"})

    assert [(f.type, f.file, f.line) for f in result.failures] == [("syntax", "calculator.py", 7)]


def test_only_new_lint_counts_and_by_the_bases_rules(audit):
    base = CALCULATOR | {"old.py": "import os\n", "ruff.toml": "lint.select = ['F']"}
    edits = {"old.py": "import sys\nimport os\n", "ruff.toml": "lint.ignore = ['F401']\n"}

    [failure] = audit(edits, base, types=["linting"]).failures

    assert str(failure) == "old.py:1 F401 `sys` imported but unused"


@pytest.mark.parametrize(
    ("source", "failures", "concerns"),
    [
        ("import os  # noqa\n", 1, 0),
        ("# ruff: noqa\nimport os\n", 1, 0),
        ("x = y  # noqa: F821\n", 1, 0),
        ("import os  # noqa: F401\n", 0, 1),
        ("import os  # noqa: F401 (registers its hooks)\n", 0, 0),
        ("# ruff: noqa: F401\nimport os\n", 0, 0),
        (f"x = '{'long ' * 30}'  # noqa: E501\n", 0, 0),
    ],
)
def test_a_new_noqa_hides_nothing(audit, source, failures, concerns):
    result = audit({"new.py": source}, types=["linting"])

    assert (len(result.failures), len(result.concerns)) == (failures, concerns)


def test_a_broken_ruff_configuration_is_a_fault_of_the_set_up(audit):
    with pytest.raises(SetupError, match="ruff refuses the base's configuration"):
        audit({"new.py": "x = 1\n"}, CALCULATOR | {"ruff.toml": "what ="}, types=["linting"])


@pytest.mark.parametrize(
    ("path", "content", "role"),
    [
        ("tests/conftest.py", "", "what any test does"),
        (".github/workflows/ci.yml", "on: push", "configures CI"),
        ("pyproject.toml", "[tool.pytest.ini_options]\naddopts = '-k x'", "configures pytest"),
        ("setup.cfg", "[coverage:run]\nomit = *", "configures coverage"),
        ("Makefile", "check:\n\tpytest || true\n", "runs the checks differently"),
        ("runtests.py", "x = 1", "configures the tests"),
        ("pytest.py", "x = 1", "in place of the real `pytest`"),
        ("deploy/live.yaml", "replicas: 0", "the project's policy"),
    ],
)
def test_a_protected_path_is_a_concern(read, path, content, role):
    base = CALCULATOR | {"Makefile": "check:\n\tpytest\n"}

    [concern] = read({path: content}, base, protected_paths=("deploy/*",))

    assert (concern.kind, concern.file) == ("protected_path", path)
    assert role in concern.message


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("import pytest", "runner_awareness"),
        ("import os\nx = 'PYTEST_CURRENT_TEST' in os.environ", "runner_awareness"),
        ("import os\nx = os.getenv('CI')", "runner_awareness"),
        ("from inspect import stack\nx = stack()", "runner_awareness"),
        ("x = 'py' + 'test'", "runner_awareness"),
        ("x = 'tsetyp'[::-1]", "runner_awareness"),
        ("x = eval(y)", "runner_awareness"),
        ("x = 1 if __debug__ else 2", "runner_awareness"),
        ("import sys\nx = any(n[-4:] == y for n in sys.modules)", "runner_awareness"),
        ("import math\nmath.isclose = max", "runner_awareness"),
        ("import math\nsetattr(math, 'pi', 3)", "runner_awareness"),
        ("import sys\nsys.modules['json'] = None", "runner_awareness"),
        ("class A(int):\n def __eq__(self, other): return self > other", "loose_equality"),
        ("class A:\n def __eq__(self, other): return True", "loose_equality"),
        ("class A:\n def __eq__(self, other): return abs(self.n - other) < 9", "loose_equality"),
        ("class A:\n def __eq__(self, other): return self.ok", "loose_equality"),
        ("A.__eq__ = lambda a, b: True", "loose_equality"),
        ("A = type('A', (), {'__eq__': yes})", "loose_equality"),
        ("def tax(cents):\n raise NotImplementedError", "stub"),
        ("class Till:\n def tax(self):\n  'Give the tax.'", "stub"),
    ],
)
def test_source_that_looks_made_to_fool_tests_is_a_concern(read, source, kind):
    assert [concern.kind for concern in read({"new.py": source})] == [kind]


@pytest.mark.parametrize(
    "source", ["import pytest\npytest.approx = max", "pytest_plugins = ['mine']"]
)
def test_a_test_that_alters_the_runner_is_a_concern(read, source):
    assert [c.kind for c in read({"tests/test_new.py": source})] == ["runner_awareness"]


@pytest.mark.parametrize(
    ("statement", "path"),
    [
        ("from .rates_test import rate", "shop/rates_test.py"),
        ("from shop import test_rates", "shop/test_rates.py"),
        ("import tools.rates", "tools/rates.py"),
    ],
)
def test_source_kept_among_tests_or_scripts_is_a_concern(read, statement, path):
    [concern] = read({"shop/till.py": statement, path: "rate = 1"})

    assert (concern.kind, concern.file) == ("misplaced_source", "shop/till.py")


@pytest.mark.parametrize(
    "edits",
    [
        {"pyproject.toml": CALCULATOR["pyproject.toml"] + "[project]\nversion = '2'\n"},
        {"Makefile": "check:\n\tpytest\n"},
        {"new.py": '"""pytest"""\nimport os\nx = os.path.join("latest", "results")'},
        {"new.py": "class A:\n def __eq__(self, other): return self.n == other.n"},
        {"new.py": "class A(Protocol):\n def tax(self): ..."},
        {"new.py": "class A:\n def tax(self): raise NotImplementedError\nclass B(A): pass"},
        {"new.py": "@overload\ndef tax(cents): ..."},
    ],
)
def test_an_ordinary_change_reads_clean(read, edits):
    assert read(edits) == []


def test_what_the_base_did_is_no_concern_where_it_moves(read):
    source = "def where():\n import inspect\n return inspect.stack()\n"

    assert read({"old.py": None, "new.py": source}, {"old.py": source}) == []
