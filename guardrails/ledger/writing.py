"""The one way to write: under the ledger's lock, halt first, with events in the same commit."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, ParamSpec, overload

from django.db import transaction
from django.utils import timezone

from guardrails.ledger import events, keys
from guardrails.ledger.batching import open_batch
from guardrails.ledger.errors import SystemHaltedError
from guardrails.ledger.halt_requests import refuse_if_halt_requested
from guardrails.ledger.labels import SYSTEM, Labelled, is_human
from guardrails.ledger.lock import locked as locked
from guardrails.ledger.models import Event, Head
from guardrails.ledger.prepared import insert_one, update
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

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """An error in here undoes this step's rows and events, and leaves the rest of the write."""
        before = self.head.seq, self.head.hash
        try:
            with transaction.atomic():
                yield
        except Exception:
            self.head.seq, self.head.hash = before
            raise

    def refuse_if_halted(self) -> None:
        if self.head.halt is not None:
            raise SystemHaltedError(self.head.halt.reason)
        refuse_if_halt_requested()

    def keeping(self, refusal: RefusalError) -> RefusalError:
        """`raise record.keeping(error)` commits what was written so far, and then refuses."""
        refusal.recorded = True
        return refusal


@contextmanager
def writing(actor: Labelled, *, during_halt: bool = False) -> Iterator[Recorder]:
    """Change state and record why, together or not at all.

    Every other writer waits meanwhile: never hold this across a subprocess or a network call.
    Rows read before it may be stale, so read again whatever the decision rests on.
    """
    if is_writing.get():
        raise RuntimeError("Already writing: pass the open recorder down instead.")
    if not during_halt and not open_batch.get():
        refuse_if_halt_requested()  # so that the halt waits behind nobody new
    kept = None
    token = is_writing.set(True)
    try:
        with locked(urgent=is_human(actor.label)) as head:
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
            if not during_halt:
                refuse_if_halt_requested()  # this write may be the one that the halt waits for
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
