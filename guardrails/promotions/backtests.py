"""What other settings would have done with a model's past. Nothing here writes."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from guardrails.accounts.models import Actor
from guardrails.ledger.policies import apply_settings
from guardrails.promotions.history import History, Stretch, given_history, stored_history
from guardrails.promotions.models import Evaluation, GovernedModel, Reign
from guardrails.promotions.operations import BACKTEST
from guardrails.promotions.policy import ModelPolicy
from guardrails.promotions.verdicts import contest, doubts
from guardrails.refusals import InvalidError
from guardrails.rules.rollback import HysteresisRollbackTrigger, RollbackConfig

MOST_EVALUATIONS = 200
MOST_LISTED = 100  # rollbacks; the rest are only counted


class Fate(StrEnum):
    """What the settings alone make of an evaluation, leaving out level and quarantine."""

    PASSED = "passed"
    QUEUED = "queued"
    LOST = "lost"
    REFUSED = "refused"  # it has another number of windows, or no scores for a guard


@dataclass(frozen=True)
class Retrial:
    evaluation: Evaluation
    present: Fate
    proposed: Fate


@dataclass(frozen=True)
class Firing:
    reading: int  # from 1
    at: datetime | None
    value: float
    champion: str | None


@dataclass(frozen=True)
class Outcome:
    """What one set of settings would have done."""

    config: RollbackConfig
    degraded: int
    fired: list[int]  # places in the history
    firings: list[Firing]  # the newest of them
    fates: list[Fate]  # one for each of the backtest's evaluations

    @property
    def rollbacks(self) -> int:
        return len(self.fired)

    @property
    def evaluations(self) -> dict[str, int]:
        return {fate.value: self.fates.count(fate) for fate in Fate}

    def fired_in(self, stretch: Stretch) -> bool:
        return bisect_left(self.fired, stretch.start) < bisect_left(self.fired, stretch.stop)


@dataclass(frozen=True)
class Backtest:
    changes: dict[str, dict[str, Any]]
    history: History
    evaluations: list[Evaluation]
    present: Outcome
    proposed: Outcome

    @property
    def readings(self) -> int:
        return len(self.history.values)

    @property
    def retrials(self) -> list[Retrial]:
        return list(map(Retrial, self.evaluations, self.present.fates, self.proposed.fates))


def backtest(
    *,
    model: GovernedModel,
    policy: Mapping[str, Any],
    readings: Sequence[tuple[datetime | None, float]] | None = None,
    baseline: float | None = None,
    actor: Actor,
) -> Backtest:
    """Replay the model's past, or these `readings`, under its policy and as `policy` changes it."""
    require_backtester(actor)
    proposal = copy(model)
    changes = apply_settings(proposal, ModelPolicy, policy)
    if readings is not None:
        history = given_history(readings, model.reign.baseline if baseline is None else baseline)
        evaluations = []
    elif baseline is None:
        history = stored_history(model)
        evaluations = list(model.evaluations.select_related("against")[:MOST_EVALUATIONS])
    else:
        raise InvalidError(
            "A baseline goes only with a file. Stored readings keep their own champion's."
        )
    present = _outcome(model, history, evaluations)
    proposed = _outcome(proposal, history, evaluations) if changes else present
    return Backtest(changes, history, evaluations, present, proposed)


def require_backtester(actor: Actor) -> None:
    BACKTEST.require(actor)


def _outcome(policy: ModelPolicy, history: History, evaluations: list[Evaluation]) -> Outcome:
    config, degraded = policy.rollback_config(), 0
    fired: dict[int, Stretch] = {}
    for stretch in history.stretches:
        values = history.values[stretch.start : stretch.stop]
        verdicts = bytes(map(config.judge(stretch.baseline), values))
        degraded += verdicts.count(True)
        fired |= dict.fromkeys(_fired(config, stretch, verdicts), stretch)
    firings = [
        Firing(place + 1, at, history.values[place], fired[place].champion)
        for place, at in history.times_of(list(fired)[-MOST_LISTED:]).items()
    ]
    fates = [_fate(evaluation, policy) for evaluation in evaluations]
    return Outcome(config, degraded, list(fired), firings, fates)


def _fired(config: RollbackConfig, stretch: Stretch, verdicts: bytes) -> list[int]:
    """The live trigger, begun as this champion's was."""
    trigger = HysteresisRollbackTrigger(config)
    if stretch.reign and stretch.reign.cause == Reign.Cause.RESTORED:
        trigger.start_cooldown()
    places = enumerate(verdicts, stretch.start)
    return [place for place, verdict in places if trigger.step(degraded=verdict == 1)]


def _fate(evaluation: Evaluation, policy: ModelPolicy) -> Fate:
    try:
        result = contest(evaluation, policy)
    except InvalidError:
        return Fate.REFUSED
    if not result.passed:
        return Fate.LOST
    return Fate.QUEUED if doubts(evaluation, policy) else Fate.PASSED
