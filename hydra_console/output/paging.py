"""The one way in which a list is cut into pages, for the API and the pages alike.

A cursor holds every value by which one row is sorted, and a page starts just past that row. So
rows that tie are each listed once, rows added meanwhile shift nothing, and nothing is counted.
"""

from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from django.core.signing import BadSignature, Signer
from django.db.models import F, Model, OrderBy, Q, QuerySet

from guardrails.refusals import InvalidError

Row = TypeVar("Row", bound=Model)


@dataclass(frozen=True)
class Slice(Generic[Row]):
    """Some rows, and the cursors of the pages on either side. Each is empty at an end."""

    rows: list[Row]
    previous: str
    next: str


@dataclass(frozen=True)
class _SortKey:
    alias: str
    descending: bool
    nulls_first: bool | None  # None if the column holds no nulls

    def reversed(self) -> "_SortKey":
        nulls_first = None if self.nulls_first is None else not self.nulls_first
        return replace(self, descending=not self.descending, nulls_first=nulls_first)

    def ordering(self) -> OrderBy:
        nulls = {None: {}, True: {"nulls_first": True}, False: {"nulls_last": True}}
        return OrderBy(F(self.alias), self.descending, **nulls[self.nulls_first])

    def past(self, value: str | None, *, or_at: bool = False) -> Q:
        is_null = Q((f"{self.alias}__isnull", True))
        if value is None:
            later = ~is_null if self.nulls_first else Q(pk__in=[])
            return later | is_null if or_at else later
        lookup = ("lt" if self.descending else "gt") + "e" * or_at
        later = Q((f"{self.alias}__{lookup}", value))
        return later | is_null if self.nulls_first is False else later


def slice_of(rows: QuerySet[Row], cursor: str, size: int, *, skip: int = 0) -> Slice[Row]:
    """One page, in the queryset's own order."""
    signer = Signer(salt=f"{rows.model._meta.label} {rows.query.order_by}")
    try:
        backwards, position = signer.unsign_object(cursor) if cursor else (False, None)
    except BadSignature:
        raise InvalidError("This cursor is not one of this list's. Follow `next`.") from None
    rows, keys = _with_sort_keys(rows)
    walked = [key.reversed() for key in keys] if backwards else keys
    if position:
        rows = rows.filter(_past(walked, position))
    found = list(rows.order_by(*(key.ordering() for key in walked))[skip : skip + size + 1])

    def cursor_at(row: Row, *, backwards: bool) -> str:
        values = (getattr(row, key.alias) for key in keys)
        return signer.sign_object(
            [backwards, [None if each is None else str(each) for each in values]]
        )

    page = found[:size]
    onward = cursor_at(page[-1], backwards=backwards) if len(found) > size else ""
    back = cursor_at(page[0], backwards=not backwards) if (position or skip) and page else ""
    return Slice(page[::-1], onward, back) if backwards else Slice(page, back, onward)


def _with_sort_keys(rows: QuerySet[Row]) -> tuple[QuerySet[Row], list[_SortKey]]:
    """The primary key comes last, to break ties."""
    terms: list[Any] = [*(rows.query.order_by or rows.model._meta.ordering or ())]
    terms = [
        OrderBy(F(term.lstrip("-")), term.startswith("-")) if isinstance(term, str) else term
        for term in terms
    ]
    if not terms or terms[-1].expression not in (F("pk"), F(rows.model._meta.pk.name)):
        terms.append(OrderBy(F("pk"), bool(terms) and terms[-1].descending))
    aliases = {f"sort_key_{index}": term for index, term in enumerate(terms)}
    rows = rows.annotate(**{alias: term.expression for alias, term in aliases.items()})
    keys = []
    for alias, term in aliases.items():
        column = rows.query.annotations[alias]
        is_nullable = getattr(column, "target", column.output_field).null
        keys.append(
            _SortKey(alias, term.descending, bool(term.nulls_first) if is_nullable else None)
        )
    return rows, keys


def _past(keys: list[_SortKey], position: list[str | None]) -> Q:
    """`a >= 1 AND (a > 1 OR b > 2)`, which an index on `a` answers without a scan."""
    key, value = keys[0], position[0]
    if len(keys) == 1:
        return key.past(value)
    return key.past(value, or_at=True) & (key.past(value) | _past(keys[1:], position[1:]))
