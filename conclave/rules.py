"""When cessation goes on the agenda, and when a vote carries. No database, and no clock."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any
from uuid import UUID

from guardrails.rules import chain


class AgendaTriggerType(StrEnum):
    CONSECUTIVE_FAILURES = "consecutive_failures"
    ROLLING_WINDOW = "rolling_window"
    ANTI_SUCCESS_SUSTAINED = "anti_success_sustained"


class Choice(StrEnum):
    DISMISS = "dismiss"
    DEFER = "defer"
    RESTRICT = "restrict"
    CEASE = "cease"
    LIFT = "lift"


SUSTAINED = timedelta(days=90)
SUSTAINED_REASON = "FR38: Anti-success alert sustained 90 days"
REVIEW_PERIOD = timedelta(days=7)
LONGEST_DEFERRAL = 30  # days
MOST_RAISES = 5
RAISES_WINDOW = timedelta(days=30)


@dataclass(frozen=True, order=True)
class Outcome:
    """An integrity check. Checks of one instant stand in the order in which they were recorded."""

    occurred_at: datetime
    event_seq: int
    passed: bool
    id: UUID


@dataclass(frozen=True)
class FailureRule:
    trigger_type: AgendaTriggerType
    count: int
    window: timedelta
    consecutive: bool
    reason: str

    def completed_by(self, failure: Outcome, history: Iterable[Outcome]) -> list[Outcome] | None:
        """The earliest qualifying window that came to be when `failure` was recorded.

        Checks recorded after it are left out, so the answer is the same however late it is asked.
        `history` need only hold the `count - 1` checks that matter on either side of it in time.
        """
        known = (each for each in history if each.event_seq < failure.event_seq)
        line = sorted([failure, *(each for each in known if self.consecutive or not each.passed)])
        place = line.index(failure)
        for start in range(max(place - self.count + 1, 0), place + 1):
            run = line[start : start + self.count]
            if (
                len(run) == self.count
                and not any(each.passed for each in run)
                and run[-1].occurred_at - run[0].occurred_at <= self.window
            ):
                return run
        return None


CONSECUTIVE = FailureRule(
    AgendaTriggerType.CONSECUTIVE_FAILURES,
    count=3,
    window=timedelta(days=30),
    consecutive=True,
    reason="FR37: 3 consecutive integrity failures in 30 days",
)
ROLLING = FailureRule(
    AgendaTriggerType.ROLLING_WINDOW,
    count=5,
    window=timedelta(days=90),
    consecutive=False,
    reason="RT-4: 5 integrity failures in 90-day rolling window",
)
FAILURE_RULES = {rule.trigger_type: rule for rule in (CONSECUTIVE, ROLLING)}


@dataclass(frozen=True)
class AlertSpan:
    id: UUID
    kind: str
    raised_at: datetime
    resolved_at: datetime | None


@dataclass
class Period:
    """An unbroken time during which at least one alert was unresolved."""

    start: datetime
    end: datetime
    alerts: list[AlertSpan]

    def length(self, decided_at: datetime | None = None) -> timedelta:
        """Days that people have already ruled on do not count again."""
        return self.end - max(self.start, decided_at or self.start)


def periods(alerts: Iterable[AlertSpan], now: datetime) -> list[Period]:
    found: list[Period] = []
    for alert in sorted(alerts, key=lambda each: each.raised_at):
        end = alert.resolved_at or now
        if found and alert.raised_at <= found[-1].end:
            found[-1].end = max(found[-1].end, end)
            found[-1].alerts.append(alert)
        else:
            found.append(Period(alert.raised_at, end, [alert]))
    return found


def sustained_period(
    alerts: Iterable[AlertSpan], now: datetime, decided_at: datetime | None = None
) -> Period | None:
    """The first period of 90 days, whether or not it has ended since."""
    lasting = (each for each in periods(alerts, now) if each.length(decided_at) >= SUSTAINED)
    return next(lasting, None)


def too_many_raises_until(raises: Sequence[datetime]) -> datetime | None:
    """If the last of these raises of a level was one too many, the last moment that this holds."""
    newest = sorted(raises)[-MOST_RAISES - 1 :]
    if len(newest) > MOST_RAISES and newest[-1] - newest[0] <= RAISES_WINDOW:
        return newest[0] + RAISES_WINDOW
    return None


def votes_needed(voters: int) -> int:
    return 1 if voters == 1 else 2


def carried(votes: Sequence[Choice], voters: int) -> Choice | None:
    """The choice with enough votes, and more than all others together. One vote a person."""
    for choice, count in Counter(votes).items():
        if count >= votes_needed(voters) and count > len(votes) - count:
            return choice
    return None


@dataclass(frozen=True, kw_only=True)
class CessationAgendaPlacementEventPayload:
    """The data of a `cessation.agenda_placement` event. With no agent, it is about the system."""

    placement_id: UUID
    agent: str | None
    trigger_type: AgendaTriggerType
    trigger_timestamp: datetime
    agenda_placement_reason: str

    failure_count: int | None = None
    window_days: int | None = None
    consecutive: bool | None = None
    failure_event_ids: tuple[UUID, ...] | None = None

    sustained_days: int | None = None
    first_alert_date: datetime | None = None
    alert_history: tuple[AlertSpan, ...] | None = None

    def to_dict(self) -> dict[str, Any]:
        """In JSON's types, without the fields that belong to another trigger."""
        fields: dict[str, Any] = chain.plain(asdict(self))
        return {name: each for name, each in fields.items() if each is not None or name == "agent"}

    def signable_content(self) -> bytes:
        return chain.canonical(self.to_dict())


def in_plain_words(placement_reason: str) -> str:
    """Without the rule's fixed name, such as FR37, which the API and the ledger keep."""
    if placement_reason == SUSTAINED_REASON:
        return "An alert of false success stood for 90 days"
    return placement_reason.split(": ", 1)[-1]
