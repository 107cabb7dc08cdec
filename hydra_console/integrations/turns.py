"""Taking turns with an outside service: one worker at a time, and longer pauses after failures."""

import threading
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import timedelta

from django.db import DatabaseError, connection
from django.db.models import QuerySet
from django.utils import timezone

from guardrails.ledger.labels import Labelled
from hydra_console.integrations.models import Lease

LEASE = timedelta(seconds=60)
FIRST_PAUSE = 2
LONGEST_PAUSE = 300
LONGEST_RETRY_AFTER = 3600
FAILURES_BEFORE_ALARM = 3


class Turn:
    """The right to talk to one service. It lapses by itself if its worker dies."""

    def __init__(self, service: Labelled) -> None:
        self.name, self.holder = service.label, uuid.uuid4()

    def take(self) -> bool:
        now = timezone.now()
        lease = {"holder": self.holder, "until": now + LEASE}
        _, is_new = Lease.objects.get_or_create(name=self.name, defaults=lease)
        return is_new or bool(Lease.objects.filter(name=self.name, until__lte=now).update(**lease))

    def renew(self) -> bool:
        """False if the turn lapsed and another worker has had one since."""
        return bool(self._lease().update(until=timezone.now() + LEASE))

    @contextmanager
    def kept(self) -> Iterator[None]:
        """Renew the turn during a wait that may outlast it, for as long as this worker lives."""
        done = threading.Event()

        def keep() -> None:
            while not done.wait(LEASE.total_seconds() / 3):
                with closing(connection), suppress(DatabaseError):
                    self.renew()

        keeper = threading.Thread(target=keep, daemon=True)
        keeper.start()
        try:
            yield
        finally:
            done.set()
            keeper.join()

    def end(self) -> None:
        self._lease().delete()

    def _lease(self) -> QuerySet[Lease]:
        return Lease.objects.filter(name=self.name, holder=self.holder)


@contextmanager
def turn_with(service: Labelled) -> Iterator[Turn | None]:
    """None if another worker is at it."""
    turn = Turn(service)
    if not turn.take():
        yield None
        return
    # An unforeseen error leaves the lease to lapse, so a fault cannot repeat every second.
    yield turn
    turn.end()


def is_busy(service: Labelled) -> bool:
    return Lease.objects.filter(name=service.label, until__gt=timezone.now()).exists()


def pause_after(failures: int, retry_after: float = 0) -> timedelta:
    doubled = min(FIRST_PAUSE * 2 ** min(failures - 1, 20), LONGEST_PAUSE)
    return timedelta(seconds=max(doubled, min(retry_after, LONGEST_RETRY_AFTER)))
