"""Events name actors and subjects as text, such as `agent:trainer`, which outlives any row."""

from dataclasses import dataclass
from typing import ClassVar, Protocol


class Labelled(Protocol):
    @property
    def label(self) -> str: ...


@dataclass(frozen=True)
class System:
    """The console acting by itself, or whoever holds its shell."""

    name: str
    role: ClassVar[str] = "system"

    @property
    def label(self) -> str:
        return f"system:{self.name}"


SYSTEM = System("console")
SHELL = System("shell")


def name_in(label: str) -> str:
    """`trainer`, from `agent:trainer`."""
    return label.partition(":")[2]


def is_human(label: str) -> bool:
    """A person, or whoever holds the shell."""
    return label.startswith("person:") or label == SHELL.label
