"""The one way to write: under the ledger's lock, halt first, with events in the same commit."""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, ParamSpec, overload

from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from guardrails.ledger import events, keys
from guardrails.ledger.errors import SystemHaltedError
from guardrails.ledger.labels import SYSTEM, Labelled
from guardrails.ledger.models import Event, Head
from guardrails.ledger.prepared import Prepared, insert_one, update
from guardrails.refusals import RefusalError
from guardrails.rules import chain
from guardrails.rules.events import EventData, require_declared

Fields = ParamSpec("Fields")

is_writing = ContextVar("is_writing", default=False)


class Recorder:
    """Appends events for one actor. A function that takes one is a step of a larger write."""

    def __init__(self, head: Head, actor: Labelled) -> None:
        self.head = head
        self.actor = actor
        self.now = timezone.now()

    @overload
    def __call__(
        self,
        kind: Callable[Fields, EventData],
        subject: Labelled,
        /,
        *_: Fields.args,
        **data: Fields.kwargs,
    ) -> Event: ...

    @overload
    def __call__(self, kind: str, subject: Labelled, /, **data: Any) -> Event: ...

    def __call__(self, kind: Any, subject: Labelled, /, *_: Any, **data: Any) -> Event:
        """Record that `kind` happened to `subject`. `data` holds the fields that it declares."""
        head = self.head
        fields = {
            "seq": head.seq + 1,
            "at": self.now,
            "kind": require_declared(kind, data),
            "actor": self.actor.label,
            "subject": subject.label,
        }
        signed = chain.sign(
            {**fields, "format": chain.FORMAT, "prev": head.hash, "key": head.key_id, "data": data},
            keys.signing_key(head.key_id),
        )
        event = insert_one(Event(**fields, **vars(signed), agent=data.get("agent") or ""))
        head.seq, head.hash = event.seq, event.hash
        return event

    def as_system(self) -> "Recorder":
        """For what the console does by itself in the course of someone else's write."""
        recorder = Recorder(self.head, SYSTEM)
        recorder.now = self.now
        return recorder

    def refuse_if_halted(self) -> None:
        if self.head.halt is not None:
            raise SystemHaltedError(self.head.halt.reason)

    def keeping(self, refusal: RefusalError) -> RefusalError:
        """`raise record.keeping(error)` commits what was written so far, and then refuses."""
        refusal.recorded = True
        return refusal


@contextmanager
def locked() -> Iterator[Head]:
    """A transaction that excludes every other writer."""
    with ExitStack() as turn:
        if connection.vendor == "sqlite" and not connection.in_atomic_block:
            # SQLite's own waiters sleep and retry, and the unlucky wait for seconds. These queue.
            folder = os.open(Path(connection.settings_dict["NAME"]).parent, os.O_RDONLY)
            turn.callback(os.close, folder)
            fcntl.flock(folder, fcntl.LOCK_EX)
        with transaction.atomic():
            transaction.on_commit(turn.close)  # before any callback that writes
            yield _locked_head()[0]


@Prepared
def _locked_head() -> QuerySet[Head]:
    return Head.objects.select_for_update().filter(pk=1)


@contextmanager
def writing(actor: Labelled, *, during_halt: bool = False) -> Iterator[Recorder]:
    """Change state and record why, together or not at all.

    Every other writer waits meanwhile: never hold this across a subprocess or a network call.
    Rows read before it may be stale, so read again whatever the decision rests on.
    """
    if is_writing.get():
        raise RuntimeError("Already writing: pass the open recorder down instead.")
    kept = None
    token = is_writing.set(True)
    try:
        with locked() as head:
            record = Recorder(head, actor)
            if not during_halt:
                record.refuse_if_halted()
            began_at = head.seq
            if began_at == 0:
                _begin(record.as_system())
            try:
                yield record
            except RefusalError as refusal:
                if not refusal.recorded:
                    raise
                kept = refusal
            if head.seq != began_at:
                update(head)
            # Callbacks that run on commit may start writes of their own.
            is_writing.set(False)
    finally:
        is_writing.reset(token)
    if kept:
        raise kept


def _begin(record: Recorder) -> None:
    """Only an empty ledger gets a new key unasked."""
    public = keys.create_key().public_key()
    record.head.key_id = chain.key_id(public)
    record(events.LedgerStarted, SYSTEM, public_key=keys.public_pem(public))
