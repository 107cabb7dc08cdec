"""Declaring a kind of event: its name, the data that it carries, and its sentence.

Each app declares the kinds that it records in its own `events.py`. This needs no Django, so a
receipt can be told on a machine that has no console.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from datetime import datetime
from functools import cache
from typing import Any, ClassVar, Self, dataclass_transform
from uuid import UUID

from guardrails.rules.autonomy import AutonomyLevel

KINDS: dict[str, type["EventData"]] = {}

# For each setting that changed, its "old" and its "new" value.
Changes = Mapping[str, Mapping[str, Any]]

# For each row, as "table key", the keyed hash of each column that the ledger may not quote.
Fingerprints = Mapping[str, Mapping[str, str]]

# The types that the ledger stores as text, and how each is read back.
FROM_TEXT: dict[type, Callable[[str], Any]] = {
    datetime: datetime.fromisoformat,
    UUID: UUID,
    AutonomyLevel: AutonomyLevel.__getitem__,
}


@dataclass_transform(kw_only_default=True, frozen_default=True)
@dataclass(frozen=True, eq=False, repr=False)
class EventData(ABC):
    """A subclass with `kind="…"` declares that kind. One without holds what several kinds share.

    Stored events never change, so a field that is added later needs a default: older events are
    read with it. A field called `agent` files the event under that agent.
    """

    KIND: ClassVar[str]

    def __init_subclass__(cls, kind: str = "") -> None:
        dataclass(frozen=True, kw_only=True, eq=False, repr=False)(cls)
        if kind:
            if KINDS.setdefault(kind, cls) is not cls:
                raise TypeError(f"The kind of event {kind} is declared twice.")
            cls.KIND = kind

    @abstractmethod
    def sentence(self, actor: str, subject: str) -> str:
        """What happened, as plain text with no full stop. Whoever shows it must escape it."""

    @classmethod
    def read(cls, data: Mapping[str, Any]) -> Self:
        """Read an event's stored data. Damaged data raises KeyError, TypeError or ValueError."""
        values = {
            name: read(data[name]) if read and data[name] is not None else data[name]
            for name, read in _readers(cls).items()
            if name in data
        }
        return cls(**values)


class Fingerprinted(EventData):
    """An event that vouches for secret or long columns. See `ledger.tables.fingerprints`."""

    fingerprints: Fingerprints = field(default_factory=dict)


def require_declared(kind: type[EventData] | str, data: Mapping[str, Any]) -> str:
    """Return the kind's name, if it is declared and `data` has exactly its fields."""
    if isinstance(kind, str):
        if "." not in kind:
            return kind  # a playbook's EMIT phase chooses its own name and data
        if kind not in KINDS:
            raise TypeError(f"No app declares the kind of event {kind}.")
        kind = KINDS[kind]
    kind(**data)
    return kind.KIND


def changed(changes: Changes) -> str:
    """For a sentence: `required_wins from 3 to 4, …`."""
    return ", ".join(
        f"{name} from {_setting(change['old'])} to {_setting(change['new'])}"
        for name, change in changes.items()
    )


def saying(text: str | None) -> str:
    """The end of a sentence that quotes a reason or a comment, if one was given."""
    return f": {text}" if text else ""


def approved_by(approvers: list[str]) -> str:
    return f"approved by {' and '.join(approvers)}" if approvers else "with no person needed"


def _setting(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, list):
        return " and ".join(map(_setting, value)) or "none"
    return "unset" if value in (None, "") else str(value)


@cache
def _readers(kind: type[EventData]) -> dict[str, Callable[[Any], Any] | None]:
    """Each field's name, with what reads its value back, if it is stored as text."""
    return {
        each.name: next(
            (read for type_, read in FROM_TEXT.items() if each.type in (type_, type_ | None)), None
        )
        for each in fields(kind)
    }
