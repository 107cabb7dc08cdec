"""What agents have asked the gate."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from guardrails.accounts.models import Agent
from guardrails.approvals.models import Status
from guardrails.autonomy import gate, sessions
from guardrails.autonomy.compiled import TO_RULEBOOK
from guardrails.autonomy.models import Action
from guardrails.autonomy.operations import ERASE_DETAILS
from guardrails.autonomy.titles import title_of
from guardrails.ledger.queries import events_about
from hydra_console.web.commands import curl
from hydra_console.web.decisions import Presentation
from hydra_console.web.forms import Done, ServiceForm, text_field
from hydra_console.web.pages import Request, page
from hydra_console.web.paging import paged
from hydra_console.web.views.rulebook_editor import editor_for

FIRST_QUESTION = {"action": "observe"}


class ActionPresentation(Presentation, kind=gate.ActionKind):
    template = "actions/evidence.html"

    def context(self) -> dict[str, Any]:
        return _evidence_of(self.request, self.approval.action)

    def consequence(self) -> str:
        return "The agent may then do this once, with exactly these details."


class EraseDetails(ServiceForm[Action]):
    about = Action
    operation = ERASE_DETAILS
    tone = "danger"

    reason = text_field("Reason", "It goes in the ledger, so do not repeat the secret.")

    def button(self) -> str:
        return "Erase the details for good"

    def explanation(self) -> str:
        return "For a secret sent by mistake. The digest stays, and a waiting request goes stale."

    def perform(self, **fields: Any) -> Done:
        gate.erase_details(action=self.subject, **fields, actor=self.actor)
        return Done("The details are erased.")


@page
def actions(request: Request, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    search = request.GET.get("q", "").strip()
    found = agent.actions.select_related("approval", f"agent__{TO_RULEBOOK}")
    shown = paged(request, sessions.mentioning(found, search) if search else found)
    context = {
        "agent": agent,
        "search": search,
        "actions": shown,
        "titled": [(each, title_of(each)) for each in shown],
        "command": curl("actions", FIRST_QUESTION),
    }
    return render(request, "actions/list.html", context)


@page
def action(request: Request, id: UUID) -> HttpResponse:
    action = get_object_or_404(Action.objects.select_related("agent", "approval"), id=id)
    context = {**_evidence_of(request, action), "events": events_about(action)}
    return render(request, "actions/action.html", context)


def _evidence_of(request: Request, action: Action) -> dict[str, Any]:
    return {
        "action": action,
        "void": gate.voidness(action) if action.status == Status.APPROVED else None,
        "editor": editor_for(request, action.agent),
        "erase": EraseDetails(request, action),
    }
