"""The scheduler, which rests while nothing happens and goes on when the clock is set back."""

import time
from typing import Any

from celery import beat
from django.db import Error, connection

from guardrails.ledger.halt_requests import requested_halts
from hydra_console.integrations.notifications.sending import due_deliveries

# Once nothing has happened for so long, no task is sent more often than the second figure says.
QUIET_SECONDS = 30
RESTING_SECONDS = 20
LOOK_SECONDS = 1  # between looks for a reason to end the rest


class Scheduler(beat.Scheduler):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.seq, self.is_resting = 0, False
        self.active_at = self.caught_up_at = time.monotonic()

    def tick(self, *args: Any, **kwargs: Any) -> float:
        """Send the tasks that are due. Return the seconds until the next tick."""
        self.is_resting = self._may_rest()
        if self.is_resting:
            return LOOK_SECONDS
        self._follow_clock()
        for _ in self.schedule:
            if wait := float(super().tick(*args, **kwargs)):  # Celery's sends one, and returns 0
                self.caught_up_at = time.monotonic()
                return wait
        return 0

    def _may_rest(self) -> bool:
        now = time.monotonic()
        if now - self.active_at < QUIET_SECONDS:
            return False
        try:
            before, self.seq = self.seq, _last_seq()
            # Each round sends one message to a channel, so a backlog needs the rounds.
            has_backlog = not self.is_resting and due_deliveries().exists()
            is_active = self.seq != before or bool(requested_halts()) or has_backlog
        except Error:
            connection.close()  # the next look connects afresh
            is_active = True
        if is_active:
            self.active_at = now
        return not is_active and now - self.caught_up_at < RESTING_SECONDS

    def _follow_clock(self) -> None:
        """Celery's own scheduler waits until a clock that was set back has caught up."""
        now = self.app.now()
        if early := [each for each in self.schedule.values() if (each.last_run_at or now) > now]:
            for entry in early:
                entry.last_run_at = now
            self.populate_heap()


def _last_seq() -> int:
    """Plain SQL: at rest, building this query each second would be most of the work."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT seq FROM ledger_head")
        return int(cursor.fetchone()[0])
