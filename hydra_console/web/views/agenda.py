from collections import Counter
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from conclave import queries, rules, services
from conclave.models import Placement
from conclave.operations import EVALUATE_TRIGGERS
from guardrails.accounts.models import Agent
from guardrails.accounts.roles import deciders
from guardrails.ledger.queries import events_about
from hydra_console.web.evidence_timeline import Timeline
from hydra_console.web.forms import Done
from hydra_console.web.inbox import Item, Urgency, Waiting
from hydra_console.web.pages import Request, page
from hydra_console.web.paging import paged
from hydra_console.web.views import votes
from hydra_console.web.views.integrity import AboutForm, of_the_agent_asked_for

NEARLY_DUE = timedelta(days=1)


class Evaluate(AboutForm):
    operation = EVALUATE_TRIGGERS
    tone = "plain"

    def explanation(self) -> str:
        return "The console does this by itself after each report. This needs no worker."

    def perform(self, **fields: Any) -> Done:
        results = services.evaluate_all_triggers(fields["agent"], actor=self.actor)
        met = sum(result.triggered for result in results)
        return Done(f"Triggers with an open item: {met} of {len(results)}.", to=reverse("agenda"))


@page
def agenda(request: Request) -> HttpResponse:
    items = of_the_agent_asked_for(request, Placement)
    context = {
        "open": paged(request, items.filter(decided_at=None).order_by("due_at"), name="open"),
        "decided": paged(request, items.exclude(decided_at=None).order_by("-decided_seq")),
        "distances": queries.distances(None),
        "evaluate": Evaluate(request),
    }
    return render(request, "conclave/agenda.html", context)


@page
def item(request: Request, id: UUID) -> HttpResponse:
    found = get_object_or_404(Placement.objects.prefetch_related("votes__person"), id=id)
    counted = queries.counted_votes(found)
    last_votes = {(vote.person_id, vote.round): vote for vote in found.votes.all()}
    ballots = votes.ON_A_RESTRICTION if found.decided_at else votes.ON_AN_OPEN_ITEM
    is_settled = found.decided_at and not found.restricting
    context = {
        "item": found,
        "timeline": Timeline(found),
        "counted": counted,
        "earlier": [vote for vote in last_votes.values() if vote.round < found.round],
        "tally": Counter(vote.choice for vote in counted).most_common(),
        "needed": rules.votes_needed(deciders().count()),
        "ballots": [] if is_settled else [ballot(request, found) for ballot in ballots],
        "events": events_about(found),
    }
    return render(request, "conclave/item.html", context)


def agent_panel(request: Request, agent: Agent) -> str:
    context = {
        "agent": agent,
        "distances": queries.distances(agent),
        "restrictions": agent.placements.restricting(),
    }
    return render_to_string("conclave/agent_panel.html", context, request)


def open_items() -> Waiting:
    return Waiting(Placement.objects.open().select_related("agent").order_by("due_at"), _as_item)


def _as_item(item: Placement) -> Item:
    return Item(
        kind="conclave",
        title=f"Should {item.about} be ceased?",
        detail=item.plain_reason,
        url=reverse("agenda-item", args=[item.id]),
        since=item.placed_at,
        due=item.due_at,
        urgency=Urgency.SOON if item.due_at - timezone.now() < NEARLY_DUE else Urgency.WAITING,
    )
