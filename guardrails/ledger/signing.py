"""What the ledger's key signs besides events, and handing over to a new key."""

from contextlib import suppress
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from django.utils import timezone

from guardrails.ledger import events, keys
from guardrails.ledger.labels import SYSTEM
from guardrails.ledger.models import Event, Head
from guardrails.ledger.queries import key_events
from guardrails.ledger.writing import Recorder
from guardrails.refusals import ConflictError, InvalidError
from guardrails.rules import chain, verifying
from guardrails.rules.checkpoints import CHECKPOINT


def checkpoint() -> chain.Signed:
    head = current_head()
    return statement(head, CHECKPOINT, seq=head.seq, hash=head.hash)


def statement(head: Head, format_: str, **content: Any) -> chain.Signed:
    signing = {"format": format_, "at": timezone.now(), "key": head.key_id}
    return chain.sign(content | signing, keys.signing_key(head.key_id))


def current_head() -> Head:
    head = Head.objects.get()
    if not head.seq:
        raise ConflictError("The ledger is empty: nothing has happened yet.", code="ledger_empty")
    return head


def first_key() -> Ed25519PublicKey:
    """The key that began the ledger, by which an outsider verifies all of it."""
    current_head()
    key = _announced(Event.objects.filter(seq=1).first())
    if key is None:
        raise ConflictError(
            "The ledger's first event, which holds its public key, is damaged or missing.",
            code="ledger_damaged",
        )
    return key


def all_keys() -> dict[str, Ed25519PublicKey]:
    return {chain.key_id(key): key for key in map(_announced, key_events()) if key}


def hand_over(record: Recorder) -> Event:
    """The old key signs for the new one, and the new one for its place in the chain."""
    head = record.head
    keys.signing_key(head.key_id)  # refuse before a file is made
    key = keys.create_key()
    public = key.public_key()
    event = record(
        events.LedgerKeyRotated,
        SYSTEM,
        old=head.key_id,
        new=chain.key_id(public),
        public_key=keys.public_pem(public),
        proof=chain.sign(verifying.handover(head.hash, public), key).signature,
    )
    head.key_id = chain.key_id(public)
    return event


def _announced(event: Event | None) -> Ed25519PublicKey | None:
    with suppress(InvalidError):
        return verifying.public_key(str(event and event.data.get("public_key")))
    return None
