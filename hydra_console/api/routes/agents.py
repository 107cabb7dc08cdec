from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from guardrails.accounts import machines
from guardrails.accounts.models import Agent, AgentPolicy, Team
from guardrails.accounts.operations import CHANGE_POLICY, REGISTER_AGENT
from guardrails.accounts.roles import EVERYONE
from guardrails.autonomy import levels
from guardrails.autonomy.compiled import TO_RULEBOOK, rulebook_of, rules_decide
from guardrails.autonomy.models import Hold, Override
from guardrails.autonomy.operations import CHANGE_ACTIONS, LOWER_LEVEL
from guardrails.autonomy.queries import effective_level, permissions
from guardrails.rules.autonomy import AutonomyLevel, get_allowed_actions
from hydra_console.api.endpoints import Route, endpoint, find
from hydra_console.api.fields import ByName, Input, Level, Output, Text, Time, Who, policy_shape
from hydra_console.api.paging import Paging

Policy = policy_shape(AgentPolicy)


class HoldOut(Output):
    level = Level()
    reason = Text()
    starts_at = Time()


class AgentOut(Output):
    name = Text()
    level = Level()
    level_until = Time(allow_null=True)
    effective_level = serializers.SerializerMethodField()
    allowed_actions = serializers.SerializerMethodField(
        help_text="Those that its level allows, and on which no rule of its rulebook decides."
    )
    actions = serializers.SerializerMethodField(help_text="Each known action's minimum level.")
    holds = serializers.SerializerMethodField()
    rulebook = serializers.SerializerMethodField(help_text="The rulebook that it follows.")
    team = ByName(Team, allow_null=True, help_text="The team that owns it.")
    warnings = serializers.SerializerMethodField()
    policy = Policy(source="*")
    created_at = Time()
    ceased_at = Time(allow_null=True)

    def get_effective_level(self, agent: Agent) -> str:
        return effective_level(agent, self._holds()).name

    def get_allowed_actions(self, agent: Agent) -> list[str]:
        by_level = get_allowed_actions(
            effective_level(agent, self._holds()), permissions(agent, agent.action_rules.all())
        )
        return [action for action in by_level if not rules_decide(agent, action)]

    def get_rulebook(self, agent: Agent) -> str | None:
        rulebook = rulebook_of(agent)
        return rulebook.name if rulebook else None

    def get_warnings(self, agent: Agent) -> list[str]:
        own = (rule.action for rule in agent.action_rules.all())
        return list(filter(None, map(levels.wildcard_warning, own)))

    def get_actions(self, agent: Agent) -> dict[str, str]:
        return {
            name: levels.minimum_name(each)
            for name, each in permissions(agent, agent.action_rules.all()).items()
        }

    @extend_schema_field(HoldOut(many=True))
    def get_holds(self, agent: Agent) -> Any:
        own = [hold for hold in self._holds() if hold.agent_id in (None, agent.pk)]
        return HoldOut(own, many=True).data

    def _holds(self) -> list[Hold]:
        """Read once for a whole page of agents."""
        if not hasattr(self, "_all_holds"):
            self._all_holds = list(Hold.objects.in_force())
        return self._all_holds


class NewAgentOut(AgentOut):
    key = Text(required=False, help_text="Shown only this once.")


class AgentIn(Input):
    name = Text()
    level = Level(required=False)
    policy = Policy(required=False)


class OverrideIn(Input):
    level = Level()
    reason = Text()
    until = Time(required=False)


class OverrideOut(Output):
    previous = Level()
    level = Level()
    until = Time(allow_null=True)
    reason = Text()
    by = Who(source="actor")
    at = Time()
    event = serializers.IntegerField(source="event_seq")


@extend_schema_field({"enum": [*(level.name for level in AutonomyLevel), levels.ALWAYS_ASK]})
class Minimum(Level):
    expected = f"{Level.expected}, {levels.ALWAYS_ASK}"

    def to_internal_value(self, data: Any) -> AutonomyLevel | None:
        return None if str(data).upper() == levels.ALWAYS_ASK else super().to_internal_value(data)


class ActionName(Input):
    action = Text()


class ActionRuleIn(ActionName):
    minimum = Minimum()


class Agents(Route):
    @endpoint(query=Paging, answer=AgentOut)
    def get(self) -> QuerySet[Agent]:
        """List agents."""
        agents = Agent.objects.select_related(TO_RULEBOOK, "team").prefetch_related("action_rules")
        return EVERYONE.narrow(self.actor, agents, through="pk")

    @endpoint(performs=REGISTER_AGENT, body=AgentIn, answer=NewAgentOut, status=201)
    def post(self, **fields: Any) -> Agent:
        """Register an agent, and get its key."""
        agent, key = machines.register_agent(**fields, actor=self.actor)
        vars(agent).update(key=key)
        return agent


class OneAgent(Route):
    @endpoint(answer=AgentOut)
    def get(self, name: str) -> Agent:
        """Read an agent's level, and what it allows."""
        agent = find(Agent, name=name)
        EVERYONE.require(self.actor, "read an agent", agent=agent)
        return agent


class AgentLevel(Route):
    @endpoint(performs=LOWER_LEVEL, body=OverrideIn, answer=AgentOut)
    def post(self, name: str, **fields: Any) -> Agent:
        """Override an agent's level. Only an admin can raise one."""
        return levels.override_level(agent=find(Agent, name=name), **fields, actor=self.actor)


class AgentOverrides(Route):
    @endpoint(query=Paging, answer=OverrideOut)
    def get(self, name: str) -> QuerySet[Override]:
        """List an agent's overrides, newest first."""
        agent = find(Agent, name=name)
        EVERYONE.require(self.actor, "read overrides", agent=agent)
        return agent.overrides.all()


class AgentSettings(Route):
    @endpoint(performs=CHANGE_POLICY, body=Policy, answer=AgentOut)
    def post(self, name: str, **policy: Any) -> Agent:
        """Change the settings given, and keep the rest."""
        agent = find(Agent, name=name)
        return machines.change_agent_policy(agent=agent, policy=policy, actor=self.actor)


class AgentActions(Route):
    @endpoint(performs=CHANGE_ACTIONS, body=ActionRuleIn, answer=AgentOut)
    def post(self, name: str, **fields: Any) -> Agent:
        """Give an agent an action of its own, or raise the minimum of a standard one."""
        return levels.set_action_minimum(agent=find(Agent, name=name), **fields, actor=self.actor)


class AgentActionRemoval(Route):
    @endpoint(performs=CHANGE_ACTIONS, body=ActionName, answer=AgentOut)
    def post(self, name: str, action: str) -> Agent:
        """Take an agent's own action away, or put a standard one back to its usual minimum."""
        return levels.remove_action(agent=find(Agent, name=name), action=action, actor=self.actor)
