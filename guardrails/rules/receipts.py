"""A receipt: the signed events of one decision, under a signed list of them."""

import json
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from guardrails.refusals import InvalidError
from guardrails.rules import chain, verifying
from guardrails.rules.checkpoints import is_signed_by, read_statement
from guardrails.rules.verifying import BadEventError, Content, Line

RECEIPT = "hydra-receipt/1"
# What a receipt may hold unsigned, and the field of its events that has the digest.
DIGEST_OF = {"details": "details_digest", "amended_details": "amended_digest"}


@dataclass(frozen=True)
class Story:
    about: Content
    events: list[Content]
    issued_at: str
    details: dict[str, Any] = field(default_factory=dict)  # by the names in `DIGEST_OF`


def read_receipt(receipt: Any, key: Ed25519PublicKey) -> Story:
    """The story in a receipt, if it is all signed by `key` and the keys that followed it."""
    signed, listed = read_statement(
        receipt.get("receipt") if isinstance(receipt, dict) else None, RECEIPT
    )
    lines = _lines(receipt.get("events"))
    events = []
    for line in lines:
        try:
            event = verifying.read_event(line, partial(_expect, key))
            if event["kind"] == verifying.KEY_ROTATED:
                key = verifying.successor(event)
            else:
                events.append(event)
        except BadEventError as error:
            raise InvalidError(f"Event {line.seq} {error.args[1]}.") from None
    if not is_signed_by(signed, {chain.key_id(key): key}):
        raise InvalidError("The receipt's list of events is not signed by the ledger's key.")
    about = [event for event in events if event["seq"] == listed["about"]]
    if [line.hash for line in lines] != listed["events"] or not about:
        raise InvalidError("Events have been added, left out or reordered since it was issued.")
    return Story(about[0], events, listed["at"], _details(receipt, events))


def _details(receipt: dict[str, Any], events: list[Content]) -> dict[str, Any]:
    held = {name: receipt[name] for name in DIGEST_OF if name in receipt}
    for name, details in held.items():
        # RFC 8785 spells 1e20 as a whole number, which it would refuse to take as one.
        digest = chain.digest(json.loads(json.dumps(details), parse_int=float))
        if digest not in (event["data"].get(DIGEST_OF[name]) for event in events):
            raise InvalidError(f'"{name}" does not match the digest that the ledger signed.')
    return held


def _lines(events: Any) -> list[Line]:
    lines = [verifying.as_line(each) for each in events] if isinstance(events, list) else [None]
    if None in lines:
        raise InvalidError('"events" is not a list of events as the ledger exports them.')
    return [line for line in lines if line]


def _expect(key: Ed25519PublicKey, named: str) -> Ed25519PublicKey:
    if named != chain.key_id(key):
        raise BadEventError("key", f"names the key {named!r:.40}, not {chain.key_id(key)}")
    return key
