"""Turns a workspace into a git tree. What changed is read from the files, not from a claim."""

import hashlib
import os
import stat
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from guardrails.workshop.chronicle.changes import (
    EXECUTABLE,
    FILE,
    SUBMODULE,
    SYMLINK,
    ChangeError,
    Entry,
    check_path,
    check_size,
)
from guardrails.workshop.chronicle.git import hash_function
from guardrails.workshop.chronicle.mirror import Mirror

# Left behind by running the tests, whether or not the repository thought to ignore it.
LITTER = {"__pycache__", ".pytest_cache", ".ruff_cache", ".mypy_cache", ".hypothesis", ".coverage"}
MAX_NEW_PATHS = 100_000


def snapshot(mirror: Mirror, base: str, workspace: Path) -> str:
    """The tree that `workspace` holds, less the new files that the base commit ignores.

    Git is never pointed at the workspace: nothing in it can then act as configuration.
    """
    before = mirror.entries(base)
    try:
        found = dict(_walk(workspace, before))
        for path in _ignored(mirror, before, [path for path in found if path not in before]):
            del found[path]
        changed = [p for p in found if not _is_same(workspace / p, found[p], before.get(p))]
    except OSError as error:
        raise ChangeError(f"The workspace cannot be read: {error.strerror}.") from error
    removed = [p for p, entry in before.items() if p not in found and entry.mode != SUBMODULE]
    for path in changed:
        check_path(path)
        if stat.S_ISLNK(found[path].st_mode):
            raise ChangeError(f"{path} is a symlink, which a change may not touch.")
        if not stat.S_ISREG(found[path].st_mode) or not os.access(workspace / path, os.R_OK):
            raise ChangeError(f"{path} is not an ordinary, readable file.")
    check_size(len(changed) + len(removed), sum(found[path].st_size for path in changed))

    blobs = mirror.ask("hash-object", "-w", "--no-filters", "--", *(workspace / p for p in changed))
    written = {p: Entry(_mode(found[p]), b) for p, b in zip(changed, blobs.split(), strict=True)}
    tree = mirror.edited(base, written, removed)
    mirror.checked_changes(base, tree)
    return tree


def _walk(workspace: Path, before: Mapping[str, Entry]) -> Iterator[tuple[str, os.stat_result]]:
    folders, allowance = [workspace], len(before) + MAX_NEW_PATHS
    while folders:
        for child in folders.pop().iterdir():
            path, status = child.relative_to(workspace).as_posix(), child.lstat()
            if (allowance := allowance - 1) < 0:
                raise ChangeError(f"The workspace holds more than {MAX_NEW_PATHS:,} new paths.")
            if stat.S_ISDIR(status.st_mode):
                folders.append(child)
            elif path in before or LITTER.isdisjoint(path.split("/")):
                yield path, status


def _ignored(mirror: Mirror, before: Mapping[str, Entry], paths: list[str]) -> list[str]:
    rules = {p: e for p, e in before.items() if Path(p).name == ".gitignore" and e.mode != SYMLINK}
    if not rules or not paths:
        return []
    with tempfile.TemporaryDirectory(prefix="hydra-ignore-") as folder:
        mirror.write_entries(rules, Path(folder))
        matched = mirror.git(
            *("check-ignore", "--no-index", "-z", "--stdin"),
            # "./" keeps a leading colon from being read as a pathspec's magic.
            stdin=b"".join(b"./" + os.fsencode(path) + b"\0" for path in paths),
            env={"GIT_WORK_TREE": folder},
            cwd=Path(folder),
            accept=(0, 1),
        )
    return [os.fsdecode(path).removeprefix("./") for path in matched.split(b"\0")[:-1]]


def _mode(status: os.stat_result) -> str:
    if stat.S_ISLNK(status.st_mode):
        return SYMLINK
    return EXECUTABLE if status.st_mode & stat.S_IXUSR else FILE


def _is_same(file: Path, status: os.stat_result, entry: Entry | None) -> bool:
    if entry is None or entry.mode != _mode(status):
        return False
    hashed_by = hash_function(entry.blob)
    digest = hashlib.new(hashed_by, b"blob %d\0" % status.st_size, usedforsecurity=False)
    if stat.S_ISLNK(status.st_mode):
        digest.update(os.readlink(bytes(file)))  # noqa: PTH115 (Path would tidy the target)
    elif stat.S_ISREG(status.st_mode):
        with file.open("rb") as content:
            hashlib.file_digest(content, lambda: digest)
    else:
        return False
    return digest.hexdigest() == entry.blob
