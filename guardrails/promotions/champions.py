"""Changing the champion: forward by promotion, or back down the stack."""

from typing import Any

from django.db.models import Max

from guardrails.accounts.models import Actor, Agent
from guardrails.approvals.models import Approval
from guardrails.approvals.queries import approvers
from guardrails.approvals.services import make_stale
from guardrails.autonomy.judging import Question
from guardrails.autonomy.queries import effective_level
from guardrails.ledger.writing import Recorder
from guardrails.promotions import events
from guardrails.promotions.alarms import DEGRADATION, OFTEN_DEGRADED, clear_alarms
from guardrails.promotions.models import Evaluation, GovernedModel, Reading, Reign
from guardrails.promotions.operations import ROLL_BACK
from guardrails.promotions.queries import fallback
from guardrails.refusals import ConflictError
from guardrails.rules.autonomy import AutonomyLevel, PermissionDeniedError
from guardrails.rules.numbers import mean
from guardrails.rules.plain_words import named
from guardrails.rules.rollback import HysteresisRollbackTrigger
from guardrails.rules.text import require_text

MOST_QUOTED = 100  # readings in a rollback's event


def promote(evaluation: Evaluation, record: Recorder) -> None:
    model, approval = evaluation.model, evaluation.approval
    model.trigger = HysteresisRollbackTrigger()
    reign = Reign(
        cause=Reign.Cause.PROMOTED,
        version=evaluation.candidate,
        digest=evaluation.digest,
        baseline=mean(evaluation.candidate_scores),
        evaluation=evaluation,
        fallback=model.reign,
    )
    crown(
        model,
        reign,
        record,
        events.ModelPromoted,
        previous=model.reign.version,
        evaluation=evaluation.id,
        approval=evaluation.approval_id,
        approvers=approvers(approval) if approval else [],
    )


def roll_back(
    *, model: GovernedModel, reason: str, champion: str | None = None, actor: Actor
) -> GovernedModel:
    """Roll back by hand. Naming the `champion` keeps two people from going back two steps."""
    with ROLL_BACK.writing(actor, model) as record:
        model.refresh_from_db()
        if isinstance(actor, Agent):
            _permit_rollback(model, record)
        reason = require_text(reason, "A reason")
        if champion is not None:
            require_champion(model, champion)
        if obstacle := rollback_obstacle(model):
            raise ConflictError(obstacle, code="nothing_to_restore")
        restore(model, record, reason=reason, automatic=False)
    return model


def _permit_rollback(model: GovernedModel, record: Recorder) -> None:
    """A rollback is never queued: where a person is needed, that person rolls back."""
    details = {"model": model.name, "champion": model.reign.version}
    question = Question(model.agent, "rollback", details)
    if not (judgement := question.judge()).allowed:
        raise PermissionDeniedError(judgement.reason)
    question.go_ahead(record)


def rollback_obstacle(model: GovernedModel, *, automatic: bool = False) -> str | None:
    if automatic and effective_level(model.agent) is AutonomyLevel.LOCKDOWN:
        return f"{model.agent.name} is at LOCKDOWN, where only a person can roll back."
    if fallback(model) is None:
        return f"{model.name} has no earlier champion to go back to."
    return None


def restore(model: GovernedModel, record: Recorder, *, reason: str, automatic: bool) -> None:
    """Bring back the previous champion with its own baseline, and quarantine this one."""
    bad, good = model.reign, fallback(model)
    assert good is not None
    bad.rolled_back = True
    trigger = model.trigger
    trigger.start_cooldown()
    model.trigger = trigger
    reign = Reign(
        cause=Reign.Cause.RESTORED,
        version=good.version,
        digest=good.digest,
        baseline=good.baseline,
        evaluation_id=good.evaluation_id,
        fallback_id=good.fallback_id,
    )
    crown(
        model,
        reign,
        record,
        events.ModelRolledBack,
        previous=bad.version,
        previous_baseline=bad.baseline,
        evaluation=bad.evaluation_id,
        reason=reason,
        automatic=automatic,
        degraded=model.degraded_streak > 0,
        readings=degraded_readings(model),
    )


def degraded_readings(model: GovernedModel) -> list[dict[str, Any]]:
    """The present run of degraded readings, oldest first, as an event quotes them."""
    counted = model.readings.filter(counted=True)
    if model.newest_reading_at:  # later ones are from before the clock was set back
        counted = counted.filter(at__lte=model.newest_reading_at)
    newest = counted.order_by("-at", "-id")
    quoted = newest.values("value", "at", "reported_by")[: min(model.degraded_streak, MOST_QUOTED)]
    return [dict(reading) for reading in quoted][::-1]


def require_champion(model: GovernedModel, version: str) -> None:
    if version != model.reign.version:
        raise ConflictError(
            f"The champion of {model.name} is {model.reign}, not {named(version)}.",
            code="champion_changed",
        )


def crown(
    model: GovernedModel,
    reign: Reign,
    record: Recorder,
    kind: type[events.ChampionChanged],
    **data: Any,
) -> None:
    """Begin `reign` with an event of `kind`, and end all that belonged to the reign before."""
    if ending := model.current_reign:
        ending.ended_at = record.now
        ending.save()
    event = record(
        kind,
        model,
        agent=model.agent.name,
        champion=reign.version,
        digest=reign.digest,
        baseline=reign.baseline,
        **data,
    )
    reign.model, reign.event_seq, reign.began_at = model, event.seq, record.now
    reign.after_reading = Reading.objects.aggregate(last=Max("id", default=0))["last"]
    reign.save()
    model.current_reign = reign
    model.degraded_streak = model.healthy_streak = model.independent_streak = 0
    model.recent_readings = ""
    model.save()
    clear_alarms(model, [*DEGRADATION, OFTEN_DEGRADED], record)
    waiting = Approval.objects.waiting().filter(evaluation__model=model)
    make_stale(waiting, record, reason=f"The champion changed to {reign}.")
