"""Live fitness: each reading is kept, and those that count feed the rollback trigger."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import QuerySet

from guardrails.accounts.models import Actor, Agent
from guardrails.ledger.prepared import Prepared, insert, update
from guardrails.ledger.writing import Recorder
from guardrails.promotions import alarms, events
from guardrails.promotions.champions import degraded_readings, restore, rollback_obstacle
from guardrails.promotions.models import GovernedModel, Reading
from guardrails.promotions.operations import REPORT_READINGS
from guardrails.promotions.queries import open_alarms, reporters
from guardrails.refusals import ConflictError, InvalidError, LimitError
from guardrails.rules.numbers import figure, require_number
from guardrails.rules.plain_words import named
from guardrails.rules.text import require_line

LARGEST_BATCH = 10_000
CLOCK_SKEW = timedelta(minutes=1)
RECENT = 20  # readings, of which half being degraded raises an alarm, and a quarter clears it
LONG_AGO = datetime.min.replace(tzinfo=UTC)


class Report(NamedTuple):
    """A reading as its reporter sent it."""

    value: float
    id: str = ""
    at: datetime | None = None
    version: str = ""


@dataclass(frozen=True)
class Tally:
    champion: str
    rolled_back: bool
    counted: int
    ignored: int  # kept, but not for the trigger
    repeated: int  # known by their id, and not kept again


def report_readings(*, model: GovernedModel, reports: Sequence[Report], actor: Actor) -> Tally:
    """Take a batch in the order given: all of it or, if any reading is bad, none."""
    with REPORT_READINGS.writing(actor, model) as record:
        _refresh(model)
        reporters(model).require(actor, f"report readings of {model.name}", agent=model.agent)
        _require_valid(reports, record.now)
        watch = _Watch(model, record.as_system(), reporter=actor)
        readings = [watch.take(report) for report in _unseen(model, reports)]
        insert(Reading, readings)
        rolled_back = watch.finish()
    counted = sum(reading.counted for reading in readings)
    return Tally(
        champion=model.reign.version,
        rolled_back=rolled_back,
        counted=counted,
        ignored=len(readings) - counted,
        repeated=len(reports) - len(readings),
    )


def require_batch_size(size: int) -> None:
    if size > LARGEST_BATCH:
        raise LimitError(f"A batch may hold {LARGEST_BATCH:,} readings at most, not {size:,}.")
    if size == 0:
        raise InvalidError("The batch holds no reading.")


def _refresh(model: GovernedModel) -> None:
    """As `model.refresh_from_db()`, but one prepared query reads its agent and champion too.

    The caller's instance is changed in place, so that it shows a rollback that the batch causes.
    """
    [stored] = _stored_model(model.pk)
    vars(model).update(vars(stored))


@Prepared
def _stored_model(pk: int) -> QuerySet[GovernedModel]:
    return GovernedModel.objects.select_related("agent", "current_reign").filter(pk=pk).order_by()


def _require_valid(reports: Sequence[Report], now: datetime) -> None:
    require_batch_size(len(reports))
    latest = now + CLOCK_SKEW
    for number, report in enumerate(reports, 1):
        require_number(report.value, f"Reading {number}")
        if report.id:
            require_line(report.id, f"The id of reading {number}")
        if report.version:
            require_line(report.version, f"The version of reading {number}")
        if report.at and report.at > latest:
            raise InvalidError(f"Reading {number} is dated in the future: {report.at.isoformat()}.")


def _unseen(model: GovernedModel, reports: Sequence[Report]) -> Sequence[Report]:
    ids = [report.id for report in reports if report.id]
    if not ids:
        return reports
    stored = model.readings.exclude(external_id="").filter(external_id__in=ids)
    seen, unseen = dict(stored.values_list("external_id", "value")), []
    for report in reports:
        if report.id not in seen:
            if report.id:
                seen[report.id] = report.value
            unseen.append(report)
        elif seen[report.id] != report.value:
            raise ConflictError(
                f"Reading '{report.id}' was reported as {seen[report.id]}, not {report.value}.",
                code="reading_conflict",
            )
    return unseen


class _Judged(NamedTuple):
    """A `Reading`'s columns. A model instance would cost more than all else in a batch."""

    model_id: int
    value: float
    at: datetime
    version: str
    external_id: str
    reported_by: str
    counted: bool
    degraded: bool


class _Watch:
    """One batch passing through a model's trigger."""

    def __init__(self, model: GovernedModel, record: Recorder, *, reporter: Actor) -> None:
        self.model, self.record = model, record
        self.reporter, self.independent = reporter.label, not isinstance(reporter, Agent)
        self.reign, self.trigger = model.reign, model.trigger
        self.is_degraded = self.trigger.config.judge(self.reign.baseline)
        if (model.newest_reading_at or LONG_AGO) > record.now + CLOCK_SKEW:
            model.newest_reading_at = None  # it is in the future, so the clock was set back
        self.champion = f"{named(self.reign.version, first=True)} of {model.name}"
        self.any_counted = self.fired = self.alarmed = False

    def take(self, report: Report) -> _Judged:
        model, champion = self.model, self.reign.version
        value, external_id, at, version = report
        newest = model.newest_reading_at or LONG_AGO
        if not version and (at is None or at >= self._reigning_since):
            version = champion
        at = at or max(self.record.now, newest)
        counted = not self.fired and version == champion and at >= newest
        degraded = counted and self.is_degraded(value)
        if counted:
            model.newest_reading_at, self.any_counted = at, True
            self._count(degraded)
        return _Judged(model.id, value, at, version, external_id, self.reporter, counted, degraded)

    def finish(self) -> bool:
        """Store the trigger and act on it. Return whether the champion was rolled back."""
        model = self.model
        if not self.any_counted:
            return False
        model.trigger, model.listening_since = self.trigger, self.record.now
        update(model)
        degraded = model.recent_readings.count("1")
        ended = [alarms.OFTEN_DEGRADED] if degraded <= RECENT // 4 else []
        alarms.clear_alarms(model, [alarms.NO_DATA, *ended], self.record)
        if self.fired:
            return self._roll_back()
        if len(model.recent_readings) == RECENT and degraded >= RECENT // 2:
            self._often_degraded(degraded)
        return False

    def _often_degraded(self, degraded: int) -> None:
        model = self.model
        if "1" * model.sustained_periods in model.recent_readings:
            return  # so long a run has raised an alarm of its own
        message = (
            f"{self.champion} was degraded in {degraded} of its last {RECENT} readings, but never "
            f"in {model.sustained_periods} in a row. Nothing will happen by itself."
        )
        alarms.raise_alarm(model, alarms.OFTEN_DEGRADED, message, self.record)

    @cached_property
    def _reigning_since(self) -> datetime:
        """A reading that names no version is about the champion only if it is dated since this."""
        if self.model.reigns.count() == 1:
            return LONG_AGO  # there has been no other champion that it could be about
        if self.reign.began_at > self.record.now:  # the clock was set back
            return self.record.now - CLOCK_SKEW
        return self.reign.began_at

    def _count(self, degraded: bool) -> None:
        model, trigger = self.model, self.trigger
        was_armed = trigger.is_armed
        model.recent_readings = model.recent_readings[1 - RECENT :] + "01"[degraded]
        self.fired = trigger.step(degraded=degraded)
        rearmed = trigger.is_armed and not was_armed
        if rearmed:
            self._record(events.TriggerArmed)
        if degraded:
            self._degraded(watched=was_armed)
        else:
            self._healthy()
        # Equality, so that a long healthy run costs no query for each reading.
        if model.healthy_streak == model.recovery_periods or rearmed:
            alarms.clear_alarms(model, alarms.DEGRADATION, self.record)
            self.alarmed = False

    def _degraded(self, *, watched: bool) -> None:
        model = self.model
        model.degraded_streak += 1
        model.healthy_streak = model.independent_streak = 0
        if watched or self.alarmed or model.degraded_streak < model.sustained_periods:
            return
        self.alarmed = True
        if not any(alarm.kind in alarms.DEGRADATION for alarm in open_alarms(model.pk)):
            message = (
                f"{self.champion} has been degraded for {model.degraded_streak} "
                "readings while the rollback trigger is disarmed. Nothing will happen by itself."
            )
            alarms.raise_alarm(model, alarms.STILL_DEGRADED, message, self.record)

    def _healthy(self) -> None:
        model = self.model
        model.degraded_streak = 0
        model.healthy_streak += 1
        model.independent_streak += self.independent
        if model.independent_streak < model.recovery_periods:
            return
        evaluation = self.reign.evaluation
        if evaluation and not evaluation.held_at:
            evaluation.held_at = self.record.now
            evaluation.save()
            self._record(events.ChampionHeld, evaluation=evaluation.id)

    def _roll_back(self) -> bool:
        model = self.model
        limit = self.trigger.config.limit(self.reign.baseline)
        reason = f"{model.sustained_periods} readings in a row were worse than {figure(limit)}."
        if obstacle := rollback_obstacle(model, automatic=True):
            self._record(events.TriggerBlocked, reason=obstacle, readings=degraded_readings(model))
            message = f"{self.champion} should be rolled back: {reason} But {obstacle}"
            alarms.raise_alarm(model, alarms.ROLLBACK_BLOCKED, message, self.record)
            return False
        restore(model, self.record, reason=reason, automatic=True)
        return True

    def _record(self, kind: type[events.ChampionWatched], **data: Any) -> None:
        model = self.model
        self.record(kind, model, agent=model.agent.name, champion=self.reign.version, **data)
