"""Reads a playbook's YAML, and refuses one that could not run."""

from collections.abc import Collection
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from guardrails.playbooks.definition import (
    ABORT,
    CALLS,
    END,
    RESERVED,
    TARGET_KEYS,
    WORD,
    Phase,
    Playbook,
    Variable,
)
from guardrails.playbooks.templating import PATH, names_in
from guardrails.refusals import InvalidError
from guardrails.rules.documents import Shape, UnknownKeyError, YamlDocument
from guardrails.rules.text import require_line

# YAML reads `id: 1` as a number, and an id is text.
Id = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) is int else value)]
Word = Annotated[str, Field(pattern=f"^{WORD}$")]


class VariableShape(Shape):
    type: Literal["line", "lines", "text"]
    required: Any = False


class PhaseShape(Shape):
    id: Id = Field(pattern="^[0-9A-Za-z_]{1,16}$")
    name: Any
    action: Literal["CALL", "CHECK_STATE", "EMIT"]
    call: Literal[*CALLS] = ""  # type: ignore[valid-type]
    check: str = Field("", pattern=f"^{PATH}$")
    emit: Word = ""  # has no dot, so that it can never pass for one of the console's own events
    arguments: dict[str, Any] = Field({}, alias="with")
    timeout_seconds: int = Field(gt=0, le=86_400)
    store: str = Field("", pattern=f"^({WORD})?$")
    on_success: Id
    on_failure: Id = ABORT


class PlaybookShape(Shape):
    id: Id = Field(pattern=r"^[\w.-]{1,64}$")
    description: Any = None
    intents: list[Word] = Field(min_length=1)
    variables: dict[Word, VariableShape]
    phases: list[PhaseShape] = Field(min_length=1)


def read_playbook(source: str) -> Playbook:
    document = YamlDocument(source, PlaybookShape, longest=1_000_000)
    shape = document.value
    variables = {
        name: Variable(name, each.type, each.required is True)
        for name, each in shape.variables.items()
    }
    if variables.get("feature_name") != Variable("feature_name", "line", required=True):
        cause = "It must have the required line feature_name, which names a run."
        raise document.refusal(["variables"], cause)
    for name in variables.keys() & RESERVED:
        raise document.refusal(["variables", name], f"No variable may be called {name}.")
    ids = {each.id for each in shape.phases}
    if len(ids) != len(shape.phases) or ids & {END, ABORT}:
        cause = f"Each phase needs an id of its own, other than {END} and {ABORT}."
        raise document.refusal(["phases"], cause)
    stored = {each.store for each in shape.phases}
    phases = {}
    for position, each in enumerate(shape.phases):
        try:
            phases[each.id] = _phase(each)
            _check_references(phases[each.id], ids, variables, stored)
        except InvalidError as error:
            raise document.refusal(["phases", position], str(error)) from None
    return Playbook(shape.id, tuple(shape.intents), variables, phases, source)


def _phase(shape: PhaseShape) -> Phase:
    where, key = f"Phase {shape.id}", TARGET_KEYS[shape.action]
    if shape.model_fields_set & set(TARGET_KEYS.values()) != {key}:
        raise InvalidError(f"{where}: of call, check and emit, {shape.action} takes {key} alone.")
    if expected := list(CALLS.get(shape.call, ())):
        if unknown := [name for name in shape.arguments if name not in expected]:
            raise InvalidError(f"{where}'s with {UnknownKeyError(unknown[0], expected)}")
        if missing := [name for name in expected if name not in shape.arguments]:
            raise InvalidError(f"{where}'s with lacks {', '.join(missing)}.")
    name = require_line(str(shape.name), f"{where}'s name")
    same = {k: v for k, v in shape if k not in ("name", *TARGET_KEYS.values())}
    return Phase(name=name, target=getattr(shape, key), **same)


def _check_references(
    phase: Phase, phases: Collection[str], variables: Collection[str], stored: Collection[str]
) -> None:
    for following in (phase.on_success, phase.on_failure):
        if following not in (*phases, END, ABORT):
            raise InvalidError(f"Phase {phase.id} leads to {following}, which is no phase.")
    if phase.store in variables:
        raise InvalidError(f"Phase {phase.id} would overwrite the variable {phase.store}.")
    checked = [phase.target.partition(".")[0]] if phase.action == "CHECK_STATE" else []
    for name in (*checked, *names_in(phase.arguments)):
        if name not in (*variables, *stored):
            raise InvalidError(f"Phase {phase.id} uses {name}, which nothing declares or stores.")
