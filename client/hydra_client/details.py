"""An action's details in JSON's own types, with nothing rounded or left out."""

import dataclasses
import json
import uuid
from collections.abc import Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from pathlib import PurePath
from typing import Any

from hydra_client.errors import UsageError

Details = Mapping[str, Any]


def snapshot(details: Details | None) -> dict[str, Any]:
    """A copy that later changes to the caller's objects do not reach."""
    try:
        return dict(_plain(details or {}))
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise UsageError(f"This cannot be sent as JSON: {error}.") from None


def same(one: Details, other: Details) -> bool:
    """Compares two snapshots as text, since Python's `==` takes True for 1."""
    return json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)


def _plain(value: Any) -> Any:
    match value:
        case Enum():
            # The number of an `auto()` member tells an approver nothing, and its name does.
            has_own_value = isinstance(value, int | float) or isinstance(value.value, str)
            return _plain(value.value if has_own_value or not value.name else value.name)
        case None | str() | int() | float():
            return value
        case Decimal() | Fraction():
            number = float(value)
            return number if Fraction(repr(number)) == value else str(value)
        case date() | time():
            return value.isoformat()
        case uuid.UUID() | PurePath() | timedelta():
            return str(value)
        case Mapping():
            return _object(value)
        case list() | tuple():
            return [_plain(item) for item in value]
        case set() | frozenset():
            return sorted(map(_plain, value), key=json.dumps)
    return _plain(_contents(value))


def _object(mapping: Mapping[Any, Any]) -> dict[str, Any]:
    plain = {}
    for key, value in mapping.items():
        name = _plain(key)
        name = name if isinstance(name, str) else json.dumps(name)
        if name in plain:
            raise ValueError(f"two of its keys are both written {name!r}")
        plain[name] = _plain(value)
    return plain


def _contents(value: Any) -> Any:
    if hasattr(value, "tolist"):  # NumPy's, pandas' and PyTorch's numbers and arrays
        return value.tolist()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "model_dump"):
        try:
            return _plain(value.model_dump())
        except TypeError:  # It holds a type that only pydantic can write, such as a URL.
            return value.model_dump(mode="json")
    raise TypeError(f"it holds a {type(value).__name__}")
