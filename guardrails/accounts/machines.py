"""Registering agents and monitors."""

from collections.abc import Mapping
from typing import Any

from guardrails.accounts import events
from guardrails.accounts.keys import grant_key
from guardrails.accounts.models import Actor, Agent, AgentPolicy, Monitor
from guardrails.accounts.names import require_free_name
from guardrails.accounts.operations import CHANGE_POLICY, REGISTER_AGENT, REGISTER_MONITOR
from guardrails.ledger.policies import apply_settings, settings_of
from guardrails.rules.autonomy import AutonomyLevel


def register_agent(
    *,
    name: str,
    level: AutonomyLevel = AutonomyLevel.SUPERVISED,
    policy: Mapping[str, Any] | None = None,
    actor: Actor,
) -> tuple[Agent, str]:
    """Return the new agent and its key."""
    with REGISTER_AGENT.writing(actor) as record:
        agent = Agent(name=require_free_name(Agent, name), standing_level=level)
        apply_settings(agent, AgentPolicy, policy or {})
        agent.save()
        settings = settings_of(agent, AgentPolicy)
        record(events.AgentRegistered, agent, agent=agent.name, level=level, policy=settings)
        return agent, grant_key(agent, record).secret


def change_agent_policy(*, agent: Agent, policy: Mapping[str, Any], actor: Actor) -> Agent:
    with CHANGE_POLICY.writing(actor, agent) as record:
        agent.refresh_from_db()
        if changes := apply_settings(agent, AgentPolicy, policy):
            agent.save()
            record(events.AgentPolicyChanged, agent, agent=agent.name, changes=changes)
    return agent


def register_monitor(*, name: str, actor: Actor) -> tuple[Monitor, str]:
    """Return the new monitor and its key."""
    with REGISTER_MONITOR.writing(actor) as record:
        monitor = Monitor.objects.create(name=require_free_name(Monitor, name))
        record(events.MonitorRegistered, monitor)
        return monitor, grant_key(monitor, record).secret
