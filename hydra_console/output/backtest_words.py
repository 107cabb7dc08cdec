"""A backtest in sentences, for the page and the API. Days are those of the current time zone."""

from collections.abc import Iterable
from itertools import islice

from django.utils import timezone
from django.utils.dateformat import format as format_date
from django.utils.text import get_text_list

from guardrails.promotions.backtests import Backtest, Firing, Outcome

MOST_NAMED = 4


def summary(backtest: Backtest) -> str:
    if not backtest.readings:
        return "There are no readings to replay yet."
    over = f"Over {backtest.readings:,} reading{'s' * (backtest.readings != 1)}"
    if not backtest.changes:
        return f"{over}, the present settings {_would_have(backtest.present)}."
    if backtest.present.fired == backtest.proposed.fired:
        return (
            f"{over}, both the present and the proposed settings {_would_have(backtest.present)}."
        )
    return (
        f"{over}, the proposed settings {_would_have(backtest.proposed)}. "
        f"The present ones {_would_have(backtest.present)}."
    )


def caveats(backtest: Backtest) -> list[str]:
    """Warnings about what the summary leaves out."""
    alone, cut_short = [], []
    for stretch in backtest.history.stretches:
        if reign := stretch.reign:
            proposed = backtest.proposed.fired_in(stretch)
            if reign.fallback_id is None and (proposed or backtest.present.fired_in(stretch)):
                alone.append(reign.version)
            if reign.rolled_back and not proposed:
                cut_short.append(reign.version)
    notes = []
    if alone:
        notes.append(
            f"There was no champion before {_first_few(alone)} to go back to, so live, the trigger "
            "would have raised an alarm instead."
        )
    if cut_short:
        notes.append(
            f"The readings of {_first_few(cut_short)} stop at a real rollback. The proposed "
            "settings had not fired by then, but might have done so later."
        )
    if backtest.history.is_partial:
        notes.append(f"Only the newest {backtest.readings:,} readings were replayed.")
    return notes


def _would_have(outcome: Outcome) -> str:
    if not outcome.rollbacks:
        return "would never have rolled back"
    times = {1: "once", 2: "twice"}.get(outcome.rollbacks, f"{outcome.rollbacks:,} times")
    last = outcome.firings[-1]
    word = "on" if last.at else "at"
    if outcome.rollbacks > MOST_NAMED:
        return f"would have rolled back {times}, last {word} {_when(last)}"
    return f"would have rolled back {times}, {word} {_first_few(map(_when, outcome.firings))}"


def _when(firing: Firing) -> str:
    if firing.at is None:
        return f"reading {firing.reading:,}"
    return format_date(timezone.localtime(firing.at), "j M Y")


def _first_few(names: Iterable[str]) -> str:
    distinct = dict.fromkeys(names)
    rest = [f"{len(distinct) - MOST_NAMED:,} more"] * (len(distinct) > MOST_NAMED)
    return str(get_text_list([*islice(distinct, MOST_NAMED), *rest], "and"))
