"""What a condition can see of a call. To show it more, add a line to `VARIABLES`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from guardrails.rules.rulebooks.rulebook import Call
from guardrails.rules.workspace import folder_in


class UnevaluableError(Exception):
    """Its text says why a rule could not be evaluated. It never quotes a value from the details."""


@dataclass(frozen=True)
class Variable:
    """`value` gives JSON's own types, or raises UnevaluableError.

    It is called once for a call, and only if one of the action's conditions names the variable.
    """

    cel_type: str
    value: Callable[[Call], Any]
    meaning: str  # for the editor


def workspace_of(call: Call) -> str:
    """The first `cwd` of the session. With none, it is empty, and nothing lies inside it."""
    first = call.workspace()
    return folder_in(call.details) if first is None else first


def _part(facts: Any) -> Any:
    if facts is None:
        raise UnevaluableError("a budget's sum cannot read `command` or `file`")
    return facts


VARIABLES = {
    "action": Variable("string", lambda call: call.action, "the action's name"),
    "details": Variable("dyn", lambda call: call.details, "what the agent sent with it"),
    "level": Variable("string", lambda call: call.level.name, "such as 'SEMI_AUTO'"),
    "session.marks": Variable(
        "list<string>", lambda call: sorted(call.marks()), "the marks that the session bears"
    ),
    "session.workspace": Variable("string", workspace_of, "the session's first cwd"),
    "command": Variable(
        "dyn",
        lambda call: _part(call.command),
        "each simple command of a shell call: its program, subcommand, args, flags and line",
    ),
    "file": Variable(
        "dyn",
        lambda call: _part(call.file),
        "each file of a shell, read or write call: its path, use and place",
    ),
}
