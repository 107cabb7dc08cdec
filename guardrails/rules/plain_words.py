"""Evidence, said so that a supervisor needs no statistics to act on it."""

from collections.abc import Mapping, Sequence
from typing import Any

from guardrails.rules.evidence import NOISE, Evidence, LuckGuard
from guardrails.rules.numbers import figure

USUAL_GUARD = LuckGuard(0.05)  # the yardstick for repeated attempts while the guard is off
LOPSIDED = 2  # a loss this many times the largest win is worth a warning


def summary(
    evidence: Evidence,
    *,
    won: int,
    windows: int,
    passed: bool,
    champion: str,
    guard: LuckGuard | None,
) -> str:
    """One sentence: the wins, whether to believe them, and how many tries they took."""
    convincing, finding = _finding(evidence, guard or USUAL_GUARD)
    wins = f"Won {won} of {windows}" if passed else f"Won only {won} of {windows}"
    return (
        f"{wins}, {'and' if convincing == passed else 'but'} {finding}; "
        f"this is the {ordinal(evidence.attempt)} attempt against {named(champion)}."
    )


def with_harm(
    summary: str, guards: Sequence[Mapping[str, Any]], worse_slices: Sequence[str]
) -> str:
    """Harm matters more than the wins, so the surest sign of it leads the sentence."""

    def of_guards(verdict: str, opening: str) -> list[str]:
        return [f"{opening} ({g['reason'][:-1]})" for g in guards if g["verdict"] == verdict]

    harms = [
        *of_guards("broken", "It broke a guard"),
        *(f"It is clearly worse on the slice {name}" for name in worse_slices),
        *of_guards("unsure", "A guard is unsure"),
    ]
    return f"{harms[0]}; it {summary[0].lower()}{summary[1:]}" if harms else summary


def _finding(evidence: Evidence, guard: LuckGuard) -> tuple[bool, str]:
    if evidence.mean_gain < 0:
        return False, "it is worse on average"
    if evidence.mean_gain == 0:
        return False, "it is no better on average"
    if evidence.p_value is None:
        return False, "one window cannot tell a gain from noise"
    if evidence.p_value > NOISE:
        return False, "the gain is within noise"
    if guard.admits(evidence):
        return True, "the gain stands clear of the noise"
    if evidence.attempt == 1:
        return False, "the gain is not sure enough for the luck guard"
    return False, "with so many tries the gain could be luck"


def warnings(evidence: Evidence) -> list[str]:
    """What a count of wins and a p-value both hide."""
    loss, win = -evidence.worst_gain, evidence.best_gain
    if 0 < LOPSIDED * win <= loss:
        return [
            f"It lost window {evidence.worst_window} by {figure(loss, 3)}, far more than its "
            f"largest win of {figure(win, 3)}. Find out what is different about that window."
        ]
    if evidence.interval and evidence.worst_gain == evidence.best_gain:
        return [
            "The difference is exactly the same in every window, so no noise could be measured. "
            "Check that the windows hold different data."
        ]
    return []


def luck_objection(evidence: Evidence, guard: LuckGuard) -> str:
    """Why the guard does not admit this evidence."""
    if evidence.p_value is None:
        return "The luck guard needs at least 2 windows to tell a gain from noise."
    return (
        f"The luck guard asks the {ordinal(evidence.attempt)} attempt for a p-value of at most "
        f"{guard.share(evidence.attempt):.3g}, and this one has {evidence.p_value:.3g}."
    )


def named(version: str, *, first: bool = False) -> str:
    """A version inside a sentence, or `first` in one. A bare number would read as a count."""
    if not version.isdecimal():
        return version
    return f"{'Version' if first else 'version'} {version}"


def ordinal(number: int) -> str:
    ending = {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number:,}{'th' if 11 <= number % 100 <= 13 else ending}"
