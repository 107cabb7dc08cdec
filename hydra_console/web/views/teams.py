from typing import Any

from django import forms
from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from guardrails.accounts import teams as services
from guardrails.accounts.models import Agent, Person, Team
from guardrails.accounts.operations import ADD_TEAM, CHANGE_OWNER, CHANGE_TEAM
from guardrails.accounts.roles import SUPERVISORS
from guardrails.approvals.models import Approval, Status
from guardrails.approvals.queries import shortage
from guardrails.approvals.teams import deciding_teams, escalates_at, rule_teams
from guardrails.ledger.queries import events_about
from hydra_console.web.editing import EditForm
from hydra_console.web.forms import Done, Lines, ServiceForm, name_field
from hydra_console.web.pages import Request, page
from hydra_console.web.paging import lately, paged


def team_field(label: str, help_text: str) -> "forms.ModelChoiceField[Team]":
    return forms.ModelChoiceField(
        Team.objects.all(),
        to_field_name="name",
        label=label,
        help_text=help_text,
        required=False,
        empty_label="No team",
    )


def members_field() -> "forms.ModelMultipleChoiceField[Person]":
    return forms.ModelMultipleChoiceField(
        Person.objects.filter(is_active=True),
        to_field_name="name",
        help_text="Its supervisors and admins decide. Its viewers only read.",
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )


class AddTeam(ServiceForm[None]):
    operation = ADD_TEAM

    name = name_field()
    members = members_field()

    def button(self) -> str:
        return "Add a team"

    def home(self) -> str:
        return reverse("people")

    def perform(self, **fields: Any) -> Done:
        team = services.add_team(**fields, actor=self.actor)
        return Done(
            f"The team {team} is added. Give it an agent under Keys, on that agent's page.",
            to=reverse("team", args=[team.name]),
        )


class ChangeMembers(EditForm[Team]):
    about = Team
    operation = CHANGE_TEAM

    members = members_field()

    def prepare(self) -> None:
        self.initial["members"] = list(self.subject.members)

    def title(self) -> str:
        return f"The members of {self.subject}"

    def button(self) -> str:
        return "Save the members"

    def explanation(self) -> str:
        said = "Whoever leaves loses their grants, and their approvals of requests that still wait."
        return f"{said} Nobody can join under a halt." if self.request.facts.halt else said

    def perform(self, **fields: Any) -> Done:
        services.change_team(team=self.subject, **fields, actor=self.actor)
        return Done("The members are saved.", to=self.home())


class ChangeTeam(EditForm[Team]):
    about = Team
    operation = CHANGE_TEAM

    escalate_to = team_field(
        "Escalate to", "It may then decide too, unless a rule names a team for the request."
    )
    escalate_after_seconds = forms.IntegerField(
        label="After this many seconds", help_text="900 is a quarter of an hour.", required=False
    )

    def prepare(self) -> None:
        team = self.subject
        self.initial = {
            "escalate_to": team.escalate_to,
            "escalate_after_seconds": team.escalate_after_seconds,
            "groups": team.groups,
        }
        if settings.HYDRA_OIDC_ISSUER or team.groups:
            self.fields["groups"] = Lines(
                "Single sign-on groups", "Their people join, or leave, when they next sign in."
            )

    def title(self) -> str:
        return f"The settings of {self.subject}"

    def button(self) -> str:
        return "Save the settings"

    def objection(self) -> str | None:
        halted = self.request.facts.halt and "The system is halted, so this must wait."
        return super().objection() or halted or None

    def perform(self, **fields: Any) -> Done:
        if fields["escalate_to"] is None:
            fields["escalate_after_seconds"] = None
        services.change_team(team=self.subject, **fields, actor=self.actor)
        return Done("The settings are saved.", to=self.home())


class ChangeOwner(ServiceForm[Agent]):
    about = Agent
    operation = CHANGE_OWNER

    team = team_field(
        "Team",
        "Only it then decides the agent's requests, and reads its details and diffs, old ones too. "
        "With no team, every supervisor decides and everyone reads.",
    )

    def prepare(self) -> None:
        self.initial["team"] = self.subject.team

    def button(self) -> str:
        return "Change its team"

    def perform(self, **fields: Any) -> Done:
        agent = services.set_owner(agent=self.subject, **fields, actor=self.actor)
        return Done(f"{f'The team {agent.team}' if agent.team else 'No team'} owns {agent}.")


@page
def teams(request: Request) -> HttpResponse:
    found = paged(request, Team.objects.select_related("escalate_to"))
    return render(request, "teams/list.html", {"teams": found, "add": AddTeam(request)})


@page
def team(request: Request, name: str) -> HttpResponse:
    team = get_object_or_404(Team, name=name)
    memberships = team.memberships.filter(person__is_active=True).select_related("person")
    context = {
        "team": team,
        "memberships": memberships,
        "can_decide": any(each.person.role in SUPERVISORS.roles for each in memberships),
        "agents": paged(request, team.agents.all(), size=20),
        "change_members": ChangeMembers(request, team),
        "change": ChangeTeam(request, team),
        "events": lately(events_about(team), 5),
    }
    return render(request, "teams/team.html", context)


def agent_panel(request: Request, agent: Agent) -> str:
    """A console with no teams has no card."""
    if not Team.objects.exists():
        return ""
    context = {"agent": agent, "change_owner": ChangeOwner(request, agent)}
    return render_to_string("teams/agent_panel.html", context, request)


def who_decides(request: Request, approval: Approval) -> str:
    """For the decision page."""
    if approval.status != Status.PENDING:
        return ""
    by_rule, due = rule_teams(approval), escalates_at(approval)
    context = {
        "by_rule": by_rule.items(),
        "teams": deciding_teams(approval),
        "escalates_at": due if due and timezone.now() < due < approval.expires_at else None,
        "shortage": shortage(approval),
    }
    return render_to_string("teams/who_decides.html", context, request)
