"""Splits a CEL expression at its operators and brackets.

The library evaluates an expression but does not show its parts, which are needed to estimate its
work and to put it into words. Only text that the library has parsed comes here.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_STRING = (
    r"""[bB]?[rR](?:'''.*?'''|\"\"\".*?\"\"\"|'[^']*'|"[^"]*")"""
    r"""|[bB]?(?:'''(?:\\.|.)*?'''|\"\"\"(?:\\.|.)*?\"\"\"|'(?:\\.|[^'])*'|"(?:\\.|[^"])*")"""
)
_NUMBER = r"0[xX][0-9a-fA-F]+[uU]?|(?:\d*\.)?\d+(?:[eE][+-]?\d+|[uU])?"
_TOKEN = re.compile(rf"//[^\n]*|{_STRING}|{_NUMBER}|\w+|`[^`]*`|&&|\|\||[<>=!]=|\S", re.DOTALL)

CLOSING = {"(": ")", "[": "]", "{": "}"}
ARITHMETIC = {"+", "-", "*", "/", "%"}
ORDERING = {"<", "<=", ">", ">="}
RELATIONS = {*ORDERING, "==", "!=", "in"}
_OPERATORS = {*ARITHMETIC, *RELATIONS, "&&", "||", "?", ":", ","}


@dataclass
class Brackets:
    opening: str
    operands: "list[Operand]"


@dataclass
class Operand:
    """What stands between two operators, such as `!details.path.startsWith('/tmp')`."""

    before: str  # the operator on its left, if any
    after: str = ""
    signs: str = ""  # any ! and - at its start
    parts: list[str | Brackets] = field(default_factory=list)

    @property
    def literal(self) -> str | None:
        """Its text, if it is one string, number, true or false."""
        match self.parts:
            case [str(token)] if is_string(token) or is_number(token) or token in ("true", "false"):
                return self.signs + token
        return None

    @property
    def path(self) -> list[str]:
        """The names that it starts with, up to any function: ["details", "path"]."""
        names: list[str] = []
        for part, following in zip(self.parts, [*self.parts[1:], ""], strict=True):
            if isinstance(part, Brackets) or (
                isinstance(following, Brackets) and is_call(following)
            ):
                break
            if part != ".":
                names.append(part.strip("`"))
        return names


def outline(text: str) -> list[Operand]:
    return _operands(token for token in _TOKEN.findall(text) if not token.startswith("//"))


def is_string(token: str) -> bool:
    return token.endswith(("'", '"'))


def is_number(token: str) -> bool:
    return bool(re.fullmatch(_NUMBER, token))


def is_call(brackets: Brackets) -> bool:
    return brackets.opening == "("


def every_operand(operands: list[Operand]) -> Iterator[tuple[Operand, Operand | None]]:
    """Each operand at any depth, with the one that follows it."""
    for position, operand in enumerate(operands, 1):
        yield operand, operands[position] if position < len(operands) else None
        for part in operand.parts:
            if isinstance(part, Brackets):
                yield from every_operand(part.operands)


def _operands(tokens: Iterator[str]) -> list[Operand]:
    operands = [Operand("")]
    for token in tokens:
        last = operands[-1]
        if token in CLOSING.values():
            break
        if token in CLOSING:
            last.parts.append(Brackets(token, _operands(tokens)))
        elif token in ("!", "-") and not last.parts:
            last.signs += token
        elif token in _OPERATORS:
            last.after = token
            operands.append(Operand(token))
        else:
            last.parts.append(token)
    return [operand for operand in operands if operand.parts]
