"""The write lock. Every writer takes it, so no wait for it and no hold of it may be endless.

A writer waits `LONGEST_WAIT` seconds, and is then refused with the holder's name. A holder that
keeps it for `LONGEST_HOLD` is ended and its write undone: by PostgreSQL, or on SQLite by `serve`.
Losing one unacknowledged write is a smaller harm than a console that nobody can halt.
"""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from django.db import OperationalError, connection, transaction
from django.db.models import QuerySet

from guardrails.ledger import lock_postgres, lock_sqlite
from guardrails.ledger.batching import open_batch
from guardrails.ledger.errors import LockBusyError
from guardrails.ledger.holders import Holder
from guardrails.ledger.models import Head
from guardrails.ledger.prepared import Prepared

logger = logging.getLogger(__name__)

LONGEST_WAIT = 8  # seconds, and less than the client waits for an answer
LONGEST_HOLD = 15
SUSPECT_HOLD = 3

# Of one process's agents and workers, one at a time waits for the lock. People skip this queue.
_queue = threading.Lock()


@contextmanager
def locked(*, urgent: bool = False) -> Iterator[Head]:
    """A transaction that excludes every other writer. A person's write is `urgent`."""
    if batch := open_batch.get():
        with transaction.atomic(savepoint=False):
            yield batch.head
        return
    if connection.in_atomic_block:
        with transaction.atomic():
            yield _locked_head()[0]
        return
    with ExitStack() as turn, ExitStack() as write:
        try:
            with _place_in_queue(urgent) as seconds, ExitStack() as attempt:
                head = _take(seconds, turn, attempt)
                write.push(attempt.pop_all())
        except TimeoutError:
            turn.close()
            refusal = LockBusyError(LONGEST_WAIT, holder())
            logger.warning("%s", refusal)
            raise refusal from None
        yield head


def holder() -> Holder | None:
    return lock_sqlite.holder() if connection.vendor == "sqlite" else lock_postgres.holder()


def stuck_holder() -> Holder | None:
    """Whoever keeps the lock for the next `SUSPECT_HOLD` seconds. If nobody does, this is quick."""
    first, deadline = holder(), time.monotonic() + SUSPECT_HOLD
    while first and time.monotonic() < deadline:
        time.sleep(0.05)
        if holder() != first:
            return None
    return first


@contextmanager
def _place_in_queue(urgent: bool) -> Iterator[float]:
    """Yields the seconds that are left to wait."""
    if urgent:
        yield LONGEST_WAIT
        return
    deadline = time.monotonic() + LONGEST_WAIT
    if not _queue.acquire(timeout=LONGEST_WAIT):
        raise TimeoutError
    try:
        yield max(deadline - time.monotonic(), 0.01)
    finally:
        _queue.release()


def _take(seconds: float, turn: ExitStack, write: ExitStack) -> Head:
    try:
        if connection.vendor == "sqlite":
            turn.enter_context(lock_sqlite.turn(seconds))
            write.enter_context(transaction.atomic())
            transaction.on_commit(turn.close)  # before any callback that writes
        else:
            write.enter_context(transaction.atomic())
            lock_postgres.limit(wait=seconds, hold=LONGEST_HOLD)
        return _locked_head()[0]
    except OperationalError as error:
        if lock_sqlite.is_busy(error.__cause__) or lock_postgres.is_busy(error.__cause__):
            raise TimeoutError from error
        raise


@Prepared
def _locked_head() -> QuerySet[Head]:
    return Head.objects.select_for_update().filter(pk=1)
