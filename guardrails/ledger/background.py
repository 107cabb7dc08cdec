"""Work for Celery. The database is the truth, and the broker only wakes workers."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from celery import Task
from django.db import InterfaceError, OperationalError, transaction
from kombu.exceptions import KombuError

from guardrails.ledger.errors import LockBusyError, SystemHaltedError
from guardrails.refusals import SetupError

logger = logging.getLogger(__name__)

# These would stop the next row too.
NOT_THE_ROWS_FAULT = (
    SystemHaltedError,
    LockBusyError,
    SetupError,
    InterfaceError,
    OperationalError,
)
_failing: set[str] = set()


class Sweep(Task):  # type: ignore[type-arg]
    """A task that looks for due work, and leaves for a later round what it cannot write now."""

    def __call__(self, *args: Any, **kwargs: Any) -> None:
        try:
            super().__call__(*args, **kwargs)
        except SystemHaltedError:
            logger.debug("%s waits for the halt to end.", self.name)
        except LockBusyError:
            logger.debug("%s waits for the write lock.", self.name)


@contextmanager
def skipping_on_error(what: str) -> Iterator[None]:
    """Around a sweep's whole write for one row, so that a bad row holds up no other.

    Every round tries it again, but it is logged only when it begins to fail.
    """
    try:
        yield
    except NOT_THE_ROWS_FAULT:
        raise
    except Exception:
        if what not in _failing:
            logger.exception("A sweep skips this until it works again: %s", what)
        _failing.add(what)
    else:
        _failing.discard(what)


def wake(task: "Task[Any, Any]", *args: Any) -> None:
    """Queue `task` once the write has committed. If the broker is away, a sweep finds the work."""

    def send() -> None:
        try:
            task.apply_async(args, retry=False)
        except (KombuError, OSError) as error:
            logger.warning("The broker did not take %s: %s", task.name, error)

    # The write is stored by then, so no failure here may reach its caller as if it were not.
    transaction.on_commit(send, robust=True)
