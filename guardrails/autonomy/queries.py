from collections.abc import Iterable
from datetime import datetime

from django.db.models import F, Q, QuerySet

from guardrails.accounts.models import Agent
from guardrails.autonomy import events
from guardrails.autonomy.models import ActionRule, Hold
from guardrails.ledger.models import Event
from guardrails.ledger.prepared import Prepared
from guardrails.ledger.queries import events_about, halt_after
from guardrails.rules.autonomy import PERMISSIONS, AutonomyLevel, Permissions, Verdict, decide


def effective_level(agent: Agent, holds: Iterable[Hold] | None = None) -> AutonomyLevel:
    """The lower of the agent's level and its holds. For a list, pass all holds in force."""
    if holds is None:
        holds = [hold for hold in _unreleased_holds(agent.pk) if hold.has_begun]
    caps = [hold.level for hold in holds if hold.agent_id in (None, agent.pk)]
    return AutonomyLevel(min([agent.level, *caps]))


def permissions(agent: Agent, rules: Iterable[ActionRule] | None = None) -> Permissions:
    """Each action that the agent may ask for, with its minimum. For a list, pass its rules."""
    own = {
        rule.action: None if rule.minimum is None else AutonomyLevel(rule.minimum)
        for rule in (_action_rules(agent.pk) if rules is None else rules)
    }
    return {**PERMISSIONS, **own}


def verdict(agent: Agent, action: str) -> Verdict:
    """What the agent's level says, whatever its rulebook does. See `judging.Question`."""
    return decide(action, effective_level(agent), permissions(agent))


def interruption(agent: Agent, *, level: int, since: int | datetime) -> str | None:
    """Why a permission, given at effective `level` by the event numbered `since`, has ended.

    It stays ended even if the system has resumed or the level has come back. A time will do for
    `since`, but then a clock that was set back can hide what happened.
    """
    if isinstance(since, datetime):
        since = Event.objects.filter(at__lt=since).values_list("seq", flat=True).last() or 0
    if halt := halt_after(since):
        return f"The system was halted ({halt.reason})."
    if was_lowered(agent, level=level, since=since):
        return f"{agent.name}'s level was lowered since."
    if hold := _hold_after(agent, level=level, since=since):
        return f"{agent.name}'s level was lowered since, by a hold ({hold.reason})."
    return None


def was_lowered(agent: Agent, *, level: int, since: int) -> bool:
    """Whether a person lowered the agent after event `since`, or a raise to `level` ran out."""
    if lapsed_downward_at(agent) and agent.level < level:
        return True
    if agent.overrides.filter(event_seq__gt=since, level__lt=F("previous")).exists():
        return True
    ended = events_about(agent).of(events.OverrideEnded).filter(seq__gt=since)
    return any(each.read(events.OverrideEnded).level < level for each in ended)


def lapsed_downward_at(agent: Agent) -> datetime | None:
    """When a temporary raise ran out, if no sweep has written that down yet."""
    raised = agent.temporary_level is not None and agent.temporary_level > agent.standing_level
    return agent.temporary_until if raised and not agent.level_until else None


def _hold_after(agent: Agent, *, level: int, since: int) -> Hold | None:
    """A hold below `level` did not bind at event `since`. Find one that has bound after it."""
    releases = Event.objects.of(events.HoldReleased).filter(seq__gt=since)
    released = {each.subject for each in releases}
    below = Hold.objects.on(agent).begun().filter(level__lt=level)
    return next((hold for hold in below if not hold.released_at or hold.label in released), None)


@Prepared
def _unreleased_holds(agent_id: int) -> QuerySet[Hold]:
    return Hold.objects.filter(Q(agent=agent_id) | Q(agent=None), released_at=None)


@Prepared
def _action_rules(agent_id: int) -> QuerySet[ActionRule]:
    return ActionRule.objects.filter(agent=agent_id)
