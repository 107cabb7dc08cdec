"""Giving a guarded function the details that an approver changed, as its own arguments."""

import dataclasses
import inspect
import json
import uuid
from datetime import date, time
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from pathlib import PurePath
from typing import Any

from hydra_client.details import Details, snapshot
from hydra_client.errors import DeniedError


def amend_call(call: inspect.BoundArguments, asked: Details, approved: Details) -> None:
    """Replace each argument that was changed. If that cannot be done exactly, nothing may run."""
    call.apply_defaults()
    for name in sorted(asked.keys() | approved.keys()):
        try:
            if _is_same(asked[name], approved[name]):
                continue
            if not _is_same(call.arguments[name], asked[name]):
                raise ValueError("the detail is not the argument of that name")
            call.arguments[name] = _with_type_of(call.arguments[name], approved[name])
            if not _is_same(call.arguments[name], approved[name]):
                raise ValueError("the argument's type cannot hold the new value")
        except (LookupError, TypeError, ValueError, ArithmeticError) as error:
            raise DeniedError(
                f"An approver changed `{name}` in a way that the function cannot be given, so it "
                "did not run. Use `guard`, and act on the decision's `details`."
            ) from error


def _is_same(one: Any, other: Any) -> bool:
    """As JSON, in which 20.0 is 20, and true is not 1."""
    texts = (json.dumps(snapshot({"": each})) for each in (one, other))
    first, second = (json.loads(text, parse_int=float) for text in texts)
    return json.dumps(first, sort_keys=True) == json.dumps(second, sort_keys=True)


def _with_type_of(old: Any, new: Any) -> Any:
    """`new`, which is JSON, in the type of `old`. A part that was not changed keeps its object."""
    if _is_same(old, new):
        return old
    match old:
        case Enum():
            return next((each for each in type(old) if _is_same(each, new)), None) or type(old)(new)
        case Decimal() | Fraction() | uuid.UUID() | PurePath():
            return type(old)(str(new))
        case date() | time():
            return type(old).fromisoformat(new)
        case float() if type(new) is int:
            return float(new)
        case None | str() | int() | float():
            return new
    return _container_with_type_of(old, new)


def _container_with_type_of(old: Any, new: Any) -> Any:
    match old:
        case dict() if isinstance(new, dict) and all(isinstance(key, str) for key in old):
            return {key: _with_type_of(old.get(key), value) for key, value in new.items()}
        case list() | tuple() if isinstance(new, list) and type(old) in (list, tuple):
            models = [*old, *[old[-1] if old else None] * len(new)]
            return type(old)(map(_with_type_of, models, new))
    if dataclasses.is_dataclass(old) and not isinstance(old, type):
        fields = {each.name: getattr(old, each.name) for each in dataclasses.fields(old)}
        return dataclasses.replace(old, **_with_type_of(fields, new))
    if hasattr(old, "model_validate"):
        return old.model_validate(new)
    raise TypeError(f"a {type(old).__name__} cannot be made from JSON")
