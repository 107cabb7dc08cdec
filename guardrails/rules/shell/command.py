"""One program with its arguments: the unit that a rule judges."""

from dataclasses import dataclass
from typing import Any

from guardrails.rules.shell.arguments import program_name, sort_arguments
from guardrails.rules.shell.words import UNKNOWN, known, shown
from guardrails.rules.workspace import Use


@dataclass(frozen=True)
class Command:
    span: tuple[int, int]  # of characters in the whole command
    words: tuple[str, ...] = ()  # none for an assignment or a redirection alone
    env: tuple[str, ...] = ()
    files: tuple[tuple[Use, str], ...] = ()
    input: str = ""
    fed_by: frozenset[str] = frozenset()
    code_from: frozenset[str] = frozenset()
    wraps: bool = False
    unreadable: str = ""  # why no rule can judge it

    @property
    def program(self) -> str:
        return program_name(self.words[0]) if self.words else ""

    def facts(self) -> dict[str, Any]:
        """The variable `command` of a rule's condition, which the manual describes."""
        given = sort_arguments(self.program, self.words[1:])
        args = [shown(word) for word in self.words[1:]]
        operands = [shown(word) for word in given.operands]
        return {
            "program": self.program,
            "called": shown(self.words[0]) if self.words else "",
            "args": args,
            "flags": [shown(flag) for flag in given.flags],
            "operands": operands,
            "subcommand": " ".join([self.program, *operands[:1]]),
            "line": " ".join([self.program, *args]),
            "phrase": " ".join([self.program, *operands]),
            "env": shown(" ".join(self.env)),
            "input": shown(self.input) or ("$input" if self.input else ""),  # if it is unknown
            "known": known("".join(self.words) + self.input),
            "fed_by": sorted(self.fed_by),
            "code_from": sorted(self.code_from),
            "wraps": self.wraps,
        }

    def paths(self) -> list[tuple[Use, str, bool]]:
        """Each file, and whether its place is known. A deletion must be known in full."""
        return [
            (use, shown(path), known(path) if use is Use.DELETE else path[:1] != UNKNOWN)
            for use, path in self.files
        ]
