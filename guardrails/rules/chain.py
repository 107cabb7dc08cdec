"""The ledger's format: canonical bytes, chained by hash and signed."""

import base64
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import Enum
from typing import Any
from uuid import UUID

import rfc8785
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from guardrails.refusals import InvalidError

FORMAT = "hydra-ledger/1"
GENESIS = "0" * 64

_QUICK = json.JSONEncoder(ensure_ascii=False, sort_keys=True, separators=(",", ":"))


@dataclass(frozen=True)
class Signed:
    """A text exactly as it was signed, with its SHA-256 in hex and its signature in base64."""

    body: str
    hash: str
    signature: str


@dataclass(frozen=True)
class Canonical:
    """What `canonical` made of a value. Making it again costs nothing, as under the write lock."""

    text: bytes


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def plain(value: Any) -> Any:
    """`value` in JSON's own types. Times are UTC, and a level is its name."""
    if value is None or type(value) in (str, int, float, bool):
        return value
    if isinstance(value, Enum):
        return value.value if isinstance(value, str) else value.name
    if isinstance(value, datetime):
        return timestamp(value)
    if isinstance(value, UUID):
        return str(value)
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value


def canonical(value: Any) -> bytes:
    """The one spelling of `value` that RFC 8785 allows."""
    if isinstance(value, Canonical):
        return value.text
    try:
        value = plain(value)
        return _QUICK.encode(value).encode() if _is_simple(value) else rfc8785.dumps(value)
    except rfc8785.IntegerDomainError:
        raise InvalidError(
            "A whole number from 2^53 upward cannot be signed exactly: send it as a string."
        ) from None
    except rfc8785.CanonicalizationError as error:
        raise InvalidError(f"This cannot be written as JSON: {error}.") from None


def _is_simple(value: Any) -> bool:
    """Whether `json`, which is much quicker, spells it as RFC 8785 does. Most events are so."""
    kind = type(value)
    if kind is str:
        return bool(value.isascii())
    if kind is dict:
        has_ascii_names = all(type(name) is str and name.isascii() for name in value)
        return has_ascii_names and all(map(_is_simple, value.values()))
    if kind is list:
        return all(map(_is_simple, value))
    return value is None or kind is bool or (kind is int and abs(value) < 2**53)


def digest(value: Any) -> str:
    return hashlib.sha256(canonical(value)).hexdigest()


def key_id(key: Ed25519PublicKey) -> str:
    return hashlib.sha256(key.public_bytes_raw()).hexdigest()[:16]


def sign(content: Mapping[str, Any], key: Ed25519PrivateKey) -> Signed:
    body = canonical(content)
    return Signed(
        body=body.decode(),
        hash=hashlib.sha256(body).hexdigest(),
        signature=base64.b64encode(key.sign(body)).decode(),
    )
