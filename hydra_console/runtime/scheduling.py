"""A scheduler that goes on when the clock is set back. Celery's own waits for it to catch up."""

from typing import Any

from celery import beat


class Scheduler(beat.Scheduler):
    def tick(self, *args: Any, **kwargs: Any) -> float:
        now = self.app.now()
        if early := [each for each in self.schedule.values() if (each.last_run_at or now) > now]:
            for entry in early:
                entry.last_run_at = now
            self.populate_heap()
        return float(super().tick(*args, **kwargs))
