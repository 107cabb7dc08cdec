"""Facts go up through the ledger: a follower reads it by a cursor, and sees each event once.

An event whose handler fails is set aside, so that later ones still count, and every round tries
it again. It has a cursor of its own until then.
"""

from collections.abc import Callable, Collection

from django.db.models import QuerySet

from guardrails.ledger.background import skipping_on_error
from guardrails.ledger.labels import SYSTEM
from guardrails.ledger.models import Cursor, Event
from guardrails.ledger.writing import Recorder, writing

Handler = Callable[[Event, Recorder], None]

# Events handled under one hold of the lock.
BATCH = 200


def follow(
    name: str, kinds: Collection[str], handle: Handler, *, during_halt: bool = False
) -> None:
    """Hand each new event of these kinds to `handle`, whose writes commit with the cursor."""
    if failed := _set_aside(name)[:BATCH]:
        with writing(SYSTEM, during_halt=during_halt) as record:
            for cursor in failed.all():  # read again, under the lock
                if _is_handled(name, cursor.seq, handle, record):
                    cursor.delete()
    events = Event.objects.filter(kind__in=kinds)
    position = Cursor.objects.filter(name=name).values_list("seq", flat=True)
    while events.filter(seq__gt=position.first() or 0).exists():
        with writing(SYSTEM, during_halt=during_halt) as record:
            read_on(name, kinds, handle, record, limit=BATCH)


def read_on(
    name: str,
    kinds: Collection[str],
    handle: Handler,
    record: Recorder,
    *,
    limit: int | None = None,
) -> None:
    """Follow as a step of a write that must come after everything in the ledger so far."""
    cursor, _ = Cursor.objects.get_or_create(name=name)
    unread = Event.objects.filter(kind__in=kinds, seq__gt=cursor.seq)
    if seqs := list(unread.values_list("seq", flat=True)[:limit]):
        for seq in seqs:
            if not _is_handled(name, seq, handle, record):
                Cursor.objects.get_or_create(name=f"{name} failed at {seq}", seq=seq)
        cursor.seq = seqs[-1]
        cursor.save()


def forget_follower(name: str) -> None:
    (Cursor.objects.filter(name=name) | _set_aside(name)).delete()


def _set_aside(name: str) -> QuerySet[Cursor]:
    return Cursor.objects.filter(name__startswith=f"{name} failed at ").order_by("seq")


def _is_handled(name: str, seq: int, handle: Handler, record: Recorder) -> bool:
    with skipping_on_error(f"event {seq}, for {name}"), record.savepoint():
        handle(Event.objects.get(seq=seq), record)
        return True
    return False
