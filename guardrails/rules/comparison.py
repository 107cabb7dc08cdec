"""All that is kept of an evaluation's examples. The examples themselves are not stored."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from heapq import nsmallest
from typing import Any, Self

from guardrails.refusals import InvalidError
from guardrails.rules.evidence import Evidence
from guardrails.rules.examples import Example
from guardrails.rules.numbers import Direction
from guardrails.rules.paired import Difference, Pair, difference, exact_mean

ALL = ""  # in the place of a slice's name: every example
MOST_WORSE_KEPT = 50  # for each metric whose direction is known


@dataclass(frozen=True)
class Comparison:
    digest: str
    metric: str  # the main one
    window_scores: list[list[float]]  # pairs: candidate, champion
    # By metric and slice. All are kept, so that any guard can be judged later from these alone.
    differences: dict[str, dict[str, Difference]]
    worse: list[dict[str, Any]]  # the examples that got worse by the most

    @property
    def main(self) -> Difference:
        return self.differences[self.metric][ALL]

    def evidence(self, of_windows: Evidence, direction: Direction) -> Evidence:
        """The windows' evidence, with the gain and its certainty taken from the examples."""
        return replace(
            of_windows,
            mean_gain=direction.sign * self.main.group_change,
            interval=self.main.gain_interval(direction),
            p_value=self.main.p_better(direction),
        )

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        differences = {
            metric: {slice: Difference(**fields) for slice, fields in slices.items()}
            for metric, slices in stored["differences"].items()
        }
        return cls(**{**stored, "differences": differences})


def compare(
    examples: Sequence[Example],
    *,
    metric: str,
    n_windows: int,
    direction: Direction,
    watched: Sequence[tuple[str, str, Direction]] = (),
) -> Comparison:
    """An empty `metric` is the examples' only one. `watched` has each guard's metric and slice."""
    pairs: dict[str, dict[str, list[Pair]]] = defaultdict(lambda: defaultdict(list))
    for example in examples:
        for name, score in example.candidate.items():
            pair = Pair(example.group, score, example.champion[name])
            for slice in {ALL, example.slice}:
                pairs[name][slice].append(pair)
    metric = _main_metric(metric, examples, sorted(pairs))
    windows = _split_into_windows(pairs[metric][ALL], n_windows)
    worse = (_worse(examples, *each) for each in [*watched, (metric, ALL, direction)])
    return Comparison(
        digest=digest_of(examples),
        metric=metric,
        window_scores=[
            [float(exact_mean(scores)) for scores in list(zip(*window, strict=True))[1:]]
            for window in windows
        ],
        differences={
            name: {slice: difference(found) for slice, found in slices.items()}
            for name, slices in pairs.items()
        },
        worse=list({(row["id"], row["metric"]): row for rows in worse for row in rows}.values()),
    )


def digest_of(examples: Sequence[Example]) -> str:
    text = json.dumps(examples, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def _main_metric(metric: str, examples: Sequence[Example], known: list[str]) -> str:
    listed = ", ".join(map(repr, known))
    if not metric and len(known) > 1:
        raise InvalidError(
            f"The examples have several metrics: {listed}. Name the one that decides as `metric` "
            "in the model's policy."
        )
    metric = metric or known[0]
    if lacking := next((each for each in examples if metric not in each.candidate), None):
        raise InvalidError(
            f"The example {lacking.id!r} has no score for the main metric, {metric!r}. "
            f"The examples have {listed}."
        )
    return metric


def _split_into_windows(pairs: list[Pair], n_windows: int) -> list[list[Pair]]:
    """Whole groups go to the windows in turn, in the order of their names' hashes."""
    groups = sorted({pair.group for pair in pairs}, key=_hash)
    if len(groups) < n_windows:
        raise InvalidError(
            f"{n_windows} windows need at least {n_windows} groups, or examples without a group. "
            f"There are {len(groups)}."
        )
    window_of = {group: place % n_windows for place, group in enumerate(groups)}
    windows: list[list[Pair]] = [[] for _ in range(n_windows)]
    for pair in pairs:
        windows[window_of[pair.group]].append(pair)
    return windows


def _hash(name: str) -> bytes:
    return hashlib.sha256(name.encode()).digest()


def _worse(
    examples: Sequence[Example], metric: str, slice: str, direction: Direction
) -> list[dict[str, Any]]:
    def gain(example: Example) -> float:
        return direction.sign * (example.candidate.get(metric, 0) - example.champion.get(metric, 0))

    worse = (each for each in examples if slice in (ALL, each.slice) and gain(each) < 0)
    return [
        {
            "id": each.id,
            "slice": each.slice,
            "metric": metric,
            "candidate": each.candidate[metric],
            "champion": each.champion[metric],
        }
        for each in nsmallest(MOST_WORSE_KEPT, worse, key=gain)
    ]
