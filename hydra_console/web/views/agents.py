from typing import Any

from django import forms
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from guardrails.accounts import machines
from guardrails.accounts.models import Agent, AgentPolicy
from guardrails.accounts.operations import REGISTER_AGENT
from guardrails.approvals.models import Approval
from guardrails.autonomy.levels import wildcard_warning
from guardrails.autonomy.models import Hold
from guardrails.autonomy.queries import effective_level, permissions
from guardrails.ledger.queries import search_events
from guardrails.rules.autonomy import AutonomyLevel
from hydra_console.web.commands import curl, first_call
from hydra_console.web.forms import Done, ServiceForm, name_field
from hydra_console.web.pages import Request, page
from hydra_console.web.paging import lately, paged
from hydra_console.web.policies import PolicyForm
from hydra_console.web.views import (
    agenda,
    constitution,
    grants,
    levels,
    rulebooks,
    sessions,
    teams,
    track_records,
)
from hydra_console.web.views.actions import FIRST_QUESTION
from hydra_console.web.views.keys import IssueAgentKey, keys_of


class RegisterAgent(ServiceForm[None]):
    operation = REGISTER_AGENT

    name = name_field()
    level = forms.TypedChoiceField(
        choices=[(each.name, f"{each.name}: {levels.MEANINGS[each]}") for each in AutonomyLevel],
        coerce=AutonomyLevel.__getitem__,
        initial=AutonomyLevel.SUPERVISED.name,
        widget=forms.RadioSelect,
    )

    def button(self) -> str:
        return "Register an agent"

    def home(self) -> str:
        return reverse("agents")

    def perform(self, **fields: Any) -> Done:
        agent, key = machines.register_agent(**fields, actor=self.actor)
        return Done(
            f"{agent} is registered. This is its key.",
            to=reverse("agent", args=[agent.name]),
            secret=key,
            command=first_call(key, "actions", FIRST_QUESTION),
        )


class ChangeAgentPolicy(PolicyForm[Agent]):
    about = Agent
    policy = AgentPolicy

    def change(self, settings: dict[str, Any]) -> None:
        machines.change_agent_policy(agent=self.subject, policy=settings, actor=self.actor)


@page
def agents(request: Request) -> HttpResponse:
    search = request.GET.get("q", "").strip()
    found = paged(request, Agent.objects.filter(name__icontains=search))
    holds = list(Hold.objects.in_force())
    waiting = Approval.objects.waiting().filter(agent__in=found.rows).order_by()
    counts = dict(waiting.values_list("agent").annotate(Count("id")))
    context = {
        "page": found,
        "agents": [(each, effective_level(each, holds), counts.get(each.pk, 0)) for each in found],
        "search": search,
        "register": RegisterAgent(request),
        "command": curl("agents", {"name": "my-agent"}),
    }
    return render(request, "agents/list.html", context)


@page
def agent(request: Request, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    context = {
        "models": paged(
            request, agent.models.select_related("current_reign"), size=10, name="models"
        ),
        "has_asked": agent.actions.exists(),
        "command": curl("actions", FIRST_QUESTION),
        "install_line": sessions.install_line(),
        "overrides": paged(request, agent.overrides.all(), size=5, name="overrides"),
        "events": lately(search_events(agent=agent.name), 6),
        "lower": levels.LowerLevel(request, agent),
        "raise": levels.RaiseLevel(request, agent),
        "panels": [
            area.agent_panel(request, agent) for area in (grants, sessions, rulebooks, constitution)
        ],
        "review": agenda.agent_panel(request, agent),
    }
    return _tab(request, agent, "agents/agent.html", context)


@page
def agent_permissions(request: Request, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent.objects.prefetch_related("action_rules"), name=name)
    minimums = permissions(agent)
    context = {
        "ladder": [
            (level, meaning, [action for action, least in minimums.items() if least is level])
            for level, meaning in levels.MEANINGS.items()
        ],
        "always_asked": [action for action, least in minimums.items() if least is None],
        "wildcard_warnings": list(filter(None, map(wildcard_warning, minimums))),
        "set_action": levels.SetAction(request, agent),
        "remove_action": levels.RemoveAction(request, agent),
        "change_policy": ChangeAgentPolicy(request, agent),
        "rulebook": rulebooks.agent_panel(request, agent),
    }
    return _tab(request, agent, "agents/permissions.html", context)


@page
def agent_record(request: Request, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    context = {"track_record": track_records.agent_panel(request, agent)}
    return _tab(request, agent, "agents/record.html", context)


@page
def agent_access(request: Request, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    context = {
        "issue": IssueAgentKey(request, agent),
        "keys": keys_of(request, agent),
        "team": teams.agent_panel(request, agent),
        "install_line": sessions.install_line(),
    }
    return _tab(request, agent, "agents/access.html", context)


def _tab(request: Request, agent: Agent, template: str, context: dict[str, Any]) -> HttpResponse:
    holds = list(Hold.objects.on(agent).in_force())
    heading = {"agent": agent, "holds": holds, "effective": effective_level(agent, holds)}
    return render(request, template, heading | context)
