"""The scheduled verification, what people do about a fault, and changing the ledger's key."""

import time
import uuid
from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.utils import timezone

from guardrails.accounts.models import Actor
from guardrails.autonomy.halting import begin_halt
from guardrails.ledger import events, signing
from guardrails.ledger.labels import SYSTEM
from guardrails.ledger.models import Event, Head
from guardrails.ledger.queries import unacknowledged_faults
from guardrails.ledger.writing import Recorder, writing
from guardrails.refusals import ConflictError
from guardrails.rules.text import require_text
from guardrails.rules.verifying import Fault
from guardrails.verification.examination import Examination
from guardrails.verification.models import Verification
from guardrails.verification.operations import (
    ACKNOWLEDGE_FAULT,
    REQUEST_VERIFICATION,
    ROTATE_LEDGER_KEY,
)

# The rest between two verifications is this many times their length, if that is longer than
# HYDRA_VERIFY_SECONDS: however long the ledger, they take a twentieth of one core.
REST = 20


@dataclass(frozen=True)
class Finding:
    """The subject that an event of a fault shares with its acknowledgement."""

    label: str


def verify_when_due() -> None:
    waiting = Verification.objects.filter(due_at__gt=timezone.now())
    is_unbegun = Head.objects.filter(seq=0).exists() and not Event.objects.exists()
    if waiting.exists() or is_unbegun:
        return
    with writing(SYSTEM, during_halt=True) as record:
        if waiting.exists():
            return
        # Keeps other workers off. If this one dies, another takes over at that time.
        verification, _ = Verification.objects.get_or_create(pk=1)
        verification.due_at = record.now + rest(verification.took)
        verification.save()
    verify()


def verify() -> Verification:
    """Examine everything now. What is newly wrong goes on record, once, and halts the system."""
    began = time.monotonic()
    examination = Examination()
    examination.read()
    with writing(SYSTEM, during_halt=True) as record:
        examination.conclude(record.head)
        if examination.faults:
            examination.mend(record.head)
        _record_changes(examination, record)
        took = timedelta(seconds=time.monotonic() - began)
        verification = Verification(
            pk=1,
            due_at=record.now + rest(took),
            finished_at=record.now,
            took=took,
            seq=record.head.seq,
            hash=record.head.hash,
            faults=[asdict(fault) for fault in examination.faults],
        )
        verification.save()
    return verification


def request_verification(*, actor: Actor) -> None:
    """Have a worker verify now. It may take minutes, which no page should wait for."""
    with REQUEST_VERIFICATION.writing(actor) as record:
        make_due(record)


def make_due(record: Recorder) -> None:
    Verification.objects.update_or_create(pk=1, defaults={"due_at": record.now})


def acknowledge_fault(*, found: Event, reason: str, actor: Actor) -> Event:
    """Say that a person has looked. It lets people vote to resume, and mends nothing."""
    with ACKNOWLEDGE_FAULT.writing(actor) as record:
        reason = require_text(reason, "A reason")
        if not unacknowledged_faults().filter(seq=found.seq).exists():
            raise ConflictError(
                f"Event {found.seq} is acknowledged already, or is no fault.", code="acknowledged"
            )
        return record(
            events.FaultAcknowledged, Finding(found.subject), found=found.seq, reason=reason
        )


def rotate_ledger_key(*, actor: Actor) -> Event:
    with ROTATE_LEDGER_KEY.writing(actor) as record:
        return signing.hand_over(record)


def _record_changes(examination: Examination, record: Recorder) -> None:
    """One edit can break several things, so all that one pass finds is one event: one failure."""
    present = {fault.fingerprint: fault for fault in examination.faults}
    if gone := [each for name, each in examination.known.items() if name not in present]:
        record(events.FaultCleared, SYSTEM, **_described(gone))
    if new := [each for name, each in present.items() if name not in examination.known]:
        found = record(events.FaultFound, Finding(f"fault:{uuid.uuid4()}"), **_described(new))
        begin_halt(record, reason=f"The ledger failed verification. {found.data['reason']}")


def _described(faults: list[Fault]) -> dict[str, Any]:
    more = f" (And {len(faults) - 1:,} more.)" if len(faults) > 1 else ""
    return {"reason": faults[0].message + more, "faults": [asdict(fault) for fault in faults]}


def rest(took: timedelta) -> timedelta:
    return max(timedelta(seconds=settings.HYDRA_VERIFY_SECONDS), REST * took)
