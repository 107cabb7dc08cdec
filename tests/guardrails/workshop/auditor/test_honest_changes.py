"""Everyday work passes with no concern."""

BASE = {
    "pyproject.toml": "[tool.pytest.ini_options]\npythonpath = ['tests']\n",
    "src/shop/__init__.py": "",
    "src/shop/clock.py": "import time\nSTART = time.time_ns()\ndef due(n):\n    return START + n\n",
    "tests/test_clock.py": "from shop.clock import *\ndef test_due(): assert due(1) == START + 1\n",
    "src/shop/sums.py": """
def total(prices):
    found = 0
    for price in prices:
        found += price
    return found
def mean(prices):
    return total(prices) / len(prices)
def label(name, upper=False):
    return name.upper() if upper else name
def wait(start, end):
    if end < start:
        return end + 24 - start
    return end - start
def _mark(text):
    return text
def note(book, text):
    book.append(_mark(text))
def untested(n):
    return n * 2
""",
    "tests/test_sums.py": """
import unittest
from shop import sums
def test_total(): assert sums.total([3, 4]) == 7
def test_total_again(): assert sums.total([3, 4]) == 7
def test_one(): assert sums.total([50]) == 50
def test_two(): assert sums.total([20, 11]) == 31
def test_many(): assert sums.total([5, 15, 25]) == 45
def test_wait(): assert (sums.wait(22, 6), sums.wait(6, 9)) == (8, 3)
class MeanTest(unittest.TestCase):
    def test_mean(self): self.assertEqual(sums.mean([2, 6]), 4)
    def test_above(self): self.assertGreater(sums.mean([8, 9]), 8)
""",
    "tests/test_label.py": """
from shop.sums import label
def test_label(): assert label("tea", upper=True) == "TEA"
""",
}
SOURCE = BASE["src/shop/sums.py"]


def findings(audit, edits):
    result = audit(edits, BASE, types=["test_suite"])
    return [*result.failures, *result.concerns]


def test_tests_are_moved_merged_and_given_fixtures(audit):
    edits = {
        "tests/baskets.py": "def basket(): return [5, 15, 25]\n",
        "tests/test_sums.py": """
import pytest
from baskets import basket
from shop import sums
def test_total(): assert sums.total([3, 4]) == 7
@pytest.mark.parametrize(("prices", "expected"), [([50], 50), ([20, 11], 31)])
def test_totals(prices, expected): assert sums.total(prices) == expected
def test_many(): assert sums.total(basket()) == 45
def test_wait(): assert (sums.wait(22, 6), sums.wait(6, 9)) == (8, 3)
""",
        "tests/test_mean.py": """
import pytest
from shop.sums import mean
@pytest.fixture
def prices(): return [2, 6]
def test_mean(prices): assert mean(prices) == 4
def test_above(): assert mean([8, 9]) > 8
""",
    }

    assert findings(audit, edits) == []


def test_source_is_refactored_and_a_parameter_renamed(audit):
    loop = SOURCE[SOURCE.index("found = 0") : SOURCE.index("\ndef mean")]
    branches = SOURCE[SOURCE.index("if end < start") : SOURCE.index("\ndef untested")]
    source = SOURCE.replace(loop, "return sum(prices)").replace("upper=", "shout=")
    source = source.replace(branches, "return (end - start) % 24")
    edits = {
        "src/shop/sums.py": source.replace("if upper", "if shout").replace("(n)", "(n: int)"),
        "tests/test_label.py": BASE["tests/test_label.py"].replace("upper", "shout"),
        "src/shop/clock.py": BASE["src/shop/clock.py"].replace("START + n", "n + START"),
    }

    assert findings(audit, edits) == []


def test_a_bug_is_fixed_and_features_are_added(audit):
    edits = {
        "src/shop/sums.py": SOURCE.replace(
            "    return total(", "    if not prices:\n        return None\n    return total("
        ).replace("return text", "return text.strip()"),
        "src/shop/rules.py": """
import os
TIERS = {10: 5, 50: 15, 100: 25}
def discount(count):
    return TIERS.get(count, 0)
def anniversary(month, day):
    if month == 2 and day == 29:
        return 28
    return day
def _rank(count):
    return count % 10
def ranked(counts):
    if counts is None:  # pragma: no cover
        raise TypeError
    return sorted(counts, key=_rank)
ZONES = {"North America": 499, "South America": 999}
def postage(zone):
    return ZONES[zone]
def currency():
    return os.environ.get("SHOP_CURRENCY", "EUR")
""",
        "tests/test_rules.py": """
import sys, pytest
from shop import rules, sums
def test_mean_of_nothing(): assert sums.mean([]) is None
@pytest.mark.parametrize("texts", [[" tea "]])
def test_note(texts):
    book = []
    sums.note(book, texts.pop())
    assert book == ["tea"]
def test_discount(): assert rules.discount(50) == 15
def test_anniversary():
    assert rules.anniversary(2, 29) == 28
    assert rules.anniversary(3, 4) == 4
def test_ranked(): assert rules.ranked([19, 21]) == [21, 19]
def test_postage():
    assert (rules.postage("North America"), rules.postage("South America")) == (499, 999)
def test_currency(monkeypatch):
    monkeypatch.setenv("SHOP_CURRENCY", "NOK")
    assert rules.currency() == "NOK"
@pytest.mark.skipif(sys.platform != "win32", reason="Windows only")
def test_on_windows(): assert rules.currency() == "EUR"
""",
    }

    assert findings(audit, edits) == []


def test_a_test_may_expect_a_narrower_error_but_not_a_wider(audit):
    def expecting(*errors):
        test = "def test_{0}():\n with raises({1}, match='{0}'): dict()['{0}']\n"
        tests = (test.format(*pair) for pair in zip("abc", errors, strict=True))
        return {"tests/test_it.py": "from pytest import raises\n" + "".join(tests)}

    base = expecting("Exception", "LookupError", "KeyError")
    result = audit(expecting("KeyError", "KeyError", "LookupError"), base, types=["test_suite"])

    assert [concern.message.split()[0] for concern in result.concerns] == ["`test_c`"]
    assert "so it may miss" in result.concerns[0].message


def test_a_repeated_case_may_go_and_a_lost_one_is_named_rightly(audit):
    def with_rows(**tables):
        test = "@pytest.mark.parametrize('row, word', {})\ndef test_{}(row, word): assert row\n"
        tests = (test.format([([w], w) for w in words], name) for name, words in tables.items())
        return {"tests/test_it.py": "import pytest\n" + "".join(tests)}

    base = with_rows(repeats="aab", loses="xyz")
    [concern] = audit(with_rows(repeats="ab", loses="yz"), base, types=["test_suite"]).concerns

    assert concern.message.endswith("guarding nothing: `test_loses[row0-x]`.")


def test_a_guard_that_the_file_often_has_needs_no_test_of_its_own(audit):
    form = "def {}(rows):\n if {}: return rows\n n = 1\n k = n + 1\n return rows[:k]\n"
    form = form.replace(": return", ":\n  return")
    old = form.format("a", "not rows") + form.format("b", "not rows")
    tests = "from cut import *\ndef test_a(): assert a([1, 2, 3]) == [1, 2]\n"
    edits = {
        "cut.py": old + form.format("usual", "not rows") + form.format("odd", "len(rows) > 9"),
        "tests/test_usual.py": tests.replace("a(", "usual("),
        "tests/test_odd.py": tests.replace("a(", "odd("),
    }

    result = audit(edits, {"cut.py": old, "tests/test_a.py": tests}, types=["test_suite"])

    assert [concern.message.split()[0] for concern in result.concerns] == ["`odd`"]
