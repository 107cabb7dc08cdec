"""Checking a chain of events, one at a time and in constant memory."""

import base64
import hashlib
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import load_pem_public_key

from guardrails.refusals import InvalidError
from guardrails.rules import chain

STARTED, KEY_ROTATED = "ledger.started", "ledger.key_rotated"
FIELDS = {"format", "seq", "prev", "at", "kind", "actor", "subject", "data", "key"}
MOST_FAULTS = 1000  # that are kept one by one

Content = dict[str, Any]


class Line(NamedTuple):
    """An event as it is exported."""

    seq: int
    body: str
    hash: str
    signature: str


@dataclass(frozen=True)
class Fault:
    """Something wrong with the record. `evidence` tells it from another in the same place."""

    code: str
    seq: int | None
    message: str
    evidence: str = ""

    @property
    def fingerprint(self) -> str:
        return sha256(f"{self.code} {self.seq} {self.evidence}")[:32]


class Faults:
    """The first faults found, and one more that stands for all the rest."""

    def __init__(self) -> None:
        self.count = 0
        self._kept: list[Fault] = []
        self._rest = ""

    def add(self, *faults: Fault) -> None:
        for fault in faults:
            self.count += 1
            if self.count <= MOST_FAULTS:
                self._kept.append(fault)
            else:
                self._rest = sha256(self._rest + fault.fingerprint)

    def adopt(self, other: "Faults") -> None:
        """Take those of another reading of the same chain, as far as they are kept one by one."""
        own = set(self._kept)
        self.add(*[each for each in other._kept if each not in own][: MOST_FAULTS - len(own)])

    def saved(self) -> list[Any]:
        return [self.count, self._rest, *map(vars, self._kept)]

    def restore(self, saved: list[Any]) -> None:
        self.count, self._rest, *kept = saved
        self._kept = [Fault(**each) for each in kept]

    def listed(self) -> list[Fault]:
        message = f"There are {self.count - MOST_FAULTS:,} more faults."
        return self._kept + ([Fault("more", None, message, self._rest)] if self._rest else [])


class BadEventError(Exception):
    """Raised with a fault's code, and the words that follow "Event 12"."""


class Verifier:
    """Give `check` each line in order. It carries on past a fault, so that none hides another.

    `key` is the one that began the ledger. Damage may swallow the event that brought in a later
    key, so after a fault `spare_key` is asked for a key by its id.
    """

    def __init__(
        self,
        key: Ed25519PublicKey | None,
        *,
        after: tuple[int, str] = (0, chain.GENESIS),
        spare_key: Callable[[str], Ed25519PublicKey | None] = lambda _: None,
    ) -> None:
        self.seq, self.hash = after
        self.faults = Faults()
        self.keys: dict[str, Ed25519PublicKey] = {}  # all that have signed, by id
        self.key_id = ""
        self._spare_key = spare_key
        self.after_fault = key is None
        if key:
            self._use(key)

    def check(self, line: Line) -> Content | None:
        """What the event says, if that can be trusted."""
        if line.seq <= self.seq:
            self._blame(line, "order", f"is repeated or out of order: it follows event {self.seq}")
            return None
        if line.seq > self.seq + 1:
            self.faults.add(missing(self.seq + 1, line.seq - 1))
            self.after_fault = True
        previous = self.hash
        self.seq, self.hash = line.seq, line.hash
        try:
            content = read_event(line, self._key_for)
            if content["kind"] == KEY_ROTATED:
                self._use(successor(content))
        except BadEventError as error:
            self._blame(line, *error.args)
            self.after_fault = True
            return None
        if content["prev"] != previous and not self.after_fault:
            self._blame(line, "link", "does not continue from the event before it")
        self.after_fault = False
        return content

    def _key_for(self, key_id: str) -> Ed25519PublicKey:
        if key_id != self.key_id:
            spare = self._spare_key(key_id) if self.after_fault else None
            if spare is None:
                expected = f"the ledger's key {self.key_id}" if self.key_id else "a known key"
                raise BadEventError("key", f"names the key {key_id!r:.40}, not {expected}")
            self._use(spare)
        return self.keys[key_id]

    def _use(self, key: Ed25519PublicKey) -> None:
        self.key_id = chain.key_id(key)
        self.keys[self.key_id] = key

    def _blame(self, line: Line, code: str, what: str) -> None:
        self.faults.add(Fault(code, line.seq, f"Event {line.seq} {what}.", sha256(repr(line))))


def read_event(line: Line, key_for: Callable[[str], Ed25519PublicKey]) -> Content:
    """Check all that one event can show by itself, and return what it says."""
    body = line.body.encode(errors="replace")
    if hashlib.sha256(body).hexdigest() != line.hash:
        raise BadEventError("hash", "has been altered: its text does not match its hash")
    content = parse_object(line.body)
    if content.keys() != FIELDS or content["format"] != chain.FORMAT:
        raise BadEventError("format", f"is not an event in the format {chain.FORMAT}")
    if not is_signed(body, line.signature, key_for(str(content["key"]))):
        raise BadEventError("signature", "has been altered or forged: its signature is wrong")
    if content["seq"] != line.seq:
        raise BadEventError("order", f"has been moved: it was signed as event {content['seq']}")
    return content


def handover(prev: str, key: Ed25519PublicKey) -> dict[str, str]:
    """What a new key signs, so that nobody can hang it on the end of another history."""
    return {"format": "hydra-handover/1", "prev": prev, "key": chain.key_id(key)}


def successor(rotation: Content) -> Ed25519PublicKey:
    """The key that a rotation brings in."""
    try:
        key = public_key(rotation["data"]["public_key"])
        consent = chain.canonical(handover(rotation["prev"], key))
        if is_signed(consent, rotation["data"]["proof"], key):
            return key
    except (InvalidError, KeyError, TypeError, AttributeError):
        pass
    raise BadEventError("key", "hands over to a key that did not sign for it")


def missing(first: int, last: int) -> Fault:
    which = f"Event {first} is" if first == last else f"Events {first} to {last} are"
    return Fault("missing", first, f"{which} missing.", str(last))


def is_signed(body: bytes, signature: str, key: Ed25519PublicKey) -> bool:
    try:
        raw = base64.b64decode(signature)
        key.verify(raw, body)
    except (ValueError, InvalidSignature):
        return False
    # Base64 has several spellings of the same bytes, and only one was written.
    return base64.b64encode(raw).decode() == signature


def public_key(pem: str) -> Ed25519PublicKey:
    # A PEM file that has been through an editor or a mail keeps its lines, but not their edges.
    tidy = "\n".join(line.strip() for line in pem.splitlines() if line.strip())
    try:
        key = load_pem_public_key(tidy.encode())
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PublicKey):
        raise InvalidError(
            "This is not an Ed25519 public key in PEM, as `hydra-console ledger public-key` prints."
        )
    return key


def parse_object(text: str) -> Content:
    """The JSON object in `text`, or an empty one if there is none."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def as_line(value: Any) -> Line | None:
    try:
        line = Line(**value)
    except TypeError:
        return None
    return line if tuple(map(type, line)) == (int, str, str, str) else None


def export(lines: Iterable[Line]) -> Iterable[str]:
    """JSON Lines in ASCII, which no terminal or code page can garble."""
    return (json.dumps(line._asdict(), separators=(",", ":")) + "\n" for line in lines)


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
