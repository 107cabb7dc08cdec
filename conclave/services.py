"""Evaluating the three triggers, for one agent (or its name) or, with None, for the system."""

import uuid
from dataclasses import dataclass
from typing import Any

from django.utils import timezone

from conclave import events, queries, rules
from conclave.deriving import catch_up
from conclave.models import Alert, Placement, Unjudged
from conclave.operations import EVALUATE_TRIGGERS
from conclave.review import hold_once_overdue
from conclave.rules import AgendaTriggerType, CessationAgendaPlacementEventPayload
from guardrails.accounts.models import Actor, Agent
from guardrails.accounts.names import by_name
from guardrails.ledger.background import skipping_on_error
from guardrails.ledger.labels import SYSTEM
from guardrails.ledger.writing import Recorder, writing

BATCH = 100  # failures judged under one hold of the lock


@dataclass(frozen=True)
class TriggerResult:
    trigger_type: AgendaTriggerType
    triggered: bool = False
    placement_id: uuid.UUID | None = None
    was_idempotent: bool = False  # the placement was open already


def check_consecutive_failures(agent: Agent | str | None) -> TriggerResult:
    return _evaluate(_named(agent), AgendaTriggerType.CONSECUTIVE_FAILURES)


def check_rolling_window_failures(agent: Agent | str | None) -> TriggerResult:
    return _evaluate(_named(agent), AgendaTriggerType.ROLLING_WINDOW)


def check_anti_success_sustained(agent: Agent | str | None) -> TriggerResult:
    return _evaluate(_named(agent), AgendaTriggerType.ANTI_SUCCESS_SUSTAINED)


def evaluate_all_triggers(
    agent: Agent | str | None, *, actor: Actor = SYSTEM
) -> list[TriggerResult]:
    EVALUATE_TRIGGERS.require(actor, agent)
    return [
        check_consecutive_failures(agent),
        check_rolling_window_failures(agent),
        check_anti_success_sustained(agent),
    ]


def evaluate_due() -> None:
    """Evaluate each trigger that has news, or whose time has come. Otherwise take no lock."""
    catch_up()
    news = Unjudged.objects.order_by("trigger_type").values_list("agent", "trigger_type").distinct()
    for pk, trigger in list(news):
        with skipping_on_error(f"the trigger {trigger} of agent {pk}"):
            _evaluate(Agent.objects.filter(pk=pk).first(), AgendaTriggerType(trigger))
    placed = Placement.objects.open().filter(trigger_type=AgendaTriggerType.ANTI_SUCCESS_SUSTAINED)
    alerted = Alert.objects.filter(resolved_at=None).order_by().values_list("agent", flat=True)
    for pk in set(alerted.distinct()) - set(placed.values_list("agent", flat=True)):
        with skipping_on_error(f"the alerts of agent {pk}"):
            agent = Agent.objects.filter(pk=pk).first()
            if not queries.is_ceased(agent) and queries.sustained_period(agent, timezone.now()):
                check_anti_success_sustained(agent)


def _named(agent: Agent | str | None) -> Agent | None:
    return by_name(agent, Agent) if isinstance(agent, str) else agent


def _evaluate(agent: Agent | None, trigger: AgendaTriggerType) -> TriggerResult:
    catch_up()
    unjudged = Unjudged.objects.filter(agent=agent, trigger_type=trigger)
    while True:
        with writing(SYSTEM) as record:
            standing = Placement.objects.open().filter(agent=agent, trigger_type=trigger).first()
            if standing or queries.is_ceased(agent):
                unjudged.delete()
                return _result(trigger, standing, was_idempotent=bool(standing))
            batch = list(unjudged.select_related("failure__agent")[:BATCH])
            placed = _judge(agent, trigger, batch, record)
            if placed or len(batch) < BATCH:
                unjudged.delete()
                return _result(trigger, placed, was_idempotent=False)
            unjudged.filter(pk__lte=batch[-1].pk).delete()


def _result(
    trigger: AgendaTriggerType, item: Placement | None, *, was_idempotent: bool
) -> TriggerResult:
    return TriggerResult(trigger, bool(item), item.id if item else None, was_idempotent)


def _judge(
    agent: Agent | None, trigger: AgendaTriggerType, batch: list[Unjudged], record: Recorder
) -> Placement | None:
    if rule := rules.FAILURE_RULES.get(trigger):
        for failure in (each.failure for each in batch if each.failure):
            if window := queries.window_completed_by(failure, rule):
                return _place(
                    agent,
                    record,
                    evidence_after=failure.event_seq,
                    trigger_type=trigger,
                    agenda_placement_reason=rule.reason,
                    failure_count=rule.count,
                    window_days=rule.window.days,
                    consecutive=rule.consecutive,
                    failure_event_ids=tuple(each.id for each in window),
                )
    elif period := queries.sustained_period(agent, record.now):
        return _place(
            agent,
            record,
            evidence_after=record.head.seq,
            trigger_type=trigger,
            agenda_placement_reason=rules.SUSTAINED_REASON,
            sustained_days=rules.SUSTAINED.days,
            first_alert_date=period.start,
            alert_history=tuple(period.alerts),
        )
    return None


def _place(
    agent: Agent | None, record: Recorder, *, evidence_after: int, **details: Any
) -> Placement:
    item = Placement(
        agent=agent,
        trigger_type=details["trigger_type"],
        placed_at=record.now,
        evidence_after=evidence_after,
        due_at=record.now + rules.REVIEW_PERIOD,
    )
    item.payload = CessationAgendaPlacementEventPayload(
        placement_id=item.id, agent=item.agent_name, trigger_timestamp=record.now, **details
    ).to_dict()
    item.event_seq = record(events.ItemPlaced, item, **item.payload).seq
    item.save(force_insert=True)
    hold_once_overdue(item, record)
    return item
