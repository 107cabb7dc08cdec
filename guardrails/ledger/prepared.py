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
from itertools import chain
from operator import attrgetter
from typing import Any, Generic, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import AutoField, DateTimeField, Model, QuerySet, UUIDField
from django.db.models.expressions import RawSQL
from django.db.models.query import get_related_populators  # type: ignore[attr-defined]

from guardrails.ledger.batching import Store, open_batch

Row = TypeVar("Row", bound=Model)
Values = tuple[Any, ...]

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
    table = _table(model)
    table.write(table.insert, list(map(table.read_inserted, rows)))


def insert_one(row: Row) -> Row:
    """As `row.save()`, for a new row that has its primary key already."""
    insert(type(row), [row])
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    return row


def update(row: Model) -> None:
    """As `row.save()`, for a row that is stored already."""
    table = _table(type(row))
    table.write(table.update, [table.read_updated(row)])


class _Table:
    """Rows are tuples of Python's values here. They are converted only when they are stored."""

    def __init__(self, model: type[Model]) -> None:
        quote, meta = connections[DEFAULT_DB_ALIAS].ops.quote_name, model._meta
        self.name, quoted = meta.db_table, quote(meta.db_table)
        self._inserted = [field for field in meta.fields if not isinstance(field, AutoField)]
        self._updated = [*(field for field in meta.fields if field is not meta.pk), meta.pk]
        self.read_inserted = attrgetter(*(field.attname for field in self._inserted))
        self.read_updated = attrgetter(*(field.attname for field in self._updated))
        self._columns = [str(field.column) for field in self._inserted]
        listed = ",".join(map(quote, self._columns))
        self._insert = f"INSERT INTO {quoted} ({listed})"
        self._from_json = f"SELECT {listed} FROM json_populate_recordset(NULL::{quoted}, %s)"
        *changes, where = (f"{quote(str(field.column))} = %s" for field in self._updated)
        self._update = f"UPDATE {quoted} SET {','.join(changes)} WHERE {where}"

    def write(self, store: Store, rows: list[Values]) -> None:
        if batch := open_batch.get():
            batch.hold_back(self.name, store, rows)
        else:
            store(rows)

    def insert(self, rows: list[Values]) -> None:
        connection = connections[DEFAULT_DB_ALIAS]
        columns: list[Sequence[Any]] = list(zip(*rows, strict=True))
        for position, (field, column) in enumerate(zip(self._inserted, columns, strict=False)):
            if isinstance(getattr(field, "target_field", field), DateTimeField | UUIDField):
                stored = {each: field.get_db_prep_save(each, connection) for each in set(column)}
                columns[position] = [stored[each] for each in column]
        statements = self._as_json if connection.vendor == "postgresql" else self._as_values
        with connection.cursor() as cursor:
            for source, parameters in statements(columns):
                cursor.execute(f"{self._insert} {source}", parameters)

    def update(self, rows: list[Values]) -> None:
        """Each row's values end with its key. Of several for one key, only the last matters."""
        connection = connections[DEFAULT_DB_ALIAS]
        with connection.cursor() as cursor:
            for row in {row[-1]: row for row in rows}.values():
                pairs = zip(self._updated, row, strict=True)
                cursor.execute(self._update, [f.get_db_prep_save(v, connection) for f, v in pairs])

    def _as_values(self, columns: list[Sequence[Any]]) -> Iterator[tuple[str, list[Any]]]:
        """A value that all rows share, as most of a batch of readings do, is sent only once."""
        selected, shared = [], []
        varying: list[Sequence[Any]] = []
        for column in columns:
            if varying and column.count(column[0]) == len(column):
                shared.append(column[0])
                selected.append("%s")
            else:
                varying.append(column)
                selected.append(f"column{len(varying)}")  # SQLite's name for it
        rows, one_row = list(zip(*varying, strict=True)), f"({','.join(['%s'] * len(varying))})"
        for start in range(0, len(rows), ROWS_PER_INSERT):
            some = rows[start : start + ROWS_PER_INSERT]
            source = f"SELECT {','.join(selected)} FROM (VALUES {','.join([one_row] * len(some))})"
            yield source, [*shared, *chain.from_iterable(some)]

    def _as_json(self, columns: list[Sequence[Any]]) -> Iterator[tuple[str, list[Any]]]:
        """One parameter for all rows, since PostgreSQL's driver is slow with many."""
        named = [dict(zip(self._columns, row, strict=True)) for row in zip(*columns, strict=True)]
        yield self._from_json, [json.dumps(named, default=str, ensure_ascii=False)]


_table = cache(_Table)
