"""Searching the ledger, and each event's permanent page."""

from itertools import islice

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from guardrails.ledger.models import Event, Head
from hydra_console.output.ledger_search import filtered, holds_words
from hydra_console.web.ledger_search import Search
from hydra_console.web.pages import Request, page
from hydra_console.web.paging import Page, address_with, number_in
from hydra_console.web.views.verification import ledger_panel

PAGE_SIZE = 50
MOST_SCANNED = 20_000  # events that one request reads through where no index answers it
INDEXED = {"kind", "actor", "subject", "agent"}


@page
def ledger(request: Request) -> HttpResponse:
    search = Search(request.GET, label_suffix="")
    search.is_valid()  # a field in error is left out, and says why
    filters = {name: value for name, value in search.cleaned_data.items() if value}
    newest = Head.objects.get().seq
    top = min((number_in(request, "before") or newest + 1) - 1, newest)
    is_indexed = len(filters) <= 1 and filters.keys() <= INDEXED
    explains_a_figure = "since" in filters and "text" not in filters  # so it must find them all
    floor = 0 if is_indexed or explains_a_figure else max(top - MOST_SCANNED, 0)

    found = _newest(floor, top, **filters)
    is_full = len(found) > PAGE_SIZE
    reached = found[PAGE_SIZE - 1].seq if is_full else floor + 1
    older = address_with(request, "before", reached) if reached > 1 else ""
    context = {
        "search": search,
        "filters": filters,
        "events": Page(found[:PAGE_SIZE], next=older),
        "newest": newest,
        "top": top,
        "stopped_at": floor + 1 if floor and not is_full else None,
        "standing": "" if request.GET else ledger_panel(request),
        "still": not is_indexed,
    }
    return render(request, "ledger/ledger.html", context)


def _newest(floor: int, top: int, text: str = "", **filters: str) -> list[Event]:
    """A page of the events that match, and one more if there is one."""
    events = filtered(**filters).filter(seq__gt=floor, seq__lte=top).order_by("-seq")
    if text:
        bodies = events.values_list("seq", "body").iterator()
        hits = (seq for seq, body in bodies if holds_words(body, text))
        events = events.filter(seq__in=[*islice(hits, PAGE_SIZE + 1)])
    return list(events[: PAGE_SIZE + 1])


@page
def event(request: Request, seq: int) -> HttpResponse:
    event = get_object_or_404(Event, seq=seq)
    context = {
        "event": event,
        "data": event.data,
        "has_next": Event.objects.filter(seq=seq + 1).exists(),
    }
    return render(request, "ledger/event.html", context)
