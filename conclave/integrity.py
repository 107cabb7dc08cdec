"""Putting checks and alerts on record. Each function is a step of the write that learnt of one."""

from datetime import datetime
from typing import Any

from conclave import events
from conclave.models import Alert, IntegrityCheck, Unjudged
from conclave.rules import FAILURE_RULES, AgendaTriggerType
from guardrails.accounts.models import Agent
from guardrails.autonomy.levels import set_level
from guardrails.ledger.models import Event
from guardrails.ledger.writing import Recorder
from guardrails.rules.autonomy import AutonomyLevel


def add_check(
    agent: Agent | None,
    record: Recorder,
    *,
    passed: bool,
    kind: str,
    description: str,
    occurred_at: datetime,
    source: Event | None = None,
) -> IntegrityCheck:
    said: dict[str, Any] = {
        "kind": kind,
        "description": description,
        "occurred_at": occurred_at,
        "source": source.subject if source else "",
        "source_seq": source.seq if source else None,
    }
    check = IntegrityCheck(agent=agent, passed=passed, **said)
    event = record(
        events.IntegrityPassed if passed else events.IntegrityFailed,
        check,
        agent=check.agent_name,
        **said,
    )
    check.event_seq, check.recorded_at, check.reported_by = event.seq, event.at, event.actor
    check.save(force_insert=True)
    if not passed:
        Unjudged.objects.bulk_create(
            Unjudged(agent=agent, trigger_type=trigger, failure=check) for trigger in FAILURE_RULES
        )
        if agent:
            _demote(agent, check, record.as_system())
    return check


def add_alert(
    agent: Agent | None,
    record: Recorder,
    *,
    kind: str,
    description: str,
    raised_at: datetime,
    lapses_at: datetime | None = None,
) -> Alert:
    said: dict[str, Any] = {"kind": kind, "description": description, "raised_at": raised_at}
    alert = Alert(agent=agent, lapses_at=lapses_at, **said)
    event = record(events.AlertRaised, alert, agent=alert.agent_name, **said, lapses_at=lapses_at)
    alert.event_seq, alert.raised_by = event.seq, event.actor
    alert.save(force_insert=True)
    return alert


def prolong_alert(alert: Alert, record: Recorder, *, until: datetime) -> None:
    alert.lapses_at = until
    alert.save()
    record(events.AlertProlonged, alert, agent=alert.agent_name, kind=alert.kind, lapses_at=until)


def end_alert(alert: Alert, record: Recorder, *, reason: str, resolved_at: datetime) -> None:
    alert.resolved_at, alert.resolved_by, alert.resolution = resolved_at, record.actor.label, reason
    alert.save()
    record(
        events.AlertResolved,
        alert,
        agent=alert.agent_name,
        kind=alert.kind,
        reason=reason,
        resolved_at=resolved_at,
    )
    # It may have lasted long enough while no worker was looking.
    Unjudged.objects.create(
        agent=alert.agent, trigger_type=AgendaTriggerType.ANTI_SUCCESS_SUSTAINED
    )


def _demote(agent: Agent, failure: IntegrityCheck, record: Recorder) -> None:
    """Drop one level, where the agent's policy asks for it. Nothing here ever raises one."""
    agent.refresh_from_db()
    if not agent.demote_on_failure or agent.ceased_at:
        return
    # Never to LOCKDOWN, which would also switch off the automatic rollback.
    level = AutonomyLevel(agent.level - (agent.level > AutonomyLevel.SUPERVISED))
    if level == agent.level == agent.standing_level:
        return
    # A temporary raise still ends on time. After a temporary lowering, nothing comes back.
    until = agent.level_until if level > agent.standing_level else None
    reason = f"Integrity failure '{failure.kind}' (event {failure.event_seq})."
    set_level(agent, level, record, reason=reason, until=until)
