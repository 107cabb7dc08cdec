"""Statistics of two versions' scores on the same examples. A group of examples is one unit."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal, localcontext
from fractions import Fraction
from math import exp, fsum, lgamma, log, sqrt
from statistics import NormalDist
from typing import NamedTuple

from guardrails.rules import student
from guardrails.rules.evidence import NOISE
from guardrails.rules.numbers import Direction


class Pair(NamedTuple):
    group: str
    candidate: float
    champion: float


@dataclass(frozen=True)
class Difference:
    """The candidate less the champion. It does not know which way is better."""

    examples: int
    groups: int
    candidate: float  # the mean of its examples
    champion: float
    change: float  # the difference of those two means, exactly
    higher: int  # examples on which the candidate scores higher
    lower: int
    group_change: float  # the mean of each group's own change, which the rest is about
    interval: Sequence[float] | None  # 95%; one group shows no noise
    p_higher: float | None  # one-sided
    p_lower: float | None

    def worse(self, direction: Direction) -> int:
        return self.lower if direction is Direction.HIGHER else self.higher

    def better(self, direction: Direction) -> int:
        return self.higher if direction is Direction.HIGHER else self.lower

    def p_better(self, direction: Direction) -> float | None:
        return self.p_higher if direction is Direction.HIGHER else self.p_lower

    def p_worse(self, direction: Direction) -> float | None:
        return self.p_lower if direction is Direction.HIGHER else self.p_higher

    def gain_interval(self, direction: Direction) -> list[float] | None:
        return sorted(direction.sign * end for end in self.interval) if self.interval else None


def difference(pairs: Sequence[Pair]) -> Difference:
    groups, ours, theirs = zip(*pairs, strict=True)
    by_group = defaultdict(list)
    for group, candidate, champion in pairs:
        by_group[group].append(candidate - champion)
    changes = [fsum(each) / len(each) for each in by_group.values()]
    higher = sum(pair.candidate > pair.champion for pair in pairs)
    lower = sum(pair.candidate < pair.champion for pair in pairs)
    interval, p_values = _t_test(changes)
    if interval and {*ours, *theirs} <= {0, 1}:
        # Where few examples change, the t interval is too narrow, and would let harm through.
        low, high = tango_interval(higher, lower, len(pairs))
        interval = [max(min(low, interval[0]), -1), min(max(high, interval[1]), 1)]
        up, down = sum(each > 0 for each in changes), sum(each < 0 for each in changes)
        exact = [sign_test(up, down), sign_test(down, up)]
        # A count of groups ignores by how much each changed, so with groups both tests must agree.
        p_values = exact if len(changes) == len(groups) else [*map(max, exact, p_values)]
    candidate_mean, champion_mean = exact_mean(ours), exact_mean(theirs)
    return Difference(
        examples=len(pairs),
        groups=len(changes),
        candidate=float(candidate_mean),
        champion=float(champion_mean),
        change=float(candidate_mean - champion_mean),
        higher=higher,
        lower=lower,
        group_change=fsum(changes) / len(changes),
        interval=interval,
        p_higher=p_values[0] if interval else None,
        p_lower=p_values[1] if interval else None,
    )


def exact_mean(values: Sequence[float]) -> Fraction:
    """Of the decimals that were written. Decimals add several times as fast as fractions."""
    with localcontext(prec=500):
        return Fraction(sum(map(Decimal, map(repr, values)))) / len(values)


def sign_test(wins: int, losses: int) -> float:
    """The chance of so many wins or more from a fair coin. On examples, it is McNemar's test."""
    n = wins + losses
    all_ways = lgamma(n + 1) - n * log(2)
    chances = (exp(all_ways - lgamma(k + 1) - lgamma(n - k + 1)) for k in range(wins, n + 1))
    return min(fsum(chances), 1.0)


def tango_interval(higher: int, lower: int, examples: int) -> tuple[float, float]:
    """Tango's 95% score interval for a difference of two paired proportions."""
    return _tango_low(higher, lower, examples), -_tango_low(lower, higher, examples)


def _tango_low(higher: int, lower: int, n: int) -> float:
    z = NormalDist().inv_cdf(1 - NOISE)
    low, high = -1.0, (higher - lower) / n
    for _ in range(40):
        change = (low + high) / 2
        b = (2 * n - higher + lower) * change - higher - lower
        # The likeliest share of examples that fall, were `change` the truth.
        falling = (sqrt(max(b * b + 8 * n * lower * change * (1 - change), 0)) - b) / (4 * n)
        deviation = sqrt(max(n * (2 * falling + change * (1 - change)), 0))
        is_too_low = higher - lower - n * change > z * deviation
        low, high = (change, high) if is_too_low else (low, change)
    return low


def _t_test(changes: list[float]) -> tuple[list[float] | None, list[float]]:
    """The 95% interval of the mean, and the p-values of its being above and below 0."""
    n = len(changes)
    if n < 2:
        return None, []
    mean = fsum(changes) / n
    error = sqrt(fsum((each - mean) ** 2 for each in changes) / (n - 1) / n)
    if not error:
        return [mean, mean], [float(mean <= 0), float(mean >= 0)]
    reach = student.critical_value(NOISE, n - 1) * error
    beyond = student.tail(min(abs(mean) / error, 1e150), n - 1)
    return [mean - reach, mean + reach], [beyond, 1 - beyond] if mean > 0 else [1 - beyond, beyond]
