"""Orders that come down from the Conclave. Each is a step of the write that decided it."""

from datetime import datetime

from guardrails.accounts.keys import revoke_all_keys
from guardrails.accounts.models import Agent
from guardrails.approvals.services import make_stale
from guardrails.autonomy import events
from guardrails.autonomy.models import Hold
from guardrails.ledger.labels import Labelled
from guardrails.ledger.writing import Recorder
from guardrails.rules.autonomy import AutonomyLevel


def place_hold(
    agent: Agent | None,
    level: AutonomyLevel,
    record: Recorder,
    *,
    reason: str,
    source: Labelled,
    starts_at: datetime | None = None,
) -> Hold:
    """Cap one agent's level or, with None, every agent's."""
    hold = Hold.objects.create(
        agent=agent,
        level=level,
        reason=reason,
        source=source.label,
        starts_at=starts_at or record.now,
        immediate=starts_at is None or starts_at <= record.now,
    )
    _record(events.HoldPlaced, hold, record)
    return hold


def release_hold(hold: Hold, record: Recorder) -> None:
    hold.released_at = record.now
    hold.save()
    _record(events.HoldReleased, hold, record)


def cease(agent: Agent | None, record: Recorder, *, reason: str, source: Labelled) -> Hold:
    """Stop one agent or, with None, all of them, for good. Their history stays readable."""
    hold = place_hold(agent, AutonomyLevel.LOCKDOWN, record, reason=reason, source=source)
    agents = Agent.objects.filter(ceased_at=None)
    for each in agents.filter(pk=agent.pk) if agent else agents:
        each.ceased_at = record.now
        each.save()
        revoke_all_keys(each, record)
        make_stale(each.approvals.waiting(), record, reason=f"{each.name} has been ceased.")
        record(events.AgentCeased, each, agent=each.name, reason=reason, source=source.label)
    return hold


def _record(kind: type[events.HoldEvent], hold: Hold, record: Recorder) -> None:
    record(
        kind,
        hold,
        agent=hold.agent.name if hold.agent else None,
        level=AutonomyLevel(hold.level),
        reason=hold.reason,
        source=hold.source,
        starts_at=hold.starts_at,
    )
