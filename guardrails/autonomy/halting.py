"""Stopping everything takes one person. Starting again takes two."""

import time

from django.db.models import QuerySet

from guardrails.accounts.events import PasswordReset
from guardrails.accounts.models import Actor, Person, Role
from guardrails.accounts.roles import deciders
from guardrails.autonomy import events
from guardrails.autonomy.models import ResumeVote
from guardrails.autonomy.operations import HALT, VOTE_TO_RESUME
from guardrails.ledger.errors import HaltNotRecordedError, LockBusyError
from guardrails.ledger.halt_requests import HaltRequest, requested_halts
from guardrails.ledger.labels import SHELL, name_in
from guardrails.ledger.lock import LONGEST_HOLD
from guardrails.ledger.models import Event, EventQuerySet, Halt, Head
from guardrails.ledger.queries import events_about, unacknowledged_faults
from guardrails.ledger.writing import Recorder, writing
from guardrails.refusals import ConflictError, ForbiddenError
from guardrails.rules.text import require_text

KEEP_TRYING_SECONDS = LONGEST_HOLD + 3  # long enough for a stuck holder to be ended


def halt(*, reason: str, actor: Actor) -> Halt:
    """Halt the system. Halting again records the new reason, and clears the votes to resume."""
    HALT.require(actor)
    request = HaltRequest(actor.label, require_text(reason, "A reason"), Head.objects.get().seq)
    is_saved = request.save()  # from here on no write that a halt stops can succeed
    deadline = time.monotonic() + KEEP_TRYING_SECONDS
    while True:
        try:
            return _record(request)
        except LockBusyError as busy:
            if time.monotonic() < deadline:
                continue
            if not is_saved:
                raise
            raise HaltNotRecordedError(
                "The halt is in force, and no agent gets a yes. It is not in the ledger yet, "
                f"because the write lock {busy.cause}. It is recorded when the lock comes free."
            ) from None


def record_requested_halts() -> None:
    """For requests whose process gave up waiting for the lock, or was killed."""
    for request in requested_halts():
        _record(request)


def _record(request: HaltRequest) -> Halt:
    """Record a requested halt only once, though its own process and a sweep may both call this."""
    with writing(request, during_halt=True) as record:
        since = Event.objects.of(events.SystemHalted).filter(seq__gt=request.after_seq)
        reasons = [each.data.get("reason") for each in since.filter(actor=request.label)]
        if request.reason not in reasons:
            begin_halt(record, reason=request.reason)
        halted = record.head.halt or Halt.objects.latest("pk")
    request.forget()
    return halted


def begin_halt(record: Recorder, *, reason: str) -> Halt:
    head = record.head
    # Fixed now, so that removing people during the halt does not make resuming easier.
    needed = _votes_needed_now() if head.halt is None else None
    if head.halt is None:
        head.halt = Halt.objects.create(
            reason=reason, actor=record.actor.label, began_at=record.now
        )
    # Whoever voted to resume did so without knowing of this.
    head.halt.votes.all().delete()
    record(events.SystemHalted, head.halt, reason=reason, votes_needed=needed)
    return head.halt


def vote_to_resume(*, reason: str, answering: int | None = None, actor: Actor) -> Halt:
    """Add one person's vote, and resume if it was the last one needed.

    `answering` is the event of the newest reason to halt that the voter has read.
    """
    record_requested_halts()
    with VOTE_TO_RESUME.writing(actor) as record:
        assert isinstance(actor, Person)
        reason = require_text(reason, "A reason")
        halted = record.head.halt
        if halted is None:
            raise ConflictError("The system is not halted.", code="not_halted")
        if fault := unacknowledged_faults().first():
            raise ConflictError(
                f"Acknowledge the ledger's fault (event {fault.seq}) before voting to resume.",
                code="fault_unacknowledged",
            )
        if denial := vote_denial_reason(halted, actor):
            raise ForbiddenError(denial)
        if answering is not None:
            _require_answered(halted, answering)
        halted.votes.update_or_create(person=actor, defaults={"reason": reason, "at": record.now})
        record(events.ResumeVoted, halted, reason=reason)
        if not still_needed(halted):
            halted.ended_at = record.now
            halted.save()
            record.head.halt = None
            votes = {vote.person.name: vote.reason for vote in counted_votes(halted)}
            record(events.SystemResumed, halted, votes=votes)
    return halted


def reasons(halted: Halt) -> EventQuerySet:
    """Each order to halt that was given during this halt, the first one first."""
    return events_about(halted).of(events.SystemHalted)


def voters(halted: Halt) -> list[Person]:
    """Who may vote to resume. An admin who resets a colleague could otherwise vote as them."""
    began = reasons(halted).first()
    resets = (
        Event.objects.of(PasswordReset).filter(seq__gt=began.seq) if began else Event.objects.none()
    )
    last_reset_by = dict(resets.values_list("subject", "actor"))
    return [p for p in deciders() if last_reset_by.get(p.label, SHELL.label) == SHELL.label]


def counted_votes(halted: Halt) -> QuerySet[ResumeVote]:
    return halted.votes.filter(person__in=voters(halted)).select_related("person")


def vote_denial_reason(halted: Halt, person: Person) -> str | None:
    if person in voters(halted):
        return None
    return (
        f"An admin reset {person.name}'s password during this halt, so {person.name} cannot vote. "
        f"On the console's machine, `hydra-console user reset {person.name}` mends that."
    )


def still_needed(halted: Halt) -> str | None:
    """Whose vote the system is waiting for, in words."""
    roles = [vote.person.role for vote in counted_votes(halted)]
    began = reasons(halted).first()
    fixed = began and began.read(events.SystemHalted).votes_needed
    if (fixed or _votes_needed_now()) == 1:
        return None if roles else "the vote of the only supervisor or admin"
    if not roles:
        return "the votes of two people, one of them an admin"
    if Role.ADMIN not in roles:
        return "an admin's vote"
    return "a second person's vote" if len(roles) < 2 else None


def _votes_needed_now() -> int:
    return 1 if deciders().count() == 1 else 2


def _require_answered(halted: Halt, answering: int) -> None:
    if unseen := reasons(halted).filter(seq__gt=answering).last():
        raise ConflictError(
            f"{name_in(unseen.actor)} has given another reason to stay halted since: "
            f"{unseen.read(events.SystemHalted).reason} Vote again only if that is dealt with too.",
            code="another_reason",
        )
