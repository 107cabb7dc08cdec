"""Keys and tokens: shown once, stored hashed, and dead the moment they are revoked."""

import hashlib
import secrets
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from django.db.models import QuerySet

from guardrails.accounts import events
from guardrails.accounts.models import Account, Actor, Agent, Key, Person
from guardrails.accounts.operations import issuing_for, revoking
from guardrails.accounts.roles import PEOPLE
from guardrails.ledger.prepared import Prepared
from guardrails.ledger.tables import fingerprints
from guardrails.ledger.writing import Recorder
from guardrails.refusals import ConflictError, ForbiddenError
from guardrails.rules.text import require_line

# The start of a secret says whose it is, to people, to secret scanners and to `authenticate`.
PREFIXES = {"person": "hydra_p_", "agent": "hydra_a_", "monitor": "hydra_m_"}


@dataclass(frozen=True)
class IssuedKey:
    key: Key
    secret: str = field(repr=False)


def hashed(secret: str) -> str:
    # Secrets are 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def authenticate(secret: str) -> tuple[Account, Key] | None:
    live_keys = _LIVE_KEYS.get(secret[:8])
    found = live_keys(hashed(secret)) if live_keys else []
    return (found[0].owner, found[0]) if found else None


def _live_keys(owner: str, digest: str) -> QuerySet[Key]:
    return Key.objects.select_related(owner).filter(digest=digest, revoked_at=None).order_by()


_LIVE_KEYS = {prefix: Prepared(partial(_live_keys, owner)) for owner, prefix in PREFIXES.items()}


def visible_keys(actor: Actor) -> QuerySet[Key]:
    keys = Key.objects.select_related("person", "agent", "monitor")
    return PEOPLE.narrow(actor, keys)


def issue_key(*, owner: Account, purpose: str = "", actor: Actor) -> IssuedKey:
    """Add a key beside the owner's others, so that it can move over without a gap."""
    with issuing_for(owner).writing(actor, owner) as record:
        _require_own_token(owner, actor)
        return grant_key(owner, record, purpose=purpose)


def rotate_key(*, key: Key, actor: Actor) -> IssuedKey:
    with issuing_for(key.owner).writing(actor, key) as record:
        _require_own_token(key.owner, actor)
        _revoke(key, record)
        return grant_key(key.owner, record, purpose=key.purpose)


def revoke_key(*, key: Key, actor: Actor) -> Key:
    with revoking(key, actor).writing(actor, key) as record:
        _revoke(key, record)
    return key


def grant_key(owner: Account, record: Recorder, *, purpose: str = "") -> IssuedKey:
    owner.refresh_from_db()
    if isinstance(owner, Agent) and owner.ceased_at:
        raise ConflictError(f"{owner.name} has been ceased, for good.", code="ceased")
    if isinstance(owner, Person) and not owner.is_active:
        raise ConflictError(f"{owner.name} has been removed.")
    kind = str(owner._meta.model_name)
    secret = PREFIXES[kind] + secrets.token_urlsafe(32)
    key = owner.keys.create(
        purpose=require_line(purpose, "The purpose", optional=True),
        prefix=secret[:12],
        digest=hashed(secret),
        created_at=record.now,
    )
    _record(events.KeyIssued, key, record, fingerprints=fingerprints(key))
    return IssuedKey(key, secret)


def revoke_all_keys(owner: Account, record: Recorder) -> None:
    for key in owner.keys.filter(revoked_at=None):
        _revoke(key, record)


def _require_own_token(owner: Account, actor: Actor) -> None:
    if isinstance(owner, Person) and owner != actor:
        # Or an admin could approve twice, once under a colleague's name.
        raise ForbiddenError("A personal token is made only by the person it belongs to.")


def _revoke(key: Key, record: Recorder) -> None:
    key.refresh_from_db()
    if key.revoked_at:
        raise ConflictError(f"The key {key} is revoked already.")
    key.revoked_at = record.now
    key.save()
    _record(events.KeyRevoked, key, record)


def _record(kind: type[events.KeyEvent], key: Key, record: Recorder, **data: Any) -> None:
    agent = key.agent.name if key.agent else None
    record(kind, key.owner, key=key.id, purpose=key.purpose, agent=agent, **data)
