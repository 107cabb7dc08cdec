"""The constitution, and who has sworn to it."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import reverse

from guardrails.accounts.models import Agent
from guardrails.ledger.queries import events_about
from guardrails.playbooks.constitution import amend, current_constitution, oath_of, swear
from guardrails.playbooks.operations import AMEND_CONSTITUTION, SWEAR
from hydra_console.web.editing import EditForm
from hydra_console.web.forms import Done, ServiceForm, text_field
from hydra_console.web.pages import Request, page
from hydra_console.web.paging import paged


class Swear(ServiceForm[Agent]):
    about = Agent
    operation = SWEAR
    tone = "plain"

    sha256 = forms.CharField(widget=forms.HiddenInput)

    def prepare(self) -> None:
        self.initial["sha256"] = self.request.facts.constitution.sha256

    def button(self) -> str:
        return f"Swear for {self.subject.name}"

    def perform(self, **fields: Any) -> Done:
        swear(agent=self.subject, **fields, actor=self.actor)
        return Done(f"{self.subject.name} is sworn to the constitution.")


class Amend(EditForm[None]):
    operation = AMEND_CONSTITUTION
    tone = "danger"

    text = forms.CharField(widget=forms.Textarea({"rows": 18, "dir": "auto"}))
    reason = text_field("Reason")

    def prepare(self) -> None:
        self.initial["text"] = current_constitution().text

    def button(self) -> str:
        return "Amend it, and void every oath"

    def explanation(self) -> str:
        return "Until an agent has sworn again, it can start no run and seal no commit."

    def perform(self, **fields: Any) -> Done:
        amend(**fields, actor=self.actor)
        return Done("The constitution is amended. Every oath is void.", to=reverse("constitution"))


@page
def constitution(request: Request) -> HttpResponse:
    current = current_constitution()
    agents = paged(request, Agent.objects.filter(ceased_at=None))
    oaths = {oath.agent_id: oath for oath in current.oaths().filter(agent__in=agents.rows)}
    context = {
        "constitution": current,
        "agents": agents,
        "rows": [
            (agent, oaths.get(agent.pk), None if agent.pk in oaths else Swear(request, agent))
            for agent in agents
        ],
        "amend": Amend(request),
        "events": events_about(current).order_by("-seq")[:8],
    }
    return render(request, "projects/constitution.html", context)


def agent_panel(request: Request, agent: Agent) -> str:
    """An agent's projects and its oath. One that has neither has no need of the card."""
    projects, oath = agent.projects.all(), oath_of(agent)
    if not projects and not oath:
        return ""
    context = {"agent": agent, "projects": projects, "oath": oath, "swear": Swear(request, agent)}
    return render_to_string("projects/agent_panel.html", context, request)
