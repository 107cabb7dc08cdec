"""What the ledger says that the stored rows should be, from its events alone."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Any, Generic, TypeVar, get_args, get_type_hints

from django.db.models import Model

from guardrails.ledger.labels import name_in
from guardrails.ledger.tables import TABLES, Table, as_key, table_of
from guardrails.rules import chain
from guardrails.rules.events import KINDS, Changes, EventData, Fingerprinted
from guardrails.rules.verifying import Content

logger = logging.getLogger(__name__)

Data_co = TypeVar("Data_co", bound=EventData, covariant=True)

# The value of a column that an older event set without saying to what. The upgrade records it.
UNKNOWN = object()


@dataclass(frozen=True)
class Entry(Generic[Data_co]):
    """An event whose signature has been checked."""

    seq: int
    at: datetime
    actor: str
    subject: str
    data: Data_co
    signed_data: dict[str, Any]  # the same, as it stands in the ledger

    @property
    def name(self) -> str:
        """The subject's name or id."""
        return name_in(self.subject)

    def quote(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self.data, name) for name in names}


@dataclass
class Expected:
    """One row. Of a finished row that is changed again, only the changed columns are at hand."""

    values: dict[str, Any] = field(default_factory=dict)
    unknown: list[str] = field(default_factory=list)
    is_whole: bool = False


class Rows:
    """The rows that are live, and the finished ones that have yet to be compared.

    A key of several columns is given as a tuple. A name that is no column is kept but not compared,
    so a dropped setting does no harm.
    """

    def __init__(self) -> None:
        self.held: defaultdict[str, dict[str, Expected]] = defaultdict(dict)
        self.changed: defaultdict[str, set[str]] = defaultdict(set)  # since they were compared
        self.counts: Counter[str] = Counter()
        self.incomplete: set[str] = set()

    def add(self, model: type[Model], key: Any, /, **values: Any) -> None:
        """Begin a row, or replace a live one. A column that is not given holds its default."""
        table = table_of(model)
        self.counts[table.name] += not self.has(model, key)
        row = Expected(unknown=list(table.fingerprinted), is_whole=True)
        self.held[table.name][_key(key)] = row
        self.change(model, key, **values)

    def change(self, model: type[Model], key: Any, /, **values: Any) -> None:
        table, key = table_of(model), _key(key)
        row = self.held[table.name].setdefault(key, Expected())
        self.changed[table.name].add(key)
        row.unknown = [name for name in row.unknown if name not in values]
        for name, value in values.items():
            if value is UNKNOWN:
                row.unknown.append(name)
            else:
                row.values[name] = _as_stored(table.columns.get(name), value)

    def remove(self, model: type[Model], key: Any) -> None:
        table = table_of(model)
        self.held[table.name].pop(_key(key), None)
        self.counts[table.name] -= 1  # used only for tables with finished rows

    def add_unrecorded(self, model: type[Model]) -> None:
        """Say that an older release adds rows here with no event. The upgrade records them."""
        self.incomplete.add(table_of(model).name)

    def has(self, model: type[Model], key: Any) -> bool:
        """Like `get` and `find`, this is reliable only for a row that is live."""
        row = self.held[table_of(model).name].get(_key(key))
        return bool(row and row.is_whole)

    def get(self, model: type[Model], key: Any) -> dict[str, Any]:
        """A row's values, in JSON's types."""
        table = table_of(model)
        return table.defaults | self.held[table.name][_key(key)].values

    def find(self, model: type[Model], /, **values: Any) -> list[str]:
        """The keys of the rows that were given these values, oldest first."""
        held = self.held[table_of(model).name]
        return [key for key, row in held.items() if values.items() <= row.values.items()]

    def saved(self) -> dict[str, Any]:
        held = {name: {k: vars(r) for k, r in rows.items()} for name, rows in self.held.items()}
        return {"held": held, "counts": self.counts, "incomplete": sorted(self.incomplete)}

    def restore(self, saved: Mapping[str, Any]) -> None:
        for name, rows in saved["held"].items():
            self.held[name] = {key: Expected(**row) for key, row in rows.items()}
        self.counts, self.incomplete = Counter(saved["counts"]), set(saved["incomplete"])

    def see(self, event: Content) -> None:
        kind, data = KINDS.get(event["kind"]), event["data"]
        if kind is None:
            return
        for handler in _handlers(kind):
            try:
                heading = event["seq"], datetime.fromisoformat(event["at"]), event["actor"]
                handler(Entry(*heading, event["subject"], kind.read(data), data), self)
            except (LookupError, TypeError, ValueError):
                # An earlier event may be damaged. The rows that this leaves wrong are reported.
                logger.debug("Event %s cannot be replayed.", event["seq"], exc_info=True)


Handler = TypeVar("Handler", bound=Callable[[Entry[Any], Rows], None])
_declared: list[tuple[Any, Callable[[Entry[Any], Rows], None]]] = []


def replays(handler: Handler) -> Handler:
    """Call `handler(event, rows)` for each event of the kinds that `event: Entry[…]` names."""
    [kinds] = get_args(get_type_hints(handler)["event"])
    _declared.append((kinds, handler))
    return handler


def new_values(changes: Changes) -> dict[str, Any]:
    return {name: change["new"] for name, change in changes.items()}


def named_rows(named: Mapping[str, Any]) -> Iterator[tuple[Table, str, Any]]:
    """The table, key and values of each row that an event names, unless its table was dropped."""
    for name, values in named.items():
        table, _, key = name.partition(" ")
        if table in TABLES:
            yield TABLES[table], key, values


@cache
def _handlers(kind: type[EventData]) -> list[Callable[[Entry[Any], Rows], None]]:
    own = [handler for kinds, handler in _declared if issubclass(kind, kinds)]
    return [*own, _take_fingerprints] if issubclass(kind, Fingerprinted) else own


def _take_fingerprints(event: Entry[Fingerprinted], rows: Rows) -> None:
    for table, key, values in named_rows(event.data.fingerprints):
        rows.change(table.model, key, **values)


def _key(key: Any) -> str:
    return as_key(*key) if isinstance(key, tuple) else as_key(key)


def _as_stored(column: Any, value: Any) -> Any:
    if column is None or not column.is_relation or value is None:
        return chain.plain(value)
    return sorted(map(as_key, value)) if column.many_to_many else as_key(value)
