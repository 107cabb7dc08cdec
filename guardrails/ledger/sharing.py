"""One commit for writers who would otherwise queue for the ledger's lock."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from django.db import Error, transaction
from django.db.transaction import TransactionManagementError

from guardrails.ledger.batching import batched
from guardrails.ledger.errors import LockBusyError
from guardrails.ledger.lock import locked
from guardrails.ledger.models import Head

Result = TypeVar("Result")
Batch = list[tuple[Callable[[], Any], Future[Any]]]


class SharedCommit:
    """Runs the writes of several threads under one lock, and waits for the disk once.

    No caller hears of its outcome before the commit. An error of the database undoes them all,
    and every caller gets it. Any other undoes only its own write, and is its own caller's alone.
    A write may be undone and run again, so it must do nothing outside the database.
    """

    def __init__(self) -> None:
        self.waiting: Batch = []
        self.changed = threading.Condition()
        self.busy = False

    def __call__(self, write: Callable[[], Result]) -> Result:
        [outcome] = self.commit_all([write])
        return outcome.result()

    def commit_all(self, writes: list[Callable[[], Result]]) -> list[Future[Result]]:
        """The same for one thread that has several writes. Each outcome is done on return."""
        outcomes: list[Future[Result]] = [Future() for _ in writes]
        with self.changed:
            self.waiting += zip(writes, outcomes, strict=True)
            self.changed.wait_for(lambda: all(map(Future.done, outcomes)) or not self.busy)
            if leads := not all(map(Future.done, outcomes)):
                self.busy, batch, self.waiting = True, self.waiting, []
        if leads:
            try:
                self._commit(batch)
            finally:
                with self.changed:
                    self.busy = False
                    self.changed.notify_all()
        return outcomes

    def _commit(self, batch: Batch) -> None:
        try:
            writes = [write for write, _ in batch]
            with locked() as head:
                results = _together(writes, head) or list(map(_attempt, writes))
        except Exception as error:
            if isinstance(error, LockBusyError):  # or those behind would wait as long again
                with self.changed:
                    batch, self.waiting = batch + self.waiting, []
            results = [error] * len(batch)
        for (_, outcome), result in zip(batch, results, strict=True):
            if isinstance(result, Exception):
                outcome.set_exception(result)
            else:
                outcome.set_result(result)


def _together(writes: list[Callable[[], Any]], head: Head) -> list[Any] | None:
    """The quick way, for when none fails. If one does, all are undone, and this returns None."""
    try:
        with transaction.atomic(), batched(head):
            results = [write() for write in writes]
            return None if transaction.get_rollback() else results
    except Exception as error:
        if isinstance(error, Error) and not isinstance(error, TransactionManagementError):
            raise
        return None


def _attempt(write: Callable[[], Result]) -> Result | Exception:
    try:
        return write()
    except Error:
        raise  # the transaction may be lost, and then its commit would pass in silence
    except Exception as error:
        return error


shared_commit = SharedCommit()
