"""Alarms: raised once per episode, acknowledged by a person, cleared when the cause is gone."""

from collections.abc import Collection
from typing import Any

from guardrails.accounts.models import Actor
from guardrails.ledger.background import skipping_on_error
from guardrails.ledger.labels import SYSTEM, name_in
from guardrails.ledger.writing import Recorder, writing
from guardrails.promotions import events
from guardrails.promotions.models import Alarm, GovernedModel
from guardrails.promotions.operations import ACKNOWLEDGE_ALARM
from guardrails.promotions.queries import is_silent, open_alarms
from guardrails.refusals import ConflictError
from guardrails.rules.text import require_text

ROLLBACK_BLOCKED = "rollback_blocked"
STILL_DEGRADED = "still_degraded"
OFTEN_DEGRADED = "often_degraded"
NO_DATA = "no_data"
DEGRADATION = (ROLLBACK_BLOCKED, STILL_DEGRADED)


def raise_alarm(model: GovernedModel, kind: str, message: str, record: Recorder) -> None:
    """Raise an alarm, unless one of its kind is open on this model."""
    alarm, is_new = model.alarms.get_or_create(
        kind=kind, cleared_at=None, defaults={"message": message, "raised_at": record.now}
    )
    if is_new:
        record.as_system()(events.AlarmRaised, alarm, **_about(alarm))


def clear_alarms(model: GovernedModel, kinds: Collection[str], record: Recorder) -> None:
    for alarm in open_alarms(model.pk):
        if alarm.kind in kinds:
            alarm.cleared_at = record.now
            alarm.save()
            record.as_system()(events.AlarmCleared, alarm, **_about(alarm))


def acknowledge(*, alarm: Alarm, comment: str = "", actor: Actor) -> Alarm:
    """Take an alarm out of the inbox. It stays on its model until its cause is gone."""
    with ACKNOWLEDGE_ALARM.writing(actor, alarm) as record:
        comment = require_text(comment, "The comment", optional=True)
        alarm.refresh_from_db()
        if alarm.acknowledged_at:
            raise ConflictError(f"{name_in(alarm.acknowledged_by)} has acknowledged this already.")
        alarm.acknowledged_by, alarm.acknowledged_at = actor.label, record.now
        alarm.save()
        record(events.AlarmAcknowledged, alarm, **_about(alarm), comment=comment)
    return alarm


def notice_silence() -> None:
    alarmed = Alarm.objects.filter(kind=NO_DATA, cleared_at=None).values("model")
    watched = GovernedModel.objects.exclude(expected_interval_seconds=None).exclude(pk__in=alarmed)
    for model in filter(is_silent, watched):
        with skipping_on_error(f"the silence of {model.label}"), writing(SYSTEM) as record:
            model.refresh_from_db()
            if is_silent(model):
                message = (
                    f"No reading of {model.name} has come within the expected "
                    f"{model.expected_interval_seconds:,} seconds, so its health is unknown."
                )
                raise_alarm(model, NO_DATA, message, record)


def _about(alarm: Alarm) -> dict[str, Any]:
    return {
        "agent": alarm.agent.name,
        "model": alarm.model.name,
        "kind": alarm.kind,
        "message": alarm.message,
    }
