"""The scheduled verification, what people do about a fault, and changing the ledger's key."""

import time
import uuid
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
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
from guardrails.verification import reading, resuming
from guardrails.verification.examination import Examination
from guardrails.verification.models import SavedExamination, Verification
from guardrails.verification.operations import (
    ACKNOWLEDGE_FAULT,
    REQUEST_VERIFICATION,
    ROTATE_LEDGER_KEY,
)
from guardrails.verification.upgrading import record_present_state

# Each round reads this many old events again, plus one for each new event. So the rereading
# reaches the head however fast the ledger grows.
REREAD = 4000
RECENT, OLD = "recent", "old"  # the examination that stays at the head, and the one that rereads

# When this process last verified. It is monotonic, so that neither a changed clock nor an edited
# `due_at` can put verification off.
_last_round = time.monotonic()


@dataclass(frozen=True)
class _FaultSubject:
    """The subject that an event of a fault shares with its acknowledgement."""

    label: str


def verify_when_due() -> None:
    is_unbegun = Head.objects.filter(seq=0).exists() and not Event.objects.exists()
    if is_unbegun or not _is_due():
        return
    with writing(SYSTEM, during_halt=True) as record:
        if not _is_due():
            return
        # Keeps other workers off. If this one dies, another takes over at that time.
        Verification.objects.update_or_create(pk=1, defaults={"due_at": record.now + rest()})
    verify_round()


def verify_round() -> Verification:
    """Check the new events and all that is live, and read some of the old events again."""
    began, previous_end = time.monotonic(), _last_finished()
    if (recent := resuming.resume(RECENT)) is None:
        return verify()
    old = resuming.resume(OLD) or Examination()
    if old.catch_up(most=REREAD + reading.last_seq() - recent.verifier.seq):
        return _finish(old, None, began=began, previous_end=previous_end)
    recent.catch_up()
    recent.verifier.faults.adopt(old.verifier.faults)
    return _finish(recent, old, began=began, previous_end=previous_end)


def verify() -> Verification:
    """Examine everything now. What is newly wrong goes on record, once, and halts the system."""
    return _finish(Examination(), None, began=time.monotonic(), previous_end=_last_finished())


def _finish(
    examination: Examination,
    old: Examination | None,
    *,
    began: float,
    previous_end: datetime | None,
) -> Verification:
    global _last_round
    examination.read()
    record_present_state(examination)
    saved = {RECENT: examination.saved(), **({OLD: old.saved()} if old else {})}
    signed = resuming.signed(saved, key_id=examination.verifier.key_id)
    with writing(SYSTEM, during_halt=True) as record:
        examination.conclude(record.head)
        if examination.faults:
            examination.mend(record.head)
        # Another worker finished a round meanwhile, and may know of faults that this one does not.
        is_overtaken = _last_finished() != previous_end
        _record_changes(examination, record, clears=not is_overtaken)
        verification = Verification(
            pk=1,
            due_at=record.now + rest(),
            finished_at=record.now,
            took=timedelta(seconds=time.monotonic() - began),
            seq=record.head.seq,
            hash=record.head.hash,
            reread_at=examination.began_at,
            reread_seq=old.verifier.seq if old else 0,
            faults=[asdict(fault) for fault in examination.faults],
        )
        if not is_overtaken:
            verification.save()
            SavedExamination.objects.all().delete()
            SavedExamination.objects.bulk_create(signed)
    _last_round = time.monotonic()
    return verification


def _is_due() -> bool:
    """A time further ahead than one interval was set before the clock went back."""
    now = timezone.now()
    resting = Verification.objects.filter(due_at__gt=now, due_at__lte=now + rest())
    return not resting.exists() or time.monotonic() - _last_round > 2 * rest().total_seconds()


def _last_finished() -> datetime | None:
    return Verification.objects.values_list("finished_at", flat=True).first()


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
            events.FaultAcknowledged, _FaultSubject(found.subject), found=found.seq, reason=reason
        )


def rotate_ledger_key(*, actor: Actor) -> Event:
    with ROTATE_LEDGER_KEY.writing(actor) as record:
        return signing.hand_over(record)


def _record_changes(examination: Examination, record: Recorder, *, clears: bool) -> None:
    """One edit can break several things, so all that one pass finds is one event: one failure."""
    present = {fault.fingerprint: fault for fault in examination.faults}
    gone = [each for name, each in examination.known.items() if name not in present]
    if gone and clears:
        record(events.FaultCleared, SYSTEM, **_described(gone))
    if new := [each for name, each in present.items() if name not in examination.known]:
        found = record(events.FaultFound, _FaultSubject(f"fault:{uuid.uuid4()}"), **_described(new))
        begin_halt(record, reason=f"The ledger failed verification. {found.data['reason']}")


def _described(faults: list[Fault]) -> dict[str, Any]:
    more = f" (And {len(faults) - 1:,} more.)" if len(faults) > 1 else ""
    return {"reason": faults[0].message + more, "faults": [asdict(fault) for fault in faults]}


def rest() -> timedelta:
    """The interval between two rounds."""
    return timedelta(seconds=settings.HYDRA_VERIFY_SECONDS)
