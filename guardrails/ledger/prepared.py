"""SQL built once, for the few statements that lie in every agent's path.

Django takes ten times longer to build a simple statement than the database takes to run it.
Only the text is kept: outside a batch, every call reads the database. It rests on private parts of
Django, so the import contract names the modules that may use it. Elsewhere, use the ORM as it is.
"""

import json
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache, cached_property, partial
from inspect import signature
from operator import attrgetter
from typing import Any, Generic, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import AutoField, DateTimeField, Model, QuerySet, UUIDField
from django.db.models.expressions import RawSQL
from django.db.models.query import get_related_populators  # type: ignore[attr-defined]

from guardrails.ledger.batching import Store, open_batch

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
        if batch := open_batch.get():
            sql = self._compiled[1]
            return batch.once(sql, (self, arguments), partial(self._read, arguments))
        return self._read(arguments)

    def _read(self, arguments: tuple[str | int, ...]) -> list[Row]:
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
    connection, table = connections[DEFAULT_DB_ALIAS], _table(model)
    width = len(table.inserted)
    values: list[Any] = [None] * (len(rows) * width)
    for position, field in enumerate(table.inserted):
        column = list(map(attrgetter(field.attname), rows))
        if field in table.converted:
            stored = {each: field.get_db_prep_save(each, connection) for each in set(column)}
            column = [stored[each] for each in column]
        values[position::width] = column
    table.write(table.insert, values)


def insert_one(row: Row) -> Row:
    """As `row.save()`, for a new row that has its primary key already."""
    insert(type(row), [row])
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    return row


def update(row: Model) -> None:
    """As `row.save()`, for a row that is stored already."""
    connection, table = connections[DEFAULT_DB_ALIAS], _table(type(row))
    values = [f.get_db_prep_save(getattr(row, f.attname), connection) for f in table.updated]
    table.write(table.update, [values])


class _Table:
    def __init__(self, model: type[Model]) -> None:
        quote, meta = connections[DEFAULT_DB_ALIAS].ops.quote_name, model._meta
        self.name, quoted = meta.db_table, quote(meta.db_table)
        self.inserted = [field for field in meta.fields if not isinstance(field, AutoField)]
        self.converted = {
            field
            for field in self.inserted
            if isinstance(getattr(field, "target_field", field), DateTimeField | UUIDField)
        }
        self.updated = [*(field for field in meta.fields if field is not meta.pk), meta.pk]
        self._columns = [str(field.column) for field in self.inserted]
        listed = ",".join(map(quote, self._columns))
        self._insert = f"INSERT INTO {quoted} ({listed})"
        self._from_json = f"SELECT {listed} FROM json_populate_recordset(NULL::{quoted}, %s)"
        *changes, where = (f"{quote(str(field.column))} = %s" for field in self.updated)
        self._update = f"UPDATE {quoted} SET {','.join(changes)} WHERE {where}"

    def write(self, store: Store, values: list[Any]) -> None:
        if batch := open_batch.get():
            batch.hold_back(self.name, store, values)
        else:
            store(values)

    def insert(self, values: list[Any]) -> None:
        connection = connections[DEFAULT_DB_ALIAS]
        statements = self._as_json if connection.vendor == "postgresql" else self._as_values
        with connection.cursor() as cursor:
            for rows, parameters in statements(values, len(self.inserted)):
                cursor.execute(f"{self._insert} {rows}", parameters)

    def _as_values(self, values: list[Any], width: int) -> Iterator[tuple[str, list[Any]]]:
        one_row = f"({','.join(['%s'] * width)})"
        for start in range(0, len(values), ROWS_PER_INSERT * width):
            some = values[start : start + ROWS_PER_INSERT * width]
            yield f"VALUES {','.join([one_row] * (len(some) // width))}", some

    def _as_json(self, values: list[Any], width: int) -> Iterator[tuple[str, list[Any]]]:
        """One parameter for all rows, since PostgreSQL's driver is slow with many."""
        rows = (values[start : start + width] for start in range(0, len(values), width))
        named = [dict(zip(self._columns, row, strict=True)) for row in rows]
        yield self._from_json, [json.dumps(named, default=str, ensure_ascii=False)]

    def update(self, rows: list[list[Any]]) -> None:
        """Each row's values end with its key. Of several for one key, only the last matters."""
        with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
            for values in {values[-1]: values for values in rows}.values():
                cursor.execute(self._update, values)


_table = cache(_Table)
