"""An agent's sessions. A session's name may be any text, so its URL uses the id of a call."""

import shlex
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.template.loader import render_to_string
from django.urls import reverse

from guardrails.accounts.authority import is_outsider
from guardrails.accounts.models import Agent
from guardrails.autonomy import sessions
from guardrails.autonomy.compiled import TO_RULEBOOK
from guardrails.autonomy.models import Action
from guardrails.autonomy.operations import STOP_SESSION
from hydra_console.output.links import base_url
from hydra_console.web.forms import Done, ServiceForm, text_field
from hydra_console.web.pages import Request, page
from hydra_console.web.paging import paged


class StopSession(ServiceForm[Action]):
    about = Action
    operation = STOP_SESSION
    tone = "danger"

    reason = text_field("Reason", "The agent reads it with each denial.")

    def button(self) -> str:
        return "Stop this session for good"

    def explanation(self) -> str:
        return (
            "Its requests go stale and its later calls are denied. A command that is already "
            "running goes on, and so do the agent's other sessions."
        )

    def home(self) -> str:
        return reverse("session", args=[self.subject.id])

    def perform(self, **fields: Any) -> Done:
        call = self.subject
        sessions.stop_session(agent=call.agent, session=call.session, **fields, actor=self.actor)
        return Done("The session is stopped.", to=self.home())


@page
def session(request: Request, id: UUID) -> HttpResponse:
    call = get_object_or_404(Action.objects.exclude(session=""), id=id)
    agent, search = call.agent, request.GET.get("q", "").strip()
    calls = agent.actions.filter(session=call.session)
    found = sessions.mentioning(calls, search, request.user) if search else calls
    shown = paged(request, found.select_related("approval", f"agent__{TO_RULEBOOK}"))
    is_private = is_outsider(request.user, agent)
    context = {
        "agent": agent,
        "session": call.session,
        "first": calls.last(),
        "count": calls.count(),
        "workspace": None if is_private else sessions.workspace(agent.pk, call.session),
        "stopped": sessions.stop_of(agent, call.session),
        "marks": agent.marks.filter(session=call.session),
        "search": search,
        "calls": shown,
        "stop": StopSession(request, call),
    }
    return render(request, "sessions/session.html", context)


def agent_panel(request: Request, agent: Agent) -> str:
    """An agent that has used no session has no card."""
    if not (latest := sessions.latest_sessions(agent, 5)):
        return ""
    context = {"agent": agent, "sessions": latest, "heard": sessions.last_hook_call(agent)}
    return render_to_string("sessions/agent_panel.html", context, request)


def install_line() -> str:
    return f"HYDRA_URL={shlex.quote(base_url())} hydra-client hook install claude"
