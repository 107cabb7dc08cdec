"""Work for Celery. The database is the truth, and the broker only wakes workers."""

import logging
from typing import Any

from celery import Task
from django.db import transaction
from kombu.exceptions import KombuError

from guardrails.ledger.errors import LockBusyError, SystemHaltedError

logger = logging.getLogger(__name__)


class Sweep(Task):  # type: ignore[type-arg]
    """A task that looks for due work, and leaves for a later round what it cannot write now."""

    def __call__(self, *args: Any, **kwargs: Any) -> None:
        try:
            super().__call__(*args, **kwargs)
        except SystemHaltedError:
            logger.debug("%s waits for the halt to end.", self.name)
        except LockBusyError:
            logger.debug("%s waits for the write lock.", self.name)


def wake(task: "Task[Any, Any]", *args: Any) -> None:
    """Queue `task` once the write has committed. If the broker is away, a sweep finds the work."""

    def send() -> None:
        try:
            task.apply_async(args, retry=False)
        except (KombuError, OSError) as error:
            logger.warning("The broker did not take %s: %s", task.name, error)

    # The write is stored by then, so no failure here may reach its caller as if it were not.
    transaction.on_commit(send, robust=True)
