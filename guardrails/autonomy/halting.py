"""Stopping everything takes one person. Starting again takes two."""

from guardrails.accounts.models import Actor, Person, Role
from guardrails.accounts.roles import deciders
from guardrails.autonomy import events
from guardrails.autonomy.operations import HALT, VOTE_TO_RESUME
from guardrails.ledger.models import Halt
from guardrails.ledger.queries import unacknowledged_faults
from guardrails.ledger.writing import Recorder
from guardrails.refusals import ConflictError
from guardrails.rules.text import require_text


def halt(*, reason: str, actor: Actor) -> Halt:
    """Halt the system. Halting again records the new reason, and clears the votes to resume."""
    with HALT.writing(actor) as record:
        return begin_halt(record, reason=require_text(reason, "A reason"))


def begin_halt(record: Recorder, *, reason: str) -> Halt:
    head = record.head
    if head.halt is None:
        head.halt = Halt.objects.create(
            reason=reason, actor=record.actor.label, began_at=record.now
        )
    # Whoever voted to resume did so without knowing of this.
    head.halt.votes.all().delete()
    record(events.SystemHalted, head.halt, reason=reason)
    return head.halt


def vote_to_resume(*, reason: str, actor: Actor) -> Halt:
    """Add one person's vote, and resume if it was the last one needed."""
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
        halted.votes.update_or_create(person=actor, defaults={"reason": reason, "at": record.now})
        record(events.ResumeVoted, halted, reason=reason)
        if not still_needed(halted):
            halted.ended_at = record.now
            halted.save()
            record.head.halt = None
            votes = {vote.person.name: vote.reason for vote in halted.votes.all()}
            record(events.SystemResumed, halted, votes=votes)
    return halted


def still_needed(halted: Halt) -> str | None:
    """Whose vote the system is waiting for, in words."""
    roles = [vote.person.role for vote in halted.votes.select_related("person")]
    if deciders().count() == 1:
        return None if roles else "the vote of the only supervisor or admin"
    if not roles:
        return "the votes of two people, one of them an admin"
    if Role.ADMIN not in roles:
        return "an admin's vote"
    return "a second person's vote" if len(roles) < 2 else None
