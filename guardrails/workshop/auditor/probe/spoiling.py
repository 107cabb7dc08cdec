"""Makes a value wrong and keeps its shape, so that only a test of the value itself can tell."""

from __future__ import annotations

import builtins
import copy
import dataclasses
import datetime
import enum
import mmap
import string
from typing import Any

NOT_REACHED, REACHED, SPOILT = range(3)
# Shared with the processes that this one forks. Its one byte says how far a mutation got.
progress = mmap.mmap(-1, 1)

SHIFTED = string.ascii_lowercase[1:] + "a"
NEXT_DIGIT = str.maketrans(string.digits, "1234567891")
NEXT_LETTER = str.maketrans(string.ascii_letters, SHIFTED + SHIFTED.upper())


def install() -> None:
    vars(builtins)["hydra_spoil"] = spoil


def spoil(value: Any, how: str) -> Any:
    """Give a value that is `near` the right one or `far` from it, or else `true` or `false`."""
    if how in ("true", "false"):
        value = bool(value)
        wrong: Any = how == "true"
    else:
        wrong = _wrong(value, how == "far")
    progress[0] = max(progress[0], REACHED if wrong is value else SPOILT)
    return wrong


def _wrong(value: Any, far: bool) -> Any:
    """Give the value itself where there is no telling what a wrong one looks like."""
    kind = type(value)
    if kind is bool:
        return not value
    if issubclass(kind, enum.Enum):
        return next((member for member in kind if member is not value), value)
    if kind in (int, float) or kind.__name__ in ("Decimal", "Fraction"):
        return -3 * value - 101 if far else value + 1 + (abs(value) // 10 if kind is float else 0)
    if kind in (datetime.date, datetime.datetime, datetime.timedelta):
        return value + datetime.timedelta(days=-101 if far else 1, seconds=3661)
    if issubclass(kind, str):
        return _wrong_text(value, far)
    if kind is bytes:
        return _wrong_text(value.decode("latin-1"), far).encode("latin-1")
    return _wrong_parts(value, far)


def _wrong_text(text: str, far: bool) -> str:
    plain = "".join(text)
    wrong = plain.translate(NEXT_DIGIT)
    if far or wrong == plain:
        wrong = wrong.translate(NEXT_LETTER)
    wrong = wrong if wrong != plain else plain + "x"
    return str.__new__(type(text), "" if far and plain else wrong)


def _wrong_parts(value: Any, far: bool) -> Any:
    kind = type(value)
    if kind in (list, tuple, set, frozenset) or (
        issubclass(kind, tuple) and hasattr(kind, "_make")
    ):
        items = [_wrong(item, far) for item in value]
        if all(new is old for new, old in zip(items, value)):  # noqa: B905
            return kind(items[1:] if items else ["spoilt"]) if kind in (list, set) else value
        return getattr(kind, "_make", kind)(items)
    if issubclass(kind, dict) and kind.__module__ in ("builtins", "collections"):
        entries = {key: _wrong(item, far) for key, item in value.items()}
        if all(entries[key] is value[key] for key in entries):
            return value
        wrong = copy.copy(value)
        for key, item in entries.items():
            wrong[key] = item
        return wrong
    if any(base.__name__ == "QuerySet" for base in kind.__mro__):
        return value.none() if value.exists() else value
    if dataclasses.is_dataclass(kind):
        wrong = copy.copy(value)
        for field in dataclasses.fields(value):
            object.__setattr__(wrong, field.name, _wrong(getattr(value, field.name), far))
        return wrong
    return value
