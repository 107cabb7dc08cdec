"""An attempt's diff for reading: highlighted, with each finding at its line."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from pygments.lexers.python import PythonLexer
from pygments.token import Token
from unidiff.errors import UnidiffParseError
from unidiff.patch import Hunk, PatchSet

from guardrails.playbooks.models import Attempt
from guardrails.rules.masking import spelt_out

KINDS = {"+": "added", "-": "removed", " ": "kept"}
REMARKS = {
    "new file mode 100644": "new",
    "new file mode 100755": "new, executable",
    "deleted file": "deleted",
    "new mode 100755": "now executable",
    "new mode 100644": "no longer executable",
    "Binary files": "binary, so its content is not shown",
}
COLOURS = {
    Token.Comment: "comment",
    Token.String: "string",
    Token.Number: "number",
    Token.Keyword: "keyword",
    Token.Operator.Word: "keyword",
    Token.Name.Function: "name",
    Token.Name.Class: "name",
    Token.Name.Decorator: "name",
}
LONGEST_HIGHLIGHTED = 100_000  # characters of diff; a longer one is shown plain, and sooner
MOST_LINES = 5000


@dataclass(frozen=True)
class Note:
    """A failure or a concern of the audit."""

    is_concern: bool
    check: str
    file: str | None
    line: int | None
    message: str
    anchor: str

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file or ""


@dataclass
class Line:
    sign: str
    text: str
    old: int | None
    new: int | None
    html: SafeString = field(default_factory=SafeString)
    notes: list[Note] = field(default_factory=list)
    ends_without_newline: bool = False

    @property
    def kind(self) -> str:
        return KINDS[self.sign]


@dataclass
class FileDiff:
    path: str
    remarks: list[str] = field(default_factory=list)
    hunks: list[list[Line]] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)  # those that no line of the diff can carry

    @property
    def added(self) -> int:
        return sum(line.kind == "added" for hunk in self.hunks for line in hunk)

    @property
    def removed(self) -> int:
        return sum(line.kind == "removed" for hunk in self.hunks for line in hunk)


@dataclass
class Review:
    """Every note is in `notes`. Those about a changed file are in `files` as well."""

    attempt: Attempt
    files: list[FileDiff]
    notes: list[Note]
    is_cut: bool


def review(attempt: Attempt) -> Review:
    # Git lists a diff's files in the order of `files`, so no quoted path has to be parsed.
    sections = iter(re.split(r"(?m)^diff --git .*\n", attempt.diff)[1:])
    files, room = {}, MOST_LINES
    for path in attempt.files or []:
        section = next(sections, "")
        files[path] = _read(path, section, room)
        room -= section.count("\n")
    for file in files.values():
        is_python = PurePosixPath(file.path).suffix in (".py", ".pyi")
        for hunk in file.hunks:
            _mark_up(hunk, highlight=is_python and len(attempt.diff) <= LONGEST_HIGHLIGHTED)
    notes = list(_notes(attempt))
    lines = {(f.path, line.new): line for f in files.values() for h in f.hunks for line in h}
    for note in notes:
        if note.file and note.file in files:
            line = lines.get((note.file, note.line)) if note.line else None
            (line or files[note.file]).notes.append(note)
    return Review(attempt, list(files.values()), notes, attempt.diff_is_cut or room < 0)


def _notes(attempt: Attempt) -> Iterator[Note]:
    audit = attempt.audit or {"failures": [], "concerns": []}
    for number, found in enumerate([*audit["failures"], *audit["concerns"]], start=1):
        is_shown = found["file"] in (attempt.files or [])
        yield Note(
            is_concern="kind" in found,
            check=found.get("type") or found["kind"],
            file=found["file"],
            line=found["line"],
            message=found["message"],
            anchor=f"finding-{attempt.pk}-{number}" if is_shown else "",
        )


def _read(path: str, section: str, room: int) -> FileDiff:
    """One file's part of the diff, up to `room` lines of it."""
    if not section or room <= 0:
        return FileDiff(path, ["not shown, as the diff is too long"])
    header, *hunks = re.split(r"(?m)^(?=@@ )", section)
    file = FileDiff(
        path, [said for start, said in REMARKS.items() if f"\n{start}" in f"\n{header}"]
    )
    for text in hunks:
        if room <= 0:
            break
        if hunk := _whole_hunk(text):
            file.hunks.append(_lines(hunk[:room]))
            room -= len(hunk)
        else:
            file.remarks.append("not shown in full, as the diff is cut short")
    return file


def _whole_hunk(text: str) -> Hunk | None:
    """None unless it has as many lines as it announces: unidiff would drop any surplus."""
    try:
        hunk: Hunk = PatchSet(f"--- old\n+++ new\n{text}")[0][0]
    except (UnidiffParseError, IndexError):
        return None
    return hunk if len(hunk) == text.removesuffix("\n").count("\n") else None


def _lines(hunk: Sequence[Any]) -> list[Line]:
    lines: list[Line] = []
    for each in hunk:
        if each.line_type in KINDS:
            text = each.value.removesuffix("\n")
            lines.append(Line(each.line_type, text, each.source_line_no, each.target_line_no))
        else:
            lines[-1].ends_without_newline = True
    return lines


def _mark_up(hunk: list[Line], *, highlight: bool) -> None:
    """Each side is read as a whole, so that a docstring keeps its colour from line to line."""
    for other_side in ("added", "removed"):
        lines = [line for line in hunk if line.kind != other_side]
        source = "\n".join(line.text for line in lines) + "\n"
        plain = [(0, Token.Text, source)]
        tokens = PythonLexer().get_tokens_unprocessed(source) if highlight else plain
        marked = "".join(_coloured(text, token) for _, token, text in tokens)
        for line, html in zip(lines, marked.split("\n"), strict=False):
            line.html = mark_safe(html)


def _coloured(text: str, token: Any) -> str:
    colour = next((name for kind, name in COLOURS.items() if token in kind), None)
    parts = map(_visible, text.split("\n"))
    return "\n".join(f'<span class="t-{colour}">{p}</span>' if colour and p else p for p in parts)


def _visible(text: str) -> str:
    """Escape text, and show the characters with which code could read otherwise than it runs."""
    return re.sub(r"[^\t -~]", lambda found: _shown(found[0]), escape(text))


def _shown(character: str) -> str:
    if character == "\r":
        return '<span class="t-comment" title="Carriage return">␍</span>'
    if spelt_out(character) != character:
        return format_html("<mark>U+{}</mark>", f"{ord(character):04X}")
    return character
