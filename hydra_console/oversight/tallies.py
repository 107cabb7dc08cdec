"""Running counts of the ledger's events, so that a chart costs the same however many there are.

A worker counts new events every few seconds. A reader adds those that it has not reached yet.
"""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from django.db.models import Max, Sum

from guardrails.ledger.labels import SYSTEM
from guardrails.ledger.models import Cursor, Event, Head
from guardrails.ledger.writing import writing
from hydra_console.oversight.figures import FIGURE_OF, FIGURES, requested_at, seconds_between
from hydra_console.oversight.models import Tally

CURSOR = "tallies"
ALL_AGENTS = ""
EVER = -1  # as a quarter: since the ledger began
QUARTER = 15 * 60
SUMMED = [*FIGURES, "seconds_waited"]
BATCH = 1000  # events that are stored under one hold of the write lock
MOST_BATCHES = 100  # in one round, so that a long history keeps no worker from its other tasks
MOST_UNCOUNTED = 10_000  # events that a reader adds by itself


class Counted(NamedTuple):
    seq: int
    agent: str
    quarter: int
    figure: str
    seconds_waited: float

    def add_to(self, tally: Tally) -> None:
        setattr(tally, self.figure, getattr(tally, self.figure) + 1)
        tally.seconds_waited += self.seconds_waited
        tally.last_seq = self.seq


def count_new_events() -> None:
    for _ in range(MOST_BATCHES):
        after = _counted_through()
        through = min(Head.objects.get().seq, after + BATCH)
        if through <= after:
            return
        tallies = _tallies_with(_counted(after, through))
        with writing(SYSTEM):
            if _counted_through() != after:
                return  # another worker has stored these
            Tally.objects.bulk_create(
                tallies,
                update_conflicts=True,
                unique_fields=["agent", "quarter"],
                update_fields=[*SUMMED, "last_seq"],
            )
            Cursor.objects.update_or_create(name=CURSOR, defaults={"seq": through})


class Counts:
    """The tallies as of now. `missing` is how many of the newest events they leave out."""

    def __init__(self) -> None:
        after, newest = _counted_through(), Head.objects.get().seq
        through = min(newest, after + MOST_UNCOUNTED)
        self.missing = newest - through
        self._uncounted = _counted(after, through)

    def by_agent(self, agents: Collection[str], since: datetime | None = None) -> dict[str, Tally]:
        """From `since`, which begins a quarter of an hour, or else since the ledger began."""
        first = quarter_of(since) if since else EVER
        stored = Tally.objects.filter(agent__in=agents, quarter__gte=first)
        sums = (stored if since else stored.filter(quarter=EVER)).values_list("agent")
        found = {agent: Tally(agent=agent) for agent in agents}
        for agent, *values in sums.annotate(*map(Sum, SUMMED), Max("last_seq")):
            found[agent] = Tally(
                agent=agent, **dict(zip([*SUMMED, "last_seq"], values, strict=True))
            )
        for event in self._uncounted:
            for agent in {event.agent, ALL_AGENTS}:
                # A worker may have stored the event since it was read.
                if agent in found and event.quarter >= first and event.seq > found[agent].last_seq:
                    event.add_to(found[agent])
        return found

    def over_time(self, agent: str, starts: Sequence[datetime]) -> list[Tally]:
        """One for each of `starts`, up to the next. The last has no end."""
        firsts = [quarter_of(start) for start in starts]
        found = [Tally(agent=agent) for _ in starts]
        stored = Tally.objects.filter(agent=agent, quarter__gte=firsts[0])
        for quarter, last_seq, *values in stored.values_list("quarter", "last_seq", *SUMMED):
            tally = found[bisect_right(firsts, quarter) - 1]
            tally.last_seq = max(tally.last_seq, last_seq)
            for name, value in zip(SUMMED, values, strict=True):
                setattr(tally, name, getattr(tally, name) + value)
        for event in self._uncounted:
            if agent in (event.agent, ALL_AGENTS) and event.quarter >= firsts[0]:
                tally = found[bisect_right(firsts, event.quarter) - 1]
                if event.seq > tally.last_seq:
                    event.add_to(tally)
        return found


def quarter_of(moment: datetime) -> int:
    return int(moment.timestamp()) // QUARTER


def _counted_through() -> int:
    return Cursor.objects.filter(name=CURSOR).values_list("seq", flat=True).first() or 0


def _counted(after: int, through: int) -> list[Counted]:
    events = Event.objects.filter(seq__gt=after, seq__lte=through)
    rows = events.values_list("seq", "agent", "at", "kind", requested_at())
    return [
        Counted(seq, agent, quarter_of(at), FIGURE_OF[kind], seconds_between(requested or at, at))
        for seq, agent, at, kind, requested in rows
        if kind in FIGURE_OF
    ]


def _tallies_with(events: Iterable[Counted]) -> list[Tally]:
    """Each tally that the events belong to, as it will be with them."""
    belonging: dict[tuple[str, int], list[Counted]] = {}
    for event in events:
        for agent in {event.agent, ALL_AGENTS}:
            for quarter in (event.quarter, EVER):
                belonging.setdefault((agent, quarter), []).append(event)
    stored = Tally.objects.filter(
        agent__in={agent for agent, _ in belonging},
        quarter__in={quarter for _, quarter in belonging},
    )
    before = {
        (row["agent"], row["quarter"]): row for row in stored.values("agent", "quarter", *SUMMED)
    }
    tallies = []
    for (agent, quarter), own in belonging.items():
        tallies.append(Tally(**before.get((agent, quarter), {"agent": agent, "quarter": quarter})))
        for event in own:
            event.add_to(tallies[-1])
    return tallies
