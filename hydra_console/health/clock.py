"""Noticing that the server's clock jumped, recording it, and keeping scheduled work going."""

import logging
import time
from datetime import datetime, timedelta

from django.db.models import F
from django.utils import timezone

from guardrails.ledger.events import ClockJumped
from guardrails.ledger.labels import SYSTEM
from guardrails.ledger.models import Event
from guardrails.ledger.writing import writing
from guardrails.promotions.models import GovernedModel
from hydra_console.health import heartbeats
from hydra_console.health.models import Heartbeat
from hydra_console.integrations.models import Channel, Delivery, Lease, Link, Notice

logger = logging.getLogger(__name__)

SMALLEST_JUMP = timedelta(seconds=60)
SHOWN_FOR = timedelta(days=1)

# Work that waits for a time of day. It would wait too long after the clock was set back.
DUE_TIMES = [
    (Channel, "retry_at"),
    (Delivery, "due_at"),
    (Lease, "until"),
    (Link, "due_at"),
    (Notice, "remind_at"),
]


class ClockWatch:
    """Compares the last heartbeat of the checks with the time that has really passed."""

    def __init__(self) -> None:
        self.looked_at: float | None = None  # by the monotonic clock, which nobody can set

    def look(self) -> None:
        """Call this just before each such heartbeat."""
        if self._jump():
            with writing(SYSTEM, during_halt=True) as record:
                if jump := self._jump():  # unless another worker has recorded it meanwhile
                    event = record(ClockJumped, SYSTEM, seconds=round(jump.total_seconds()))
                    logger.warning("%s.", event.read(ClockJumped).sentence("", ""))
                    heartbeats.beat(heartbeats.CHECKS)
                    if jump < timedelta():
                        _bring_forward(jump, record.now)
        self.looked_at = time.monotonic()

    def _jump(self) -> timedelta | None:
        last = Heartbeat.objects.filter(name=heartbeats.CHECKS).first()
        if last is None:
            return None
        gap = timezone.now() - last.at
        if gap < -SMALLEST_JUMP:
            return gap
        if self.looked_at is None:
            return None  # to a new process, a jump ahead looks like time that passed without it
        ahead = gap - timedelta(seconds=time.monotonic() - self.looked_at)
        return ahead if ahead > SMALLEST_JUMP else None


def recent_jump() -> Event | None:
    newest = Event.objects.of(ClockJumped).last()
    return newest if newest and timezone.now() - newest.at < SHOWN_FOR else None


def _bring_forward(jump: timedelta, now: datetime) -> None:
    for table, column in DUE_TIMES:
        waiting = table._default_manager.filter(**{f"{column}__gt": now})
        waiting.update(**{column: F(column) + jump})
    GovernedModel.objects.filter(listening_since__gt=now).update(listening_since=now)
