"""A condition in plain words, where it is simple enough that they cannot mislead."""

from guardrails.rules.rulebooks.outline import Brackets, Operand, is_string

COMPARISONS = {
    "==": "is",
    "!=": "is not",
    ">": "is more than",
    ">=": "is at least",
    "<": "is less than",
    "<=": "is at most",
    "in": "is one of",
    "startsWith": "starts with",
    "endsWith": "ends with",
    "contains": "contains",
}
_NEGATED = {
    "startsWith": "does not start with",
    "endsWith": "does not end with",
    "contains": "does not contain",
}
_JOINING = {"&&": " and ", "||": " or "}


class _TooComplexError(Exception):
    pass


def in_words(operands: list[Operand]) -> str | None:
    """The outline of `details.amount <= 50` gives "amount is at most 50"."""
    try:
        return _joined(operands)
    except _TooComplexError:
        return None


def _joined(operands: list[Operand]) -> str:
    joins = {each.before for each in operands} & _JOINING.keys()
    if len(joins) > 1:  # words would not show which binds first
        raise _TooComplexError
    clauses: list[list[Operand]] = []
    for operand in operands:
        if not clauses or operand.before in joins:
            clauses.append([])
        clauses[-1].append(operand)
    return (_JOINING[joins.pop()] if joins else "").join(map(_clause, clauses))


def _clause(operands: list[Operand]) -> str:
    match operands:
        case [Operand(after="in") as mark, Operand(parts=["session", ".", "marks"])]:
            return f"the session is marked {_value(mark)}"
        case [left, right] if right.before in COMPARISONS:
            return f"{_value(left)} {COMPARISONS[right.before]} {_value(right)}"
        case [Operand(signs="" | "!") as only]:
            return _test(only.parts, negated=bool(only.signs))
    raise _TooComplexError


def _test(parts: list[str | Brackets], *, negated: bool) -> str:
    match parts:
        case [Brackets("(", inner)]:
            return f"{'not ' if negated else ''}({_joined(inner)})"
        case ["has", Brackets("(", [field])]:
            return f"{_value(field)} is {'missing' if negated else 'given'}"
        case [*field, ".", str(function), Brackets("(", [text])] if function in _NEGATED:
            verb = (_NEGATED if negated else COMPARISONS)[function]
            return f"{_field(field)} {verb} {_value(text)}"
    return f"{_field(parts)} is {'false' if negated else 'true'}"


def _value(operand: Operand) -> str:
    if literal := operand.literal:
        if not is_string(literal):
            return literal
        if literal[0] in "'\"" and not set(literal[1:-1]) & set("\\'\"“”"):
            return f"“{literal[1:-1]}”"
    match operand:
        case Operand(signs="", parts=[Brackets("[", [_, *_] as items)]):
            if all(each.before in ("", ",") for each in items):
                return ", ".join(map(_value, items))
        case Operand(signs="", parts=["null"]):
            return "null"
        case Operand(signs="", parts=parts):
            return _field(parts)
    raise _TooComplexError


def _field(parts: list[str | Brackets]) -> str:
    match parts:
        case ["action" | "level" as name]:
            return f"the {name}"
        case ["details", ".", *names] if all(isinstance(each, str) for each in names):
            return "".join(map(str, names))
    raise _TooComplexError
