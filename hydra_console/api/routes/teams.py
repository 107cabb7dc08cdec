from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers

from guardrails.accounts import teams
from guardrails.accounts.models import Agent, Person, Team
from guardrails.accounts.operations import ADD_TEAM, CHANGE_OWNER, CHANGE_TEAM
from guardrails.accounts.roles import PEOPLE
from guardrails.refusals import InvalidError
from hydra_console.api.endpoints import Route, endpoint, find
from hydra_console.api.fields import ByName, Input, Integer, Output, Text, Time
from hydra_console.api.paging import Paging
from hydra_console.api.routes.agents import AgentOut


class TeamOut(Output):
    name = Text()
    members = serializers.ListField(child=ByName(Person))
    groups = serializers.ListField(child=Text())
    agents = serializers.ListField(child=ByName(Agent), source="agents.all")
    escalate_to = ByName(Team, allow_null=True)
    escalate_after_seconds = Integer(allow_null=True)
    created_at = Time()


class TeamChange(Input):
    name = Text(required=False, help_text="It cannot be changed.")
    members = serializers.ListField(
        child=ByName(Person), required=False, max_length=1000, help_text="Anyone else leaves."
    )
    groups = serializers.ListField(
        child=Text(), required=False, help_text="Single sign-on groups whose people join."
    )
    escalate_to = ByName(Team, required=False, allow_null=True)
    escalate_after_seconds = Integer(required=False, allow_null=True)


class TeamIn(TeamChange):
    name = Text()


class OwnerIn(Input):
    team = ByName(Team, allow_null=True)


class Teams(Route):
    @endpoint(query=Paging, answer=TeamOut)
    def get(self) -> QuerySet[Team]:
        """List teams."""
        return PEOPLE.narrow(self.actor, Team.objects.select_related("escalate_to"))

    @endpoint(performs=ADD_TEAM, body=TeamIn, answer=TeamOut, status=201)
    def post(self, **fields: Any) -> Team:
        """Add a team."""
        return teams.add_team(**fields, actor=self.actor)


class OneTeam(Route):
    @endpoint(answer=TeamOut)
    def get(self, team: str) -> Team:
        """Read a team."""
        PEOPLE.require(self.actor, "read a team")
        return find(Team, name=team)

    @endpoint(performs=CHANGE_TEAM, body=TeamChange, answer=TeamOut)
    def post(self, team: str, **fields: Any) -> Team:
        """Change the fields given, and keep the rest. Under a halt, people can only leave."""
        found = find(Team, name=team)
        if fields.pop("name", team) != team:
            raise InvalidError("A team's name cannot be changed, since the ledger quotes it.")
        return teams.change_team(team=found, **fields, actor=self.actor)


class AgentTeam(Route):
    @endpoint(performs=CHANGE_OWNER, body=OwnerIn, answer=AgentOut)
    def post(self, name: str, team: Team | None) -> Agent:
        """Give an agent to a team, or with null, to none."""
        return teams.set_owner(agent=find(Agent, name=name), team=team, actor=self.actor)
