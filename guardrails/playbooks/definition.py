"""A playbook, as the engine runs it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from guardrails.refusals import InvalidError
from guardrails.rules.text import require_line, require_text

WRITE, STAGE = "engineer.write_code", "chronicle.manifest_reality"
AUDIT, SEAL = "auditor.check_code_quality", "chronicle.seal_history"
CALLS: dict[str, dict[str, type]] = {
    WRITE: {"prompt": str, "target_files": list, "context": str},
    STAGE: {"files": list},
    AUDIT: {"files": list, "check_types": list},
    SEAL: {"message": str, "files": list, "sign": bool},
}
TARGET_KEYS = {"CALL": "call", "CHECK_STATE": "check", "EMIT": "emit"}
END, ABORT = "end", "abort"
WORD = r"[a-z][a-z0-9_]{0,63}"
RESERVED = ("intent", "project", "patch", "acceptance_tests")
LONGEST_VARIABLE, MOST_LINES = 20_000, 100


@dataclass(frozen=True)
class Variable:
    name: str
    type: str
    required: bool = False

    def clean(self, value: Any) -> str | list[str]:
        if value is None:
            value = [] if self.type == "lines" else ""
        if self.type == "lines":
            if not isinstance(value, list | tuple) or not all(isinstance(v, str) for v in value):
                raise InvalidError(f"{self.name} must be a list of strings.")
            if not self.required <= len(value) <= MOST_LINES:
                raise InvalidError(f"{self.name} takes {self.required:d} to {MOST_LINES} items.")
            return [require_line(item, f"Each of {self.name}", longest=1024) for item in value]
        if not isinstance(value, str):
            raise InvalidError(f"{self.name} must be a string.")
        if self.type == "line":
            return require_line(value, self.name, optional=not self.required)
        return require_text(value, self.name, longest=LONGEST_VARIABLE, optional=not self.required)


@dataclass(frozen=True)
class Phase:
    """`target` is what the action acts on: a call, a path in the state, or an event's name."""

    id: str
    name: str
    action: str
    target: str
    arguments: Mapping[str, Any] = field(repr=False)
    timeout_seconds: int
    store: str
    on_success: str
    on_failure: str


@dataclass(frozen=True)
class Playbook:
    id: str
    intents: tuple[str, ...]
    variables: Mapping[str, Variable]
    phases: Mapping[str, Phase]
    source: str = field(repr=False)

    @property
    def first(self) -> Phase:
        return next(iter(self.phases.values()))

    def phase_calling(self, call: str) -> Phase:
        for phase in self.phases.values():
            if phase.target == call:
                return phase
        raise InvalidError(f"No phase of the playbook calls {call}.")

    def variables_from(self, intent: Mapping[str, Any]) -> dict[str, Any]:
        """The checked variables of an intent that this playbook answers."""
        if intent.get("intent") not in self.intents:
            raise InvalidError(
                f"{intent.get('intent')!r} is not an intent. They are: {', '.join(self.intents)}."
            )
        if unknown := sorted(intent.keys() - {"intent", *self.variables}):
            raise InvalidError(
                f"{unknown[0]!r} is not a variable. They are: {', '.join(self.variables)}."
            )
        return {name: each.clean(intent.get(name)) for name, each in self.variables.items()}


@lru_cache(maxsize=16)
def parse(source: str) -> Playbook:
    from guardrails.playbooks.reading import read_playbook  # loads pydantic

    try:
        return read_playbook(source)
    except InvalidError as error:
        raise InvalidError(f"The playbook is malformed. {error}", code="bad_playbook") from None
