"""Setting an agent's level, and the level that each of its actions needs."""

from dataclasses import replace
from datetime import datetime
from typing import Any

from django.utils import timezone

from guardrails.accounts.models import Actor, Agent
from guardrails.autonomy import events
from guardrails.autonomy.operations import CHANGE_ACTIONS, LOWER_LEVEL, RAISE_LEVEL
from guardrails.autonomy.queries import lapsed_downward_at, permissions
from guardrails.ledger.background import skipping_on_error
from guardrails.ledger.labels import SYSTEM
from guardrails.ledger.writing import Recorder, writing
from guardrails.refusals import ConflictError, InvalidError
from guardrails.rules.autonomy import PERMISSIONS, AutonomyLevel, Permissions
from guardrails.rules.text import require_line, require_text

ALWAYS_ASK = "ALWAYS_ASK"


def override_level(
    *, agent: Agent, level: AutonomyLevel, reason: str, until: datetime | None = None, actor: Actor
) -> Agent:
    """Set an agent's level by hand. A hold still caps it."""
    with writing(actor, during_halt=True) as record:
        # Read under the lock: the level may have changed since the page was drawn.
        agent.refresh_from_db()
        raising = _raising(agent, level, until)
        (replace(RAISE_LEVEL, doing=raising) if raising else LOWER_LEVEL).require(actor, agent)
        if until and until <= record.now:
            raise InvalidError("The end time has passed already.")
        set_level(agent, level, record, reason=require_text(reason, "A reason"), until=until)
    return agent


def set_level(
    agent: Agent,
    level: AutonomyLevel,
    record: Recorder,
    *,
    reason: str,
    until: datetime | None = None,
) -> None:
    _end_if_lapsed(agent, record)
    previous = agent.level
    if level < previous:
        agent.lowered_at = record.now
    agent.temporary_level, agent.temporary_until = (level, until) if until else (None, None)
    if not until:
        agent.standing_level = level
    agent.save()
    change: dict[str, Any] = {
        "previous": previous,
        "level": level,
        "until": until,
        "reason": reason,
    }
    event = record(events.LevelOverridden, agent, agent=agent.name, **change)
    agent.overrides.create(**change, actor=event.actor, at=event.at, event_seq=event.seq)


def end_lapsed_overrides() -> None:
    """Record the end of each temporary override whose time has run out."""
    for agent in Agent.objects.filter(temporary_until__lte=timezone.now()):
        with skipping_on_error(f"ending the override of {agent.label}"), writing(SYSTEM) as record:
            agent.refresh_from_db()
            _end_if_lapsed(agent, record)


def set_action_minimum(
    *, agent: Agent, action: str, minimum: AutonomyLevel | None, actor: Actor
) -> Agent:
    """Give an agent an action, or tighten a standard one. A minimum of None always asks."""
    with CHANGE_ACTIONS.writing(actor, agent) as record:
        action = require_line(action, "The action")
        floor = PERMISSIONS.get(action, AutonomyLevel.SUPERVISED)
        if minimum is not None and minimum < floor:
            raise InvalidError(f"The minimum of '{action}' cannot be lower than {floor.name}.")
        before = permissions(agent)
        agent.action_rules.update_or_create(action=action, defaults={"minimum": minimum})
        _record_rule(agent, action, before, record)
    return agent


def remove_action(*, agent: Agent, action: str, actor: Actor) -> Agent:
    """Take an agent's own action away, or put a standard one back to its usual minimum."""
    with CHANGE_ACTIONS.writing(actor, agent) as record:
        before = permissions(agent)
        removed, _ = agent.action_rules.filter(action=action).delete()
        if not removed:
            raise ConflictError(f"{agent.name} has no rule of its own for '{action}'.")
        _record_rule(agent, action, before, record)
    return agent


def wildcard_warning(action: str) -> str | None:
    if "*" not in action:
        return None
    return (
        f"The * in '{action}' is no wildcard here: only an action with exactly that name matches. "
        "To match many names, use a rulebook."
    )


def minimum_name(minimum: AutonomyLevel | None) -> str:
    return ALWAYS_ASK if minimum is None else minimum.name


def _raising(agent: Agent, level: AutonomyLevel, until: datetime | None) -> str | None:
    """How this override would give the agent more than it has, now or later."""
    standing = AutonomyLevel(agent.standing_level)
    if level > agent.level:
        return RAISE_LEVEL.doing
    if until and standing > agent.level:
        return f"set an end time after which {standing.name} returns"
    if level > standing and agent.level_until and (not until or until > agent.level_until):
        return f"keep a level above {standing.name} past the present override's end"
    return None


def _end_if_lapsed(agent: Agent, record: Recorder) -> None:
    if agent.temporary_level is None or agent.level_until:
        return
    record.as_system()(
        events.OverrideEnded,
        agent,
        agent=agent.name,
        previous=AutonomyLevel(agent.temporary_level),
        level=agent.level,
        ended_at=agent.temporary_until,
    )
    agent.lowered_at = lapsed_downward_at(agent) or agent.lowered_at
    agent.temporary_level = agent.temporary_until = None
    agent.save()


def _record_rule(agent: Agent, action: str, before: Permissions, record: Recorder) -> None:
    old, new = (
        minimum_name(known[action]) if action in known else None
        for known in (before, permissions(agent))
    )
    record(events.ActionMinimumChanged, agent, agent=agent.name, action=action, old=old, new=new)
