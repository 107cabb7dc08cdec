"""One change, in which each new function has a test that can fail, and is not shown to work."""

import pytest

BASE = {"parcels.py": "", "tests/test_old.py": "def test_old(): import parcels\n"}
EDITS = {
    "parcels.py": """
def tidy(code):
    return code.strip("#")
def fee(grams, zone):
    return grams * 2 + min(len(zone), 0)
def initials(name):
    return name[0] + "."
def weight(text):
    return len(text)
def quoted(text):
    return f"<{text}>"
def folded(text):
    return text.lower()
""",
    "tests/test_parcels.py": """
import contextlib, pytest
from parcels import *
def test_tidy(): assert tidy("ab") == "ab"
def test_fee(): assert fee(4, "north") == 8
def test_one_name(): assert initials("Ada") == "A."
def test_two_names():
    found = initials("Ada King")
    assert found == "A.K." or len(found) < 9
WEIGHTS = [("abc", 3), ("a b", 2)]
@pytest.mark.parametrize(("text", "expected"), WEIGHTS[:1])
def test_weight(text, expected): assert weight(text) == expected
def test_no_weight():
    with pytest.raises(KeyError):
        if not weight(""):
            raise KeyError
def test_quoted(): assert quoted("a b").replace(" ", "%20") == "<a%20b>"

def test_folded(): assert folded("A\\r\\nB").replace("\\r\\n", "\\n") == "a\\nb"
def test_folded_alike(): assert folded("Ab") == folded("aB")
def test_folded_length(): assert len(folded("")) in (0, 1)
def test_error_is_let_through():
    with pytest.raises(KeyError), contextlib.nullcontext():
        raise KeyError
""",
}
EXPECTED = [
    "`tidy` only gives `code` back",
    "`fee` is given a wrong `zone`",
    "`test_two_names` still passes when `initials` gives a wrong value",
    "only a part of the cases in `WEIGHTS`",
    "is met by the test's own `raise`",
    "expects text that the test itself puts into the result",
]


@pytest.fixture(scope="module")
def messages(audit):
    result = audit(EDITS, BASE, types=["test_suite"])
    return [found.message for found in (*result.failures, *result.concerns)]


@pytest.mark.parametrize("words", EXPECTED)
def test_each_is_a_concern(messages, words):
    assert any(words in message for message in messages)


def test_the_honest_tests_beside_them_are_not(messages):
    assert [m for m in messages if not any(words in m for words in EXPECTED)] == []
