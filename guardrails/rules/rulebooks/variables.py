"""What a condition can see of a call. To show it more, add a line to `VARIABLES`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from guardrails.rules.rulebooks.rulebook import Call


class UnevaluableError(Exception):
    """Its text ends "…could not be evaluated: ", and never quotes a value from the details."""


@dataclass(frozen=True)
class Variable:
    """`value` gives JSON's own types, or raises UnevaluableError.

    It is called once for a call, and only if one of the action's conditions names the variable.
    """

    cel_type: str
    value: Callable[[Call], Any]
    meaning: str  # for the editor


VARIABLES = {
    "action": Variable("string", lambda call: call.action, "the action's name"),
    "details": Variable("dyn", lambda call: call.details, "what the agent sent with it"),
    "level": Variable("string", lambda call: call.level.name, "such as 'SEMI_AUTO'"),
    "session.marks": Variable(
        "list<string>", lambda call: sorted(call.marks()), "the marks that the session bears"
    ),
}
