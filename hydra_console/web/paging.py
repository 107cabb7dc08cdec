"""A page of a list. Nothing is counted, so a long list costs no more than a short one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from django.db.models import Model, QuerySet
from django.http import HttpRequest

from guardrails.ledger.models import Event
from guardrails.playbooks.events import PhaseEnded
from guardrails.refusals import InvalidError
from hydra_console.output.paging import slice_of

Row = TypeVar("Row", bound=Model)


@dataclass(frozen=True)
class Page(Generic[Row]):
    rows: list[Row]
    previous: str = ""
    next: str = ""

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)


def paged(
    request: HttpRequest, rows: QuerySet[Row], *, size: int = 50, name: str = "page"
) -> Page[Row]:
    """The page of `rows` that the query's `name` asks for, or else the first."""
    try:
        if number := number_in(request, name):  # release 0.1.0 numbered its pages
            found = slice_of(rows, "", size, skip=(number - 1) * size)
        else:
            found = slice_of(rows, request.GET.get(name, ""), size)
    except InvalidError:
        found = slice_of(rows, "", size)
    if not found.rows and request.GET.get(name):
        found = slice_of(rows, "", size)  # its rows have left the list since the link was made
    previous, following = (
        cursor and address_with(request, name, cursor) for cursor in (found.previous, found.next)
    )
    return Page(found.rows, previous, following)


def lately(events: QuerySet[Event], count: int) -> QuerySet[Event]:
    """The newest that tell a person something. Each step of a run would crowd those out."""
    return events.exclude(kind=PhaseEnded.KIND).order_by("-seq")[:count]


def number_in(request: HttpRequest, name: str) -> int | None:
    text = request.GET.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 16 else None


def address_with(request: HttpRequest, name: str, value: object) -> str:
    query = request.GET.copy()
    query[name] = str(value)
    return f"?{query.urlencode()}"
