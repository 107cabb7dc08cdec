"""How much one agent may store in a day. The ledger never shrinks, so the quota is a rate."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date

from django.conf import settings
from django.db import Error
from django.utils import timezone

from guardrails.accounts.models import Account, Agent
from guardrails.ledger.errors import LockBusyError
from guardrails.ledger.lock import locked
from guardrails.refusals import RefusalError, ThrottledError
from hydra_console.health.models import Usage

logger = logging.getLogger(__name__)

MIB = 2**20
BYTES_BESIDE_BODY = 2048  # for a write's events, rows and indexes
# Counting each write in the database would slow them all. A restart forgets less than this.
SAVED_EVERY_BYTES = MIB


@dataclass
class _Count:
    day: date
    saved: int  # by all processes, when this one last looked
    unsaved: int = 0


_counts: dict[str, _Count] = {}
_counting = threading.Lock()


@contextmanager
def charging(caller: Account, body_bytes: int) -> Iterator[None]:
    """Refuse an agent that is over its quota, and otherwise count the write if it is stored."""
    quota = settings.HYDRA_AGENT_DAILY_MIB
    if not quota or not isinstance(caller, Agent):
        yield
        return
    count = _count_of(caller.name)
    if count.saved >= quota * MIB:
        raise ThrottledError(
            f"{caller.name} has written its {quota:,} MiB for today, and may write again at "
            "midnight UTC. HYDRA_AGENT_DAILY_MIB sets the quota.",
            code="quota_exceeded",
        )
    try:
        yield
    except RefusalError as refusal:
        if refusal.recorded:
            _add(caller.name, count, body_bytes)
        raise
    _add(caller.name, count, body_bytes)


def _count_of(agent: str) -> _Count:
    today, count = timezone.now().date(), _counts.get(agent)
    if count is None or count.day != today:
        count = _counts[agent] = _Count(today, _saved(agent, today))
    return count


def _saved(agent: str, day: date) -> int:
    return sum(Usage.objects.filter(agent=agent, day=day).values_list("size", flat=True))


def _add(agent: str, count: _Count, body_bytes: int) -> None:
    with _counting:
        count.unsaved += body_bytes + BYTES_BESIDE_BODY
        if count.unsaved < SAVED_EVERY_BYTES:
            return
        size, count.unsaved = count.unsaved, 0
    # The write itself is stored by now, so its caller must hear that it is.
    with suppress(LockBusyError, Error), locked():
        count.saved = _saved(agent, count.day) + size
        Usage(agent, count.day, count.saved).save()
    if count.saved >= settings.HYDRA_AGENT_DAILY_MIB * MIB:
        logger.warning("The agent %s has used up its quota of bytes for today.", agent)
