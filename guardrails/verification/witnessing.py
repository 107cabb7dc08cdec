"""Taking an outside witness's countersignature."""

from typing import Any

from guardrails.accounts.models import Actor, Monitor
from guardrails.ledger import events, keys, signing
from guardrails.ledger.models import Event
from guardrails.refusals import InvalidError
from guardrails.rules import chain, verifying
from guardrails.rules.checkpoints import COUNTERSIGNATURE, Checkpoint, is_signed_by, read_statement
from guardrails.rules.text import require_text
from guardrails.verification.models import Witness
from guardrails.verification.operations import COUNTERSIGN
from guardrails.verification.services import make_due


def countersign(*, public_key: str, countersignature: Any, actor: Actor) -> Witness:
    """Store a countersignature. It is not an event, since that event would need one in turn.

    A checkpoint that we signed and no longer hold is proof of a fault, which no monitor can forge.
    """
    with COUNTERSIGN.writing(actor) as record:
        assert isinstance(actor, Monitor)
        key = verifying.public_key(require_text(public_key, "The public key"))
        signed, content = read_statement(countersignature, COUNTERSIGNATURE)
        require_text(signed.body, "The countersignature")
        key_id = chain.key_id(key)
        if not is_signed_by(signed, {key_id: key}):
            raise InvalidError("The countersignature is not signed by this public key.")
        checkpoint = Checkpoint.read(content.get("checkpoint"))
        if not is_signed_by(checkpoint.signed, signing.all_keys()):
            raise InvalidError("The checkpoint is not signed by any key of this ledger.")

        pem = keys.public_pem(key)
        if not Witness.objects.filter(monitor=actor, key_id=key_id).exists():
            record(events.WitnessAdded, actor, key_id=key_id, public_key=pem)
        if not Event.objects.filter(seq=checkpoint.seq, hash=checkpoint.hash).exists():
            make_due(record)
        said = {"seq": checkpoint.seq, "hash": checkpoint.hash, "countersignature": vars(signed)}
        witness, _ = Witness.objects.update_or_create(
            monitor=actor, defaults={"key_id": key_id, "public_key": pem, "at": record.now, **said}
        )
    return witness
