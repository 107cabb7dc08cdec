"""A guard is a metric, perhaps on one slice, that a candidate may not worsen by much."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from enum import StrEnum
from typing import Any

from guardrails.refusals import InvalidError, LimitError
from guardrails.rules.comparison import ALL, Comparison
from guardrails.rules.numbers import Direction, exact, figure, require_margin
from guardrails.rules.paired import Difference
from guardrails.rules.text import require_line

MOST_GUARDS = 20
LEAST_GROUPS = 20  # with fewer, a guard can break but never hold
CHANCE = 0.05  # that any of the slices is called worse when none is


class Outcome(StrEnum):
    HELD = "held"
    UNSURE = "unsure"
    BROKEN = "broken"


@dataclass(frozen=True)
class Guard:
    metric: str
    direction: Direction = Direction.HIGHER
    tolerance: float | None = None
    share: float | None = None  # of the champion's mean, in the place of a tolerance
    slice: str = ALL

    def __str__(self) -> str:
        way = "fall" if self.direction is Direction.HIGHER else "rise"
        by = figure(self.tolerance or 0) if self.share is None else f"{figure(self.share * 100)}%"
        return f"{self.measure} may {way} by {by}"

    @property
    def measure(self) -> str:
        return f"{self.metric} on {self.slice}" if self.slice else self.metric


@dataclass(frozen=True)
class GuardResult:
    metric: str
    slice: str | None
    direction: Direction
    verdict: Outcome
    reason: str
    allowed: float  # how much worse the mean may be
    worsening: float  # how much worse it is; negative if it is better
    bound: float | None  # how much worse it could be, by the 95% interval
    unseen_share: float | None  # if it holds only as no example is worse: how many could be


def read_guards(given: Any) -> list[Guard]:
    if not isinstance(given, list):
        raise InvalidError('guards must be a list, such as [{"metric": "recall", "tolerance": 0}].')
    if len(given) > MOST_GUARDS:
        raise LimitError(f"A model may have {MOST_GUARDS} guards at most.")
    return [_read_guard(each, f"guard {number}") for number, each in enumerate(given, 1)]


def guards_in_words(given: Any) -> str:
    return " and ".join(f"“{guard}”" for guard in read_guards(given)) or "none"


def judge_guards(guards: Sequence[Guard], comparison: Comparison | None) -> list[GuardResult]:
    results = []
    for guard in guards:
        found = comparison and comparison.differences.get(guard.metric, {}).get(guard.slice)
        if not found:
            advice = "" if comparison else " Send the evaluation by examples."
            raise InvalidError(f"There are no scores for the guard “{guard}”.{advice}")
        results.append(_judge(guard, found))
    return results


def worse_slices(
    comparison: Comparison, guards: Sequence[Guard], direction: Direction
) -> dict[str, str]:
    """Each slice on which the main metric is clearly worse and unguarded, with a sentence."""
    slices = dict(comparison.differences[comparison.metric])
    del slices[ALL]
    guarded = {guard.slice for guard in guards if guard.metric == comparison.metric}
    return {
        name: f"On the slice {name}, {comparison.metric} is clearly worse: it {_movement(found)}."
        for name, found in sorted(slices.items())
        if name not in guarded
        and (p_value := found.p_worse(direction)) is not None
        and p_value <= CHANCE / len(slices)
    }


def _judge(guard: Guard, found: Difference) -> GuardResult:
    allowed = exact(guard.tolerance or 0) + exact(guard.share or 0) * abs(exact(found.champion))
    worsening = -guard.direction.sign * found.change
    interval = found.gain_interval(guard.direction)
    bound = -interval[0] if interval else None
    said, unseen = f"{guard.measure} {_movement(found)}", None
    limit = f"the {figure(float(allowed), 3)} allowed"
    if worsening > float(allowed):
        verdict, reason = Outcome.BROKEN, f"{said}, by more than {limit}."
    elif bound is None or found.groups < LEAST_GROUPS:
        verdict = Outcome.UNSURE
        reason = f"{said}, but {found.groups} groups are too few: it takes {LEAST_GROUPS}."
    elif not found.worse(guard.direction) and (bound > allowed or interval == [-bound] * 2):
        verdict, unseen = Outcome.HELD, 1 - CHANCE ** (1 / found.groups)
        reason = (
            f"{said}, and no example is worse. Even so, {found.groups:,} groups could hide harm "
            f"to {figure(unseen * 100, 2)}% of cases."
        )
    elif bound <= allowed:
        within = f"worse by no more than {limit}" if bound > 0 else "no worse"
        verdict, reason = Outcome.HELD, f"{said}. With 95% confidence it is {within}."
    else:
        verdict = Outcome.UNSURE
        reason = f"{said}, but it could be worse by {figure(bound, 3)}, more than {limit}."
    return GuardResult(
        metric=guard.metric,
        slice=guard.slice or None,
        direction=guard.direction,
        verdict=verdict,
        reason=reason,
        allowed=float(allowed),
        worsening=worsening + 0.0,  # never -0.0
        bound=bound,
        unseen_share=unseen,
    )


def _movement(found: Difference) -> str:
    if not found.change:
        return f"stayed at {figure(found.champion, 4)}"
    way = "rose" if found.change > 0 else "fell"
    return f"{way} from {figure(found.champion, 4)} to {figure(found.candidate, 4)}"


def _read_guard(given: Any, where: str) -> Guard:
    valid = [each.name for each in fields(Guard)]
    if not isinstance(given, Mapping) or given.keys() - valid:
        raise InvalidError(f"The fields of {where} must be among: {', '.join(valid)}.")
    stated = {name: value for name, value in given.items() if value is not None}
    if len(limits := stated.keys() & {"tolerance", "share"}) != 1:
        raise InvalidError(f"Give {where} either a tolerance or a share.")
    [limit] = limits
    require_margin(stated[limit], f"The {limit} of {where}")
    if (direction := stated.get("direction", Direction.HIGHER)) not in list(Direction):
        raise InvalidError(f"The direction of {where} must be higher or lower.")
    metric, slice = stated.get("metric", ""), stated.get("slice", ALL)
    if not (isinstance(metric, str) and isinstance(slice, str)):
        raise InvalidError(f"The metric and the slice of {where} must be texts.")
    return Guard(
        metric=require_line(metric, f"The metric of {where}"),
        slice=require_line(slice, f"The slice of {where}", optional=True),
        direction=Direction(direction),
        **{limit: stated[limit]},
    )
