"""One pass over the live ledger and the state beside it. It writes nothing."""

import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from itertools import islice
from typing import Any, Self

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from django.utils import timezone

from guardrails.ledger import keys
from guardrails.ledger.events import FaultCleared, FaultFound
from guardrails.ledger.models import Event, Head
from guardrails.ledger.replay import Rows
from guardrails.ledger.tables import TABLES
from guardrails.refusals import InvalidError, SetupError
from guardrails.rules.checkpoints import Checkpoint, departure
from guardrails.rules.verifying import Content, Fault, Verifier, missing, public_key, sha256
from guardrails.verification import reading, state
from guardrails.verification.models import Verification, Witness

BATCH = 2000  # events, between two comparisons of the rows that they finished

Progress = Callable[[], object]


class Examination:
    """`read` takes the time, and holds up no writer. `conclude` is quick, and may share a write."""

    def __init__(self, key: Ed25519PublicKey | None = None) -> None:
        self.verifier = Verifier(key or _first_key(), spare_key=key_on_disk)
        # Faults on record, by fingerprint. Only a verified event can put one here.
        self.known: dict[str, Fault] = {}
        self.rows = Rows()
        self.began_at = timezone.now()
        self._stored: list[Fault] = []
        self._surplus: list[Fault] | None = None  # counted once, on first reaching the head
        self._position = -1

    @property
    def faults(self) -> list[Fault]:
        return self.verifier.faults.listed()

    def catch_up(self, progress: Progress = lambda: None, *, most: int = sys.maxsize) -> bool:
        """Read about `most` events at most, and say whether that reached the end."""
        for _ in range(0, most, BATCH):
            if self.read_on(progress, most=BATCH) < BATCH:
                return True
            with reading.snapshot():
                state.forget_finished(self.rows)
        return False

    def read(self, progress: Progress = lambda: None) -> None:
        """Check the events that are new to this pass, the rows they changed, and all live rows."""
        self.catch_up(progress)
        tables, rows = TABLES.values(), self.rows
        with reading.snapshot():
            self.read_on(progress)
            self._stored = [fault for table in tables for fault in state.compare(table, rows)]
            if self._surplus is None:
                self._surplus = [fault for table in tables for fault in state.surplus(table, rows)]
        self.read_on(progress)

    def is_at_sound_head(self) -> bool:
        """Read to the end, and say whether the head row matches the last event."""
        with reading.snapshot():
            self.read_on()
            head = Head.objects.first() or Head()
        end = (self.verifier.seq, self.verifier.hash, self.verifier.key_id)
        return (head.seq, head.hash, head.key_id) == end

    def saved(self) -> dict[str, Any]:
        """All that a later round needs to go on from here. Take it before `conclude`."""
        verifier = self.verifier
        return {
            "keys": {name: keys.public_pem(key) for name, key in verifier.keys.items()},
            "end": [verifier.seq, verifier.hash, verifier.key_id, verifier.after_fault],
            "faults": verifier.faults.saved(),
            "known": [vars(fault) for fault in self.known.values()],
            "surplus": self._surplus and [vars(fault) for fault in self._surplus],
            "rows": self.rows.saved(),
            "began_at": self.began_at.isoformat(),
        }

    @classmethod
    def restored(cls, saved: Mapping[str, Any]) -> Self:
        self = cls()
        verifier = self.verifier
        verifier.keys = {name: public_key(pem) for name, pem in saved["keys"].items()}
        verifier.seq, verifier.hash, verifier.key_id, verifier.after_fault = saved["end"]
        verifier.faults.restore(saved["faults"])
        self.known = {(fault := Fault(**each)).fingerprint: fault for each in saved["known"]}
        self._surplus = saved["surplus"] and [Fault(**each) for each in saved["surplus"]]
        self.rows.restore(saved["rows"])
        self.began_at, self._position = datetime.fromisoformat(saved["began_at"]), verifier.seq
        return self

    def conclude(self, head: Head) -> None:
        """Call it under the lock or in a snapshot, with the head as it stands there."""
        self.read_on()
        verifier = self.verifier
        if head.seq and not key_on_disk(head.key_id):
            # Anyone can make a chain that agrees with itself. Ours ends in a key on our disk.
            keys.signing_key(verifier.key_id or head.key_id)
        verifier.faults.add(*self._head_faults(head), *self._lost_history(head))
        verifier.faults.add(*self._stored, *self._surplus or ())

    def hold_to(self, checkpoint: Checkpoint) -> None:
        """Add a fault for each way in which the ledger contradicts `checkpoint`."""
        verifier = self.verifier
        found = hash_at(checkpoint.seq)
        verifier.faults.add(*checkpoint.faults(keys=verifier.keys, last=verifier.seq, found=found))

    def mend(self, head: Head) -> None:
        """Point a damaged head row at the chain's real end, so that events can be added again."""
        verifier = self.verifier
        # Where the chain's end is lost or damaged, only the head knows of a last rotation.
        is_in_doubt = verifier.after_fault or head.seq > verifier.seq
        if not (is_in_doubt and key_on_disk(head.key_id)):
            head.key_id = verifier.key_id
        if head.seq <= verifier.seq:
            head.seq, head.hash = verifier.seq, verifier.hash
        head.save()

    def read_on(self, progress: Progress = lambda: None, *, most: int | None = None) -> int:
        """Check and replay the next events, and return how many there were."""
        count = 0
        for line, copies in islice(reading.rows(Event.objects.all(), after=self._position), most):
            count += 1
            self._position = line.seq
            progress()
            if (event := self.verifier.check(line)) is None:
                continue
            if altered := reading.altered_copies(copies, event):
                message = f"Event {line.seq} is filed under another {altered[0]} than it signed."
                self.verifier.faults.add(Fault("copy", line.seq, message, sha256(repr(copies))))
            self.rows.see(event)
            self._note_faults(event)
        return count

    def _note_faults(self, event: Content) -> None:
        if event["kind"] == FaultFound.KIND:
            faults = (Fault(**each) for each in event["data"].get("faults", []))
            self.known |= {fault.fingerprint: fault for fault in faults}
        elif event["kind"] == FaultCleared.KIND:
            for each in event["data"]["faults"]:
                self.known.pop(Fault(**each).fingerprint, None)

    def _head_faults(self, head: Head) -> Iterator[Fault]:
        verifier = self.verifier
        end = (verifier.seq, verifier.hash, verifier.key_id)
        if head.seq > verifier.seq:
            yield missing(verifier.seq + 1, head.seq)
        elif not verifier.after_fault and (head.seq, head.hash, head.key_id) != end:
            message = f"The ledger's head row does not match its last event, {verifier.seq}."
            yield Fault("head", verifier.seq, message, f"{head.seq} {head.hash} {head.key_id}")

    def _lost_history(self, head: Head) -> Iterator[Fault]:
        """Whatever the last verification or a witness has seen must still be there."""
        seen = {
            *Verification.objects.exclude(seq=0).values_list("seq", "hash"),
            *Witness.objects.values_list("seq", "hash"),
            *(
                (each.seq or 0, each.evidence)
                for each in self.known.values()
                if each.code == "history"
            ),
        }
        for seq, hash_ in sorted(seen):
            found = hash_at(seq)
            if found or seq > head.seq:  # otherwise it is reported as missing already
                yield from departure(seq, hash_, last=self.verifier.seq, found=found)


def examine(
    *,
    key: Ed25519PublicKey | None = None,
    checkpoint: Checkpoint | None = None,
    progress: Progress = lambda: None,
) -> Examination:
    """Check every event and the stored state. Its `faults` are empty if all is whole."""
    examination = Examination(key)
    examination.read(progress)
    with reading.snapshot():
        examination.conclude(Head.objects.first() or Head())
    if checkpoint:
        examination.hold_to(checkpoint)
    return examination


def hash_at(seq: int) -> str | None:
    return next((line.hash for line in reading.lines(Event.objects.filter(seq=seq))), None)


def _first_key() -> Ed25519PublicKey | None:
    """The key that event 1 announces, unless that event is not to be believed."""
    for line in reading.lines(Event.objects.filter(seq=1)):
        with suppress(InvalidError):
            key = public_key(str(Event(body=line.body).data.get("public_key")))
            return key if Verifier(key).check(line) else None
    return None


def key_on_disk(key_id: str) -> Ed25519PublicKey | None:
    try:
        is_id = re.fullmatch("[0-9a-f]{16}", key_id)
        return keys.signing_key(key_id).public_key() if is_id else None
    except SetupError:
        return None
