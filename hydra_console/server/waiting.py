"""`?wait=SECONDS`: callers wait here for a decision, and one query looks out for all of them."""

import asyncio
from contextlib import suppress
from uuid import UUID

from django.db import Error

from guardrails.approvals.models import Approval
from hydra_console.server.lanes import Lane

MOST_WAITING = 1000  # further callers are answered at once, and ask again
LOOK_SECONDS = 0.1

_lane = Lane("decisions", threads=1, share=1)


class Decisions:
    def __init__(self) -> None:
        self._waiters: dict[asyncio.Event, UUID] = {}
        self._looking: asyncio.Task[None] | None = None

    @property
    def has_room(self) -> bool:
        return len(self._waiters) < MOST_WAITING

    async def wait_for(self, approval: UUID, seconds: float) -> None:
        """Return once the request no longer waits for a person, or after `seconds`."""
        ended = asyncio.Event()
        self._waiters[ended] = approval
        if self._looking is None or self._looking.done():
            self._looking = asyncio.create_task(self._look_out())
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(ended.wait(), seconds)
        finally:
            del self._waiters[ended]

    async def _look_out(self) -> None:
        while self._waiters:
            waiters = dict(self._waiters)
            undecided = await _lane.run(_undecided, set(waiters.values()))
            for ended, approval in waiters.items():
                if approval not in undecided:
                    ended.set()
            await asyncio.sleep(LOOK_SECONDS * (1 + len(undecided) / 250))


def _undecided(approvals: set[UUID]) -> set[UUID]:
    try:
        waiting = Approval.objects.waiting().filter(id__in=approvals)
        return set(waiting.order_by().values_list("id", flat=True))
    except Error:
        return set()  # each caller's own read will meet the fault, and say so


decisions = Decisions()
