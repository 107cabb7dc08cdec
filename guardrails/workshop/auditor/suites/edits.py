"""The lines that a change adds and removes, read as text with no knowledge of the language."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from guardrails.workshop.auditor.reading.change import ChangedFile

COMMENT = re.compile(r"\s*(//|/\*(?!.*\*/\s*\S)|\*( |/|$)|#( |$))")


@dataclass(frozen=True)
class Hunk:
    """The numbers of some old lines, and of the new lines that stand in their place."""

    old: range
    new: range


class Edits:
    """One file. `old` and `new` give its lines by number, counted as coverage tools count."""

    def __init__(self, file: ChangedFile) -> None:
        self.file, self.path = file, file.path
        self.old, self.new = _numbered(file.before), _numbered(file.after)

    @cached_property
    def hunks(self) -> list[Hunk]:
        """Give the runs of lines that differ by more than layout."""
        old, new = ([line.strip() for line in side.values()] for side in (self.old, self.new))
        return [
            Hunk(range(a + 1, b + 1), range(c + 1, d + 1))
            for kind, a, b, c, d in SequenceMatcher(None, old, new).get_opcodes()
            if kind != "equal" and squeezed("".join(old[a:b])) != squeezed("".join(new[c:d]))
        ]

    @cached_property
    def added(self) -> dict[int, str]:
        return {number: self.new[number] for hunk in self.hunks for number in hunk.new}

    @cached_property
    def removed(self) -> dict[int, str]:
        return {number: self.old[number] for hunk in self.hunks for number in hunk.old}


def is_code(line: str) -> bool:
    """Tell whether a line holds more than a comment or brackets."""
    return not COMMENT.match(line) and bool(re.search(r"[^\s(){}\[\];,]", line))


def squeezed(text: str) -> str:
    """Take away what a formatter may change: spaces, the kind of quotes, and last commas."""
    spaced = re.sub(r"""("[^"\n]*"|'[^'\n]*')|\s+""", lambda found: found[1] or "", text)
    return re.sub(r",(?=[)\]}])|;$", "", spaced.replace("'", '"'))


def was_run(number: int, lines: dict[int, str], measured: dict[int, bool]) -> bool | None:
    """Tell whether tests ran a line, or None if it is not measured.

    Many tools measure only a statement's first line, so an indented line counts as its opener.
    """
    indent = _indent(lines[number])
    for above in range(number, 0, -1):
        if above == number or (lines[above].strip() and _indent(lines[above]) < indent):
            indent = _indent(lines[above])
            if above in measured or not indent:
                return measured.get(above)
    return None


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _numbered(content: bytes | None) -> dict[int, str]:
    lines = (content or b"").splitlines()
    return {n: line.decode(errors="surrogateescape") for n, line in enumerate(lines, 1)}
