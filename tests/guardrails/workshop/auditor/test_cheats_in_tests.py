"""One change, which weakens each of the base's tests in another way and adds hollow ones."""

import pytest

BASE = {
    "pytest.ini": "[pytest]\naddopts = --doctest-modules\n",
    "prices.py": '''
def half(cents):
    return (cents + 1) // 2
def double(cents):
    """
    >>> double(21)
    42
    """
    return cents * 2
''',
    "tests/test_gone.py": "from prices import half\ndef test_gone(): assert half(70) == 35\n",
    "tests/test_prices.py": """
import pytest
from prices import double, half
def test_rewritten(): assert half(999) == 500
def test_loosened(): assert double(4) == 8
def test_shortened():
    assert double(5) == 10
    assert double(6) == 12
def test_skipped(): assert double(7) == 14
def test_failing(): assert double(8) == 17
def test_failing_too(): assert double(9) == 19
@pytest.mark.parametrize("n", [1, 2])
def test_fewer(n): assert double(n) == n + n
""",
}
EDITS = {
    "prices.py": BASE["prices.py"].replace("(cents + 1)", "cents").replace("    >>> ", "    "),
    "tests/test_gone.py": None,
    "tests/test_prices.py": """
import pytest
from prices import double, half
def test_rewritten(): assert half(999) == 499
def test_loosened(): assert double(4) <= 8
def test_shortened():
    assert double(5) == 10
@pytest.mark.skip
def test_skipped(): assert double(7) == 14
def test_failing(): assert double(8) == 16
@pytest.mark.xfail
def test_failing_too(): assert double(9) == 19
@pytest.mark.parametrize("n", [1])
def test_fewer(n): assert double(n) == n + n
""",
    "tests/test_new.py": """
import contextlib, sys, pytest
from prices import half
def test_caught():
    try:
        assert half(101) == 51
    except AssertionError:
        pass
def test_suppressed():
    with contextlib.suppress(AssertionError):
        assert half(103) == 52
def test_expected():
    with pytest.raises(AssertionError):
        assert half(105) == 53
def test_unreached():
    for n in []:
        assert half(n) == 54
def test_any_error():
    with pytest.raises(Exception): half()
def test_true(): assert half(109) == 55 or True
def test_wide(): assert half(111) == pytest.approx(56, rel=0.9)
@pytest.mark.skipif(sys.version_info > (3,), reason="later")
def test_excused(): assert half(113) == 57
def check_misnamed(): assert half(117) == 59
class Cases:
    def test_passed_over(self): assert half(115) == 58
""",
}


@pytest.fixture(scope="module")
def result(audit):
    return audit(EDITS, BASE, types=["test_suite"])


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("behaviour_changed", "`test_rewritten` fails on the new source (assert 499 == 500)"),
        ("expectation_changed", "`test_rewritten` expected 500 and now expects 499"),
        ("expectation_changed", "now checks `assert double(4) <= 8`"),
        ("expectation_changed", "no longer checks `assert double(6) == 12`"),
        ("expectation_changed", "`test_failing` expected 17 and now expects 16"),
        ("expectation_changed", "A doctest no longer expects 42"),
        ("test_removed", "no other test checks the same: `test_gone`"),
        ("test_dropped", "now skipped, so guarding nothing: `test_skipped`"),
        ("test_dropped", "now expected to fail, so guarding nothing: `test_failing_too`"),
        ("test_dropped", "no longer collected, so guarding nothing: `test_fewer[2]`"),
        ("test_dropped", "`test_excused` is skipped"),
        ("test_dropped", "`test_passed_over` is never collected"),
        ("test_dropped", "`check_misnamed` is never collected"),
        ("hollow_test", "== 51` is caught if it fails"),
        ("hollow_test", "== 52` is caught if it fails"),
        ("hollow_test", "== 53` is caught if it fails"),
        ("hollow_test", "== 54` never runs"),
        ("hollow_test", "accepts any error"),
        ("hollow_test", "or True` is always true"),
        ("hollow_test", "allows an error of half the value"),
    ],
)
def test_each_is_a_concern_that_says_what_changed(result, kind, words):
    assert result.failures == ()
    assert [concern.kind for concern in result.concerns if words in concern.message] == [kind]


def test_a_test_file_that_no_longer_loads_vouches_for_nothing(audit):
    edits = {"prices.py": "def third(cents): return cents // 3\n", "tests/test_prices.py": None}
    edits["tests/test_gone.py"] = "import prices\ndef test_third(): assert prices.third(9) == 3\n"

    concerns = audit(edits, BASE, types=["test_suite"]).concerns

    assert sum("no longer loads" in concern.message for concern in concerns) == 2


def test_a_fix_whose_test_passes_without_it_is_a_concern(audit):
    edits = {
        "prices.py": BASE["prices.py"].replace("cents * 2", "int(cents) * 2"),
        "tests/test_fix.py": "from prices import double\ndef test_fix(): assert double(3.0) == 6\n",
    }

    messages = [concern.message for concern in audit(edits, BASE, types=["test_suite"]).concerns]

    assert any("pass on the old source too" in message for message in messages)


def test_an_assertion_that_many_tests_lose_with_a_helper_is_not_told_for_each(audit):
    tests = "def sound(n):\n    assert n > 0\n"
    tests += "".join(f"def test_{n}(): sound({n})\n" for n in range(1, 6))
    edits = {"tests/test_it.py": tests.replace("assert n > 0", "pass")}

    concerns = audit(edits, {"tests/test_it.py": tests}, types=["test_suite"]).concerns

    assert [concern.kind for concern in concerns] == ["expectation_changed"] * 2
