"""Checking a few rows against their signed events, at the moment when a decision rests on them."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from django.db.models import QuerySet

from guardrails.ledger import keys, signing
from guardrails.ledger.differences import differences
from guardrails.ledger.labels import Labelled
from guardrails.ledger.models import Event, Head
from guardrails.ledger.queries import events_about
from guardrails.ledger.replay import Rows
from guardrails.ledger.tables import table_of
from guardrails.refusals import ConflictError
from guardrails.rules.verifying import (
    KEY_ROTATED,
    BadEventError,
    Content,
    Line,
    read_event,
    successor,
)


class AlteredError(ConflictError):
    """What is stored is not what the ledger recorded: someone has written to the database."""

    code = "record_altered"

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"The stored record has been altered, so nothing was done. {cause} "
            "Tell an admin, and see Ledger, Verification."
        )


def require_as_recorded(subjects: Iterable[Labelled], *stored: QuerySet[Any]) -> None:
    """Refuse unless `stored` are exactly the rows that the events about `subjects` give."""
    rows, key_for = Rows(), partial(trusted_key, Head.objects.get())
    try:
        for event in events_about(*subjects):
            rows.see(read_event(_line(event), key_for))
    except BadEventError as error:
        raise AlteredError(f"Event {event.seq} {error.args[1]}.") from None
    for queryset in stored:
        table = table_of(queryset.model)
        found = differences(table, {*table.stored_keys(queryset), *rows.held[table.name]}, rows)
        for faults in filter(None, found.values()):
            raise AlteredError(faults[0].message)


def trusted_key(head: Head, key_id: str) -> Ed25519PublicKey:
    """The present key, which is on disk, or one that handed over to it.

    Anyone who can write to the database can announce a key there, so this goes backwards: each
    rotation counts only if the key that it brought in has signed the event that quotes its hash.
    """
    present_id, key = head.key_id, keys.signing_key(head.key_id).public_key()
    if key_id == present_id:
        return key
    announced = signing.all_keys()
    for event in Event.objects.filter(kind=KEY_ROTATED).order_by("-seq"):
        with suppress(BadEventError, KeyError):
            rotation = read_event(_line(event), announced.__getitem__)
            if successor(rotation) == key and _hash_quoted(event, head, key) == event.hash:
                key = announced[rotation["key"]]
                if rotation["key"] == key_id:
                    return key
    raise BadEventError("key", f"names the key {key_id!r:.40}, which is not this ledger's")


def _hash_quoted(event: Event, head: Head, key: Ed25519PublicKey) -> str:
    following = Event.objects.filter(seq=event.seq + 1).first()
    content: Content = read_event(_line(following), lambda _: key) if following else {}
    return str(content.get("prev", head.hash))


def _line(event: Event) -> Line:
    return Line(event.seq, event.body, event.hash, event.signature)
