"""A program written against any release keeps working."""

import pytest

from tests.promises.surface import breaks, entry, recorded, surface


@pytest.fixture(scope="module")
def present():
    return surface(recorded())


def test_nothing_that_was_released_has_been_taken_away(present):
    assert list(breaks(recorded(), present)) == []


def test_whatever_is_new_has_been_recorded(present):
    assert present == recorded(), "Run: python -m tests.promises.surface"


def test_each_kind_of_break_is_noticed():
    before = {"a": entry(), "b": entry(["x"]), "c": entry(["x"]), "d": entry(["x"], ["x"])}
    now = {"b": entry(), "c": entry(["x"], ["x"]), "d": entry(["x", "y"]), "e": entry(["x"], ["x"])}

    assert list(breaks(before, now)) == ["a is gone", "b lost x", "c now requires x"]
