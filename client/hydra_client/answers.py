"""What the console answers. An answer of the wrong shape is an error, never a default."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from types import UnionType
from typing import Any, Self, get_args, get_origin

from hydra_client.errors import UnavailableError

Id = str | int


@dataclass(frozen=True, kw_only=True)
class Answer:
    """`raw` is the whole answer, with any fields that have no attribute here."""

    raw: dict[str, Any] = field(repr=False, compare=False)

    @classmethod
    def parse(cls, raw: dict[str, Any]) -> Self:
        values = {each.name: raw.get(each.name, each.default) for each in fields(cls)}
        values["raw"] = raw
        for each in fields(cls):
            if not _fits(values[each.name], each.type):
                raise UnavailableError(
                    f"The answer has no usable `{each.name}`. Is this a Hydra Console?"
                )
        return cls(**values)


def _fits(value: object, kind: Any) -> bool:
    if isinstance(kind, UnionType):
        return any(_fits(value, each) for each in get_args(kind))
    return kind is Any or isinstance(value, get_origin(kind) or kind)


@dataclass(frozen=True, kw_only=True)
class Agent(Answer):
    name: str
    level: str
    effective_level: str
    allowed_actions: list[str]


@dataclass(frozen=True, kw_only=True)
class Decision(Answer):
    """The gate's answer. `status` is `allowed`, `pending` or `denied`.

    Once it is claimed, `details` are the ones that were approved, and `comments` the approvers'.
    """

    id: Id
    allowed: bool
    status: str
    reason: str
    approval: Id | None
    details: Any = field(default=None, repr=False, compare=False)
    amended: bool = False
    comments: Sequence[str] = field(default=(), compare=False)


@dataclass(frozen=True, kw_only=True)
class Approval(Answer):
    """`status` is `pending`, `approved`, `rejected`, `expired`, `stale` or `withdrawn`."""

    id: Id
    kind: str
    status: str
    summary: str
    url: str
    expires_at: str
    reason: str | None = None
    comments: Sequence[str] = field(default=(), compare=False)

    @property
    def outcome(self) -> str:
        """How the request stands, and why, as a sentence."""
        return f"The request is {self.status}" + (f": {self.reason}" if self.reason else ".")


@dataclass(frozen=True, kw_only=True)
class Model(Answer):
    name: str
    champion: str
    baseline: float | int
    direction: str
    policy: dict[str, Any]
    trigger: dict[str, Any]
    alarms: list[Any]


@dataclass(frozen=True, kw_only=True)
class Evaluation(Answer):
    """`status` is `promoted`, `pending`, `lost`, or how its request ended otherwise."""

    id: Id
    status: str
    windows_won: int
    window_scores: list[Any]
    reason: str
    approval: Id | None
    evidence: dict[str, Any] | None = None
    file: dict[str, Any] | None = None  # what `evaluate_csv` or `compare` read
    guards: list[Any] | None = None
    queued_because: list[Any] | None = None


@dataclass(frozen=True, kw_only=True)
class Report(Answer):
    """What came of some readings. `champion` is the version to serve from now on."""

    champion: str
    rolled_back: bool
    counted: int


@dataclass(frozen=True, kw_only=True)
class Run(Answer):
    """A patch is a diff against `base`. `findings` are what the next one must mend."""

    id: Id
    status: str
    state: dict[str, Any]
    approval: Id | None
    branch: str | None
    metrics: dict[str, Any] | None
    log: list[Any]
    reason: str = ""
    url: str = ""
    base: str | None = None
    findings: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class Constitution(Answer):
    text: str
    sha256: str


@dataclass(frozen=True, kw_only=True)
class Halt(Answer):
    halted: bool
    reason: str | None


@dataclass(frozen=True, kw_only=True)
class Created(Answer):
    id: Id


@dataclass(frozen=True, kw_only=True)
class Chat(Answer):
    run: Id


@dataclass(frozen=True, kw_only=True)
class Triggers(Answer):
    results: list[Any]


@dataclass(frozen=True, kw_only=True)
class Page(Answer):
    results: list[Any]
    next: str | None


@dataclass(frozen=True, kw_only=True)
class Rulebook(Answer):
    name: str
    version: int
    sha256: str
    text: str


@dataclass(frozen=True, kw_only=True)
class Replay(Answer):
    """Each of `changes` has an `action`, and what it `was` and `would_be` answered."""

    requests: int
    summary: str
    changes: list[Any]
