"""An action's details for reading: a command as code, an edit as a diff, and the rest as it is."""

from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from guardrails.rules.rulebooks.rulebook import Span
from hydra_console.web.text import diff_lines, with_invisible_shown

LONGEST_COMPARED = 1500  # lines; comparing takes quadratic time


@dataclass
class ShownDetails:
    """Every detail is in exactly one part, so nothing is approved unseen."""

    rest: Any
    command: list[tuple[str, bool]] = field(default_factory=list)  # pieces, and which are marked
    diff: str = ""


def show_details(action: str, details: Any, marked: Collection[Span] = ()) -> ShownDetails:
    if not isinstance(details, dict):
        return ShownDetails(details)
    shown = ShownDetails(dict(details))
    if isinstance(command := details.get("command"), str) and command:
        shown.command = _pieces(shown.rest.pop("command"), marked)
    for name in ("edits", "patch", "content") if action == "write" else ():
        if diff := _as_diff(name, details.get(name)):
            shown.diff += with_invisible_shown(diff)
            del shown.rest[name]
    return shown


def _pieces(command: str, marked: Collection[Span]) -> list[tuple[str, bool]]:
    inside = {place for start, end in set(marked) for place in range(start, end)}
    runs = groupby(enumerate(command), lambda each: each[0] in inside)
    return [
        (with_invisible_shown("".join(each for _, each in run)), is_marked)
        for is_marked, run in runs
    ]


def _as_diff(name: str, change: Any) -> str:
    if name == "edits":
        is_readable = isinstance(change, list) and all(map(_is_edit, change))
        return "".join(map(_edit, change)) if is_readable else ""
    if not isinstance(change, str) or not change:
        return ""
    return f"{change}\n" if name == "patch" else f"@@ The whole file @@\n{_prefixed('+', change)}"


def _is_edit(edit: Any) -> bool:
    if not isinstance(edit, dict) or edit.keys() - {"old", "new", "everywhere"}:
        return False
    return isinstance(edit.get("old"), str) and isinstance(edit.get("new"), str)


def _edit(edit: dict[str, Any]) -> str:
    heading = f"@@ {'Wherever this occurs' if edit.get('everywhere') else 'One place'} @@\n"
    old, new = edit["old"].split("\n"), edit["new"].split("\n")
    if old == new or len(old) + len(new) > LONGEST_COMPARED:
        return heading + _prefixed("-", edit["old"]) + _prefixed("+", edit["new"])
    lines = diff_lines(old, new, context=LONGEST_COMPARED)
    return heading + "".join(f"{line}\n" for line in lines)


def _prefixed(sign: str, text: str) -> str:
    return "".join(f"{sign}{line}\n" for line in text.split("\n"))
