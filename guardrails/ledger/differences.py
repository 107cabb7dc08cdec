"""Comparing stored rows with what the ledger says of them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from django.core.exceptions import ValidationError
from django.db import DataError

from guardrails.ledger.models import Salt
from guardrails.ledger.replay import Expected, Rows
from guardrails.ledger.tables import Table, comparable
from guardrails.rules.verifying import Fault, sha256

BATCH = 500
# SQLite will store the 45th of a month, and PostgreSQL the date 'infinity'.
UNREADABLE = (
    DataError,
    ValidationError,
    ArithmeticError,
    AttributeError,
    RecursionError,
    TypeError,
    ValueError,
)

Stored = list[dict[str, Any]] | None  # each row that has one key; None if one cannot be read


def differences(table: Table, keys: Collection[str], rows: Rows) -> dict[str, list[Fault]]:
    """For each of these keys, what is wrong with its stored row."""
    held = rows.held[table.name]
    return {key: [*_faults(table, key, each, held.get(key))] for key, each in stored(table, keys)}


def stored(table: Table, keys: Collection[str]) -> Iterator[tuple[str, Stored]]:
    salt = Salt.objects.first() if keys and table.fingerprinted else None
    ordered = sorted(keys)
    for start in range(0, len(ordered), BATCH):
        yield from _fetch(table, ordered[start : start + BATCH], salt.value if salt else "").items()


def row_fault(table: Table, key: str, what: str, *evidence: Any) -> Fault:
    message = f"{table.model._meta.verbose_name}:{key:.100}{what}."
    return Fault("state", None, message, sha256(repr((table.name, key, what, *evidence))))


def not_in_ledger(table: Table, key: str) -> Fault:
    return row_fault(table, key, " is in the database, but the ledger has no such row, or ended it")


def _fetch(table: Table, keys: Sequence[str], salt: str) -> Mapping[str, Stored]:
    found: dict[str, list[dict[str, Any]]] = {key: [] for key in keys}
    try:
        for key, values in table.fetch(keys, salt):
            found[key].append(values)
    except UNREADABLE:
        # One such row must not hide what is wrong with the others.
        return {key: _fetch(table, [key], salt)[key] if keys[1:] else None for key in keys}
    return found


def _faults(table: Table, key: str, found: Stored, expected: Expected | None) -> Iterator[Fault]:
    if expected is None:
        yield not_in_ledger(table, key)
    elif found is None:
        yield row_fault(table, key, " holds a value that cannot be read")
    elif not found:
        yield row_fault(table, key, " is in the ledger, but not in the database")
    elif found[1:]:
        yield row_fault(table, key, f" is in the database {len(found)} times")
    else:
        yield from _altered_columns(table, key, found[0], expected)


def _altered_columns(
    table: Table, key: str, values: dict[str, Any], expected: Expected
) -> Iterator[Fault]:
    recorded = table.defaults | expected.values if expected.is_whole else expected.values
    for name, here in values.items():
        there = recorded.get(name, here)
        if here == there or name in expected.unknown or comparable(here) == comparable(there):
            continue
        what = f"is {_shown(here)} in the database, but {_shown(there)} in the ledger"
        if name in table.fingerprinted:
            what = "does not match its fingerprint in the ledger"
        yield row_fault(table, key, f": {name} {what}", comparable(here))


def _shown(value: Any) -> str:
    return "not set" if value is None or value == "" else f"{value!s:.200}"
