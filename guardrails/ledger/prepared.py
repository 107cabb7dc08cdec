"""SQL built once, for the few statements that lie in every agent's path.

Django takes ten times longer to build a simple statement than the database takes to run it.
Only the text is kept: every call reads the database. It rests on private parts of Django, so
the import contract names the modules that may use it. Elsewhere, use the ORM as it is.
"""

import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache, cached_property
from inspect import signature
from operator import attrgetter
from typing import Any, Generic, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import AutoField, DateTimeField, Field, Model, QuerySet, UUIDField
from django.db.models.expressions import RawSQL
from django.db.models.query import get_related_populators  # type: ignore[attr-defined]

Row = TypeVar("Row", bound=Model)

ROWS_PER_INSERT = 500

# SQLite lets go of the GIL for every column, and threads that trade it so run at half the speed.
_one_at_a_time = threading.RLock()


@dataclass(frozen=True)
class _Slot:
    position: int


class Prepared(Generic[Row]):
    """Decorates a function that returns a queryset. Its arguments are strings or integers."""

    def __init__(self, build: Callable[..., QuerySet[Row]]) -> None:
        self.build = build

    def __call__(self, *arguments: str | int) -> list[Row]:
        compiler, sql, parameters, converters, populators = self._compiled
        values = [arguments[each.position] if type(each) is _Slot else each for each in parameters]
        records = fetch(sql, values)
        model, width = compiler.query.model, len(compiler.klass_info["select_fields"])
        rows = []
        for record in compiler.apply_converters(records, converters):
            rows.append(model.from_db(DEFAULT_DB_ALIAS, None, record[:width]))
            for populator in populators:
                populator.populate(record, rows[-1])
        return rows

    @cached_property
    def _compiled(self) -> tuple[Any, ...]:
        compiler = self._compiler()
        sql, parameters = compiler.as_sql()
        if (sql, parameters) != self._compiler().as_sql():
            raise TypeError(
                f"{self.build} gives another statement each time, as it would by reading the "
                "clock. Prepared would keep the first for ever: use the ORM as it is."
            )
        converters = compiler.get_converters([column for column, *_ in compiler.select])
        populators = get_related_populators(compiler.klass_info, compiler.select, DEFAULT_DB_ALIAS)
        return compiler, sql, parameters, converters, populators

    def _compiler(self) -> Any:
        count = len(signature(self.build).parameters)
        slots = (RawSQL("%s", [_Slot(position)]) for position in range(count))
        return self.build(*slots).query.get_compiler(DEFAULT_DB_ALIAS)


def fetch(sql: str, values: Any) -> list[Any]:
    """The rows of a quick statement."""
    connection = connections[DEFAULT_DB_ALIAS]
    turn = _one_at_a_time if connection.vendor == "sqlite" else nullcontext()
    with connection.cursor() as cursor, turn:
        cursor.execute(sql, values)
        return list(cursor.fetchall())


def insert(model: type[Model], rows: Sequence[Any]) -> None:
    """Store new rows: instances, or lighter objects that have the same attributes."""
    connection = connections[DEFAULT_DB_ALIAS]
    fields, beginning, one_row = _insertion(model)
    for start in range(0, len(rows), ROWS_PER_INSERT):
        some = rows[start : start + ROWS_PER_INSERT]
        values: list[Any] = [None] * (len(some) * len(fields))
        for position, field in enumerate(fields):
            column = list(map(attrgetter(field.attname), some))
            if isinstance(getattr(field, "target_field", field), DateTimeField | UUIDField):
                stored = {each: field.get_db_prep_save(each, connection) for each in set(column)}
                column = [stored[each] for each in column]
            values[position :: len(fields)] = column
        with connection.cursor() as cursor:
            cursor.execute(beginning + ",".join([one_row] * len(some)), values)


def insert_one(row: Row) -> Row:
    """As `row.save()`, for a new row that has its primary key already."""
    insert(type(row), [row])
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    return row


def update(row: Model) -> None:
    """As `row.save()`, for a row that is stored already."""
    connection = connections[DEFAULT_DB_ALIAS]
    fields, sql = _updating(type(row))
    values = [field.get_db_prep_save(getattr(row, field.attname), connection) for field in fields]
    with connection.cursor() as cursor:
        cursor.execute(sql, values)


@cache
def _updating(model: type[Model]) -> tuple[list[Field[Any, Any]], str]:
    quote, key = connections[DEFAULT_DB_ALIAS].ops.quote_name, model._meta.pk
    fields = [field for field in model._meta.fields if field is not key]
    *changes, where = (f"{quote(str(field.column))} = %s" for field in (*fields, key))
    sql = f"UPDATE {quote(model._meta.db_table)} SET {','.join(changes)} WHERE {where}"
    return [*fields, key], sql


@cache
def _insertion(model: type[Model]) -> tuple[list[Field[Any, Any]], str, str]:
    quote = connections[DEFAULT_DB_ALIAS].ops.quote_name
    fields = [field for field in model._meta.fields if not isinstance(field, AutoField)]
    columns = ",".join(quote(str(field.column)) for field in fields)
    beginning = f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES "
    return fields, beginning, f"({','.join(['%s'] * len(fields))})"
