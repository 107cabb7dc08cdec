"""How evaluations by example decide, on seeded examples and by the product's own rules."""

import argparse
import time
import tracemalloc
from collections.abc import Callable
from math import inf
from random import Random

from guardrails.rules.comparison import Comparison, compare
from guardrails.rules.evidence import LuckGuard, weigh
from guardrails.rules.examples import Example, read_examples
from guardrails.rules.guards import Guard, Outcome, judge_guards
from guardrails.rules.numbers import Direction
from guardrails.rules.promotion import PromotionEvaluator

METRIC, HIGHER, LOWER = "score", Direction.HIGHER, Direction.LOWER
CHANGING = 0.15  # the share of pass/fail examples on which the two versions differ
Draw = Callable[[Random], tuple[float, float]]  # the candidate's score, and the champion's


def pass_or_fail(gain: float, changing: float = CHANGING) -> Draw:
    outcomes = [(1.0, 0.0), (0.0, 1.0), (1.0, 1.0), (0.0, 0.0)]
    weights = [(changing + gain) / 2, (changing - gain) / 2, 0.9 - changing, 0.1]
    return lambda chance: chance.choices(outcomes, weights)[0]


def drawn(chance: Random, draw: Draw, count: int, group_size: int = 1) -> Comparison:
    """Within a group, an example repeats the group's outcome seven times in ten."""
    examples = []
    for group in range(count // group_size):
        shared = draw(chance)
        for member in range(group_size):
            ours, theirs = shared if chance.random() < 0.7 else draw(chance)
            scores = {METRIC: ours}, {METRIC: theirs}
            examples.append(Example(f"{group}-{member}", *scores, slice="", group=str(group)))
    return compare(examples, metric=METRIC, n_windows=5, direction=HIGHER)


def decide(comparison: Comparison, attempt: int) -> tuple[bool, bool, bool]:
    """Promoted unasked: by example; by its five windows and the luck guard; by 3 of 5 alone."""
    wins = PromotionEvaluator().evaluate(*zip(*comparison.window_scores, strict=True)).promoted
    of_windows = weigh(comparison.window_scores, direction=HIGHER, attempt=attempt)
    admits = LuckGuard(0.05).admits
    return (
        wins and admits(comparison.evidence(of_windows, HIGHER)),
        wins and admits(of_windows),
        wins,
    )


def false_promotions(chance: Random, trials: int) -> None:
    print("| No better, 300 examples | 1 attempt | 5 | 20 |")
    for name, size in (("Independent", 1), ("In 30 declared groups", 10)):
        firsts = []
        for _ in range(trials):
            tries = (
                k for k in range(1, 21) if decide(drawn(chance, pass_or_fail(0), 300, size), k)[0]
            )
            firsts.append(next(tries, inf))
        shares = (f"{sum(first <= most for first in firsts) / trials:.1%}" for most in (1, 5, 20))
        print(f"| {name} | {' | '.join(shares)} |", flush=True)


def broken_guards(chance: Random, trials: int) -> None:
    def latency(spread: float) -> Draw:
        return lambda c: (1.101 * c.lognormvariate(0, spread), c.lognormvariate(0, spread))

    def stalling(c: Random) -> tuple[float, float]:
        usual = c.gauss(1, 0.05)
        return usual + c.gauss(0, 0.02) + 5.05 * (c.random() < 0.02), usual

    points, tenth = Guard(METRIC, tolerance=0.02), Guard(METRIC, LOWER, share=0.1)
    cases = {
        "Pass/fail, 15% of examples change": (pass_or_fail(-0.021), points),
        "Pass/fail, only the harmed change": (pass_or_fail(-0.021, 0.021), points),
        "Latency, log-normal": (latency(1), tenth),
        "Latency, 2% of calls stall": (stalling, tenth),
    }
    print(
        "\n| Truly broken | 300: by its bound | as none is worse | 20: by its bound | as none is |"
    )
    for name, (draw, guard) in cases.items():
        cells = []
        for count in (300, 20):
            results = [judge_guards([guard], drawn(chance, draw, count))[0] for _ in range(trials)]
            held = [each for each in results if each.verdict is Outcome.HELD]
            by_bound = sum(each.bound is not None and each.bound <= each.allowed for each in held)
            cells += [f"{by_bound / trials:.1%}", f"{(len(held) - by_bound) / trials:.1%}"]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def power(chance: Random, trials: int) -> None:
    print(
        "\n| Examples | 2 points | 5 | 10 |: by example (five windows; 3 of 5 with no luck guard)"
    )
    for count in (100, 300, 1000, 3000):
        cells = []
        for gain in (0.02, 0.05, 0.10):
            found = [decide(drawn(chance, pass_or_fail(gain), count), 1) for _ in range(trials)]
            shares = [sum(each) / trials for each in zip(*found, strict=True)]
            cells.append("{:.0%} ({:.0%}; {:.0%})".format(*shares))
        print(f"| {count:,} | {' | '.join(cells)} |", flush=True)


def cost(chance: Random) -> None:
    def scores() -> dict[str, float]:
        return {f"m{number}": round(chance.random(), 4) for number in range(10)}

    def judge(given: list[dict[str, object]]) -> None:
        compare(read_examples(given), metric="m0", n_windows=5, direction=HIGHER)

    print("\n| Examples, on 10 metrics and 10 slices | Processor seconds | Peak MB |")
    for count in (1000, 10_000, 50_000):
        given: list[dict[str, object]] = [
            {"id": n, "slice": n % 10, "candidate": scores(), "champion": scores()}
            for n in range(count)
        ]
        began = time.process_time()
        judge(given)
        took = time.process_time() - began
        tracemalloc.start()
        judge(given)
        print(f"| {count:,} | {took:.2f} | {tracemalloc.get_traced_memory()[1] / 1e6:.0f} |")
        tracemalloc.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    chance = Random(options.seed)
    false_promotions(chance, options.trials)
    broken_guards(chance, options.trials)
    power(chance, options.trials // 4)
    cost(chance)


if __name__ == "__main__":
    main()
