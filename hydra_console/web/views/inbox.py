from collections.abc import Callable

from django.http import HttpResponse
from django.shortcuts import render

from guardrails.accounts.models import Agent
from guardrails.ledger.models import Event
from hydra_console.web.inbox import MOST_SHOWN, Waiting
from hydra_console.web.pages import Request, page
from hydra_console.web.paging import lately
from hydra_console.web.views import agenda, alarms, approvals, channels, verification
from hydra_console.web.views.agents import RegisterAgent

SOURCES: list[Callable[[], Waiting]] = [
    verification.waiting_faults,
    alarms.unacknowledged_alarms,
    agenda.open_items,
    approvals.waiting_requests,
    channels.failing_channels,
]


@page
def inbox(request: Request) -> HttpResponse:
    waiting = [source() for source in SOURCES]
    items = [each.as_item(row) for each in waiting for row in each.rows[:MOST_SHOWN]]
    items.sort(key=lambda item: (item.urgency, item.due or item.since))
    context = {
        "items": items[:MOST_SHOWN],
        "is_cut": len(items) >= MOST_SHOWN,
        "checks": request.facts.checks,
        "register": None if Agent.objects.exists() else RegisterAgent(request),
        "events": lately(Event.objects.all(), 8),
    }
    return render(request, "inbox/inbox.html", context)


@page
def pulse(request: Request) -> HttpResponse:
    """The frame alone, which is all that a still page polls for."""
    return render(request, "base.html", {"still": True})
