"""Turns a patch into a git tree."""

import os
import re
from itertools import pairwise

from guardrails.refusals import LimitError
from guardrails.rules.encodings import encoding_of
from guardrails.workshop.chronicle.changes import ChangeError, check_path, check_size
from guardrails.workshop.chronicle.git import GitError
from guardrails.workshop.chronicle.mirror import Mirror

MAX_PATCH_BYTES = 1024**2
HUNK = re.compile(rb"@@ -\d+(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@")
COLOUR = re.compile(rb"\x1b\[[0-9;]*m")
COLOURED_HEADER = re.compile(rb"(?m)^\x1b\[[0-9;]*m(diff --git |--- )")
MOST_CONTEXT_LINES = 3


class PatchError(ChangeError):
    """The patch cannot be read, or does not fit the base. Another patch may."""


def check_patch_size(patch: bytes) -> None:
    if len(patch) > MAX_PATCH_BYTES:
        raise LimitError(f"The patch has {len(patch):,} bytes; the limit is {MAX_PATCH_BYTES:,}.")


def apply_patch(mirror: Mirror, base: str, patch: bytes) -> str:
    """The tree that a git diff makes of the commit `base`.

    Raises ChangeError if it does not apply, changes nothing or touches what it may not, and
    LimitError if it is too large.
    """
    check_patch_size(patch)
    if not (patch := _as_git_wrote_it(patch)).strip():
        raise PatchError("The patch is empty.")
    if COLOURED_HEADER.search(patch):
        return _apply_coloured(mirror, base, patch)
    check_size(0, sum(map(int, re.findall(rb"(?m)^literal (\d{1,18})\r?$", patch))))
    # Trimming a text, as editors and `strip()` do, takes blank lines of context off its end.
    trimmed = _check_hunks(patch)
    patch += (b" \r\n" if patch.endswith(b"\r\n") else b" \n") * trimmed
    complaints = []
    for variant in _line_ending_variants(patch):
        try:
            tree = _apply(mirror, base, variant)
        except GitError as error:
            complaints.append(re.sub(r"No valid patches.*", "it holds no diff", str(error)))
        else:
            mirror.checked_changes(base, tree)
            return tree
    if binary := re.search(rb"(?m)^Binary files .* and (?:b/)?(.*) differ\r?$", patch):
        name = binary[1].decode(errors="replace").replace("/dev/null", "a file")
        raise PatchError(
            f"The patch says that {name} is binary, and leaves out its content. Send the output of"
            " `git diff --binary`."
        )
    raise PatchError(
        f"The patch does not apply to {base[:10]}: {complaints[0]}. Send the output of `git diff`"
        " against that commit, with each file's own line endings and encoding."
    )


def replay(mirror: Mirror, *, tree: str, old_base: str, new_base: str) -> str:
    """The tree that the same change makes of another base."""
    try:
        moved = _apply(mirror, new_base, mirror.diff(old_base, tree, "--binary"))
    except GitError as error:
        raise ChangeError(f"The change conflicts with the new base: {error}.") from error
    mirror.checked_changes(new_base, moved)
    return moved


def _apply_coloured(mirror: Mirror, base: str, patch: bytes) -> str:
    """A file may hold colour codes of its own, so the result must have the hashes that git gave."""
    plain = COLOUR.sub(b"", patch)
    hashes = re.findall(rb"(?m)^index \w+\.\.(\w+)", plain)
    if hashes and not COLOURED_HEADER.search(plain):
        tree = apply_patch(mirror, base, plain)
        blobs = [change.new.blob.encode() for change in mirror.changes(base, tree)]
        if all(any(blob.startswith(short) for blob in blobs) for short in hashes):
            return tree
    raise PatchError(
        "The patch has a terminal's colour codes, which cannot be told from its files' own text."
        " Send the output of `git diff --no-color`."
    )


def _apply(mirror: Mirror, base: str, patch: bytes) -> str:
    apply = ("apply", "-p0") if _lacks_prefixes(patch) else ("apply",)
    for line in mirror.git(*apply, "--numstat", "-z", stdin=patch).split(b"\0")[:-1]:
        check_path(os.fsdecode(line.split(b"\t", 2)[-1]))
    with mirror.index(base) as env:
        mirror.git(*apply, "--cached", "--whitespace=nowarn", stdin=patch, env=env, seconds=30)
        return mirror.ask("write-tree", env=env)


def _lacks_prefixes(patch: bytes) -> bool:
    """With no `b/` to take off, git would take a new file's first folder off its path."""
    if headers := re.findall(rb"(?m)^diff --git (.*?)\r?$", patch):
        return any(paths[: len(paths) // 2] == paths[len(paths) // 2 + 1 :] for paths in headers)
    return bool(re.search(rb'(?m)^--- /dev/null.*\n\+\+\+ (?!"?b/)', patch))


def _check_hunks(patch: bytes) -> int:
    """Refuse a hunk that is longer than its header says. Git would drop the rest in silence.

    Returns how many lines of context the last hunk lacks.
    """
    lines = patch.replace(b"\r\n", b"\n").split(b"\n")
    header = old = new = 0
    for number, (line, following) in enumerate(pairwise(lines), 1):
        if counts := HUNK.match(line):
            header, (old, new) = number, map(int, counts.groups(b"1"))
        elif old > 0 or new > 0:
            old -= not line.startswith((b"+", b"\\"))
            new -= not line.startswith((b"-", b"\\"))
        elif line.rstrip() == b"--" or (line.startswith(b"--- ") and following.startswith(b"+++ ")):
            header = 0  # a mail's signature, or the next file
        elif header and line.startswith((b"+", b"-")):
            raise PatchError(
                f"Line {number} of the patch lies beyond the hunk that line {header} announces, so"
                " the counts there are wrong. Send the output of `git diff`, unedited."
            )
        elif line[:1] not in b" \\":
            header = 0
    if max(old, new) > 0 and not old == new <= MOST_CONTEXT_LINES:
        raise PatchError(
            f"The patch ends before the hunk that line {header} announces does, so it was cut short"
            " or the counts there are wrong. Send the output of `git diff`, unedited."
        )
    return max(old, 0)


def _as_git_wrote_it(patch: bytes) -> bytes:
    """Undo what editors and PowerShell do to a file that they save."""
    # One patch may hold files in several encodings, so bytes that are not UTF-8 stay as they are.
    text = patch.decode(encoding_of(patch, wide=["utf_16"]), "surrogateescape")
    patch = text.encode(errors="surrogateescape")
    if patch.endswith(b"\n"):
        return patch
    return patch + (b"\r\n" if _was_converted_to_crlf(patch) else b"\n")


def _was_converted_to_crlf(patch: bytes) -> bool:
    """Git ends its own lines with LF, whatever the files use."""
    return bool(re.search(rb"(?m)^(diff --git |\+\+\+ b/).*\r$", patch))


def _line_ending_variants(patch: bytes) -> list[bytes]:
    # Once a whole patch is CRLF, only trying shows whether its files were.
    return [patch.replace(b"\r\n", b"\n"), patch] if _was_converted_to_crlf(patch) else [patch]
