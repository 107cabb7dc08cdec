"""The console's own bare copy of a repository."""

import fcntl
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from guardrails.refusals import SetupError
from guardrails.workshop.chronicle.changes import (
    ABSENT,
    EXECUTABLE,
    SUBMODULE,
    SYMLINK,
    ChangedPath,
    ChangeError,
    Entry,
    check_changes,
    check_size,
)
from guardrails.workshop.chronicle.git import GitError, git, hash_function, without_credentials
from guardrails.workshop.chronicle.lfs import in_lfs

# This file outranks any .gitattributes, which could otherwise hide a file from the diff.
NEUTRAL_ATTRIBUTES = "* -text -filter -ident !eol !diff !working-tree-encoding !whitespace\n"
BLOBS_AT_ONCE = 500
LONGEST_SILENCE_SECONDS = 120


def is_url(source: str) -> bool:
    """Git's own rule: a colon before the first slash."""
    return bool(re.match(r"[^/]+:", source))


class Mirror:
    """A bare repository at `path`, made on first use, that follows `source`: a path or a URL."""

    def __init__(self, path: Path, source: str | Path) -> None:
        self.path = path.absolute()
        self.source = str(source) if is_url(str(source)) else str(Path(source).absolute())

    @property
    def local_source(self) -> Path | None:
        """The source's folder, if it is on this machine."""
        if self.source.startswith("file://"):
            return Path(unquote(urlsplit(self.source).path))
        return None if is_url(self.source) else Path(self.source)

    @property
    def source_is_partial(self) -> bool:
        """Whether the source is a clone made with `--filter`, which lacks its history's files."""
        if not self.local_source:
            return False
        promisors = r"^(remote\..*\.promisor|extensions\.partialclone)$"
        return bool(git("config", "--get-regexp", promisors, cwd=self.local_source, accept=(0, 1)))

    def git(self, *arguments: str | Path, **options: Any) -> bytes:
        options["env"] = {"GIT_DIR": str(self.path), **options.get("env", {})}
        return git(*arguments, cwd=options.pop("cwd", self.path), **options)

    def ask(self, *arguments: str | Path, **options: Any) -> str:
        return self.git(*arguments, **options).decode(errors="replace").strip()

    def fetch(self, branch: str | None = None, *, shallow: bool = False) -> str:
        """Bring a branch (by default the source's HEAD) up to date, and return its commit."""
        wanted = f"refs/heads/{branch}" if branch else "HEAD"
        with self._reading_source(branch or "HEAD"):
            return self._fetch(wanted, shallow=shallow or self.source_is_partial, env={})

    def fetch_commit(self, commit: str, *, download_missing: bool = False) -> str:
        """Bring one commit without its history.

        A partial clone downloads what it lacks by running its own configuration, so ask for
        `download_missing` only where the repository is the caller's own.
        """
        env = {"GIT_NO_LAZY_FETCH": "0"} if download_missing else {}
        with self._reading_source(commit[:10]):
            return self._fetch(commit, shallow=True, env=env)

    def _fetch(self, wanted: str, *, shallow: bool, env: Mapping[str, str]) -> str:
        kept = f"refs/source/{wanted}"
        self.git(
            *("fetch", "--progress", "--no-tags", "--depth=1" if shallow else "--update-shallow"),
            *("--", self.source, f"+{wanted}:{kept}"),
            env=env,
            seconds=LONGEST_SILENCE_SECONDS,
        )
        return self.ask("rev-parse", "--verify", f"{kept}^{{commit}}")

    def default_branch(self) -> str:
        with self._reading_source("HEAD"):
            listing = self.ask("ls-remote", "--symref", "--", self.source, "HEAD")
        if named := re.match(r"ref: refs/heads/(\S+)", listing):
            return named[1]
        raise SetupError("The repository has no commits, or its HEAD names no branch to build on.")

    def has_checked_out(self, branch: str) -> bool:
        """Whether a source on this machine has the branch in a work tree."""
        if not self.local_source:
            return False
        listing = git("worktree", "list", "--porcelain", cwd=self.local_source)
        return f"branch refs/heads/{branch}".encode() in listing.splitlines()

    def tree_of(self, commit: str) -> str:
        return self.ask("rev-parse", "--verify", f"{commit}^{{tree}}")

    def entries(self, tree: str) -> dict[str, Entry]:
        """Every file of a tree or commit, by path."""
        entries = {}
        for line in self.git("ls-tree", "-r", "-z", tree).split(b"\0")[:-1]:
            facts, path = os.fsdecode(line).split("\t", 1)
            mode, _, blob = facts.split()
            entries[path] = Entry(mode, blob)
        return entries

    def contents(self, blobs: Iterable[str]) -> Iterator[bytes]:
        names = list(blobs)
        for start in range(0, len(names), BLOBS_AT_ONCE):
            batch = names[start : start + BLOBS_AT_ONCE]
            stream = self.git("cat-file", "--batch", stdin="\n".join(batch).encode())
            position = 0
            for _ in batch:
                body = stream.index(b"\n", position) + 1
                size = int(stream[position:body].split()[2])
                yield stream[body : body + size]
                position = body + size + 1

    def write_out(self, tree: str, folder: Path) -> None:
        """Write a tree or commit into a new or empty folder, byte for byte, with no `.git`."""
        self.write_entries(self.entries(tree), folder)

    def write_entries(self, entries: Mapping[str, Entry], folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for path, entry in entries.items():
            if {"", "..", ".git"} & set(path.lower().split("/")):
                raise SetupError(f"The repository holds the unsafe path {path!a}.")
            # Folders come first, so that no file is ever written by way of a symlink.
            target = folder / path
            (target if entry.mode == SUBMODULE else target.parent).mkdir(
                parents=True, exist_ok=True
            )
        files = {path: entry for path, entry in entries.items() if entry.mode != SUBMODULE}
        contents = self.contents(entry.blob for entry in files.values())
        for (path, entry), content in zip(files.items(), contents, strict=True):
            if entry.mode == SYMLINK:
                (folder / path).symlink_to(os.fsdecode(content))
                continue
            with (folder / path).open("xb") as file:
                file.write(content)
                os.fchmod(file.fileno(), 0o755 if entry.mode == EXECUTABLE else 0o644)

    def edited(self, tree: str, written: Mapping[str, Entry], removed: Iterable[str]) -> str:
        """A new tree, with some paths written and others removed."""
        lines = [f"0 {'0' * len(tree)}\t{path}\0" for path in removed]
        lines += [f"{entry.mode} {entry.blob}\t{path}\0" for path, entry in written.items()]
        with self.index(tree) as env:
            edits = os.fsencode("".join(lines))
            self.git("update-index", "-z", "--index-info", stdin=edits, env=env)
            return self.ask("write-tree", env=env)

    def holds(self, name: str) -> bool:
        """Whether a commit or tree is here, with all that it needs."""
        with self._locked():
            try:
                self.git("rev-list", "--quiet", "--objects", name, "--not", "--all")
            except GitError:
                return False
        return True

    def pack(self, base: str, tree: str) -> bytes:
        """What another mirror that holds the commit `base` needs, to hold `tree` too."""
        wanted = f"{tree}\n^{self.tree_of(base)}\n"
        return self.git("pack-objects", "-q", "--revs", "--stdout", stdin=wanted.encode())

    def unpack(self, pack: bytes) -> None:
        self.git("unpack-objects", "-q", stdin=pack)

    def is_ancestor(self, commit: str, of: str) -> bool:
        # The mirror of a partial clone has no history, but the clone has every commit.
        if self.local_source and self.source_is_partial:
            found = git("merge-base", commit, of, cwd=self.local_source, accept=(0, 1, 128))
            return found.decode().strip() == commit
        return self.holds(commit) and self.ask("merge-base", commit, of, accept=(0, 1)) == commit

    def changes(self, base: str, tree: str) -> list[ChangedPath]:
        fields = self.git("diff-tree", "-r", "-z", "--no-renames", base, tree).split(b"\0")
        changes = []
        for facts, path in zip(fields[:-1:2], fields[1::2], strict=True):
            old_mode, new_mode, old, new, _ = facts.decode().lstrip(":").split()
            changes.append(
                ChangedPath(os.fsdecode(path), Entry(old_mode, old), Entry(new_mode, new))
            )
        return changes

    def checked_changes(self, base: str, tree: str) -> list[ChangedPath]:
        """What differs from the base; raises ChangeError if that is nothing, or not allowed."""
        changes = self.changes(base, tree)
        check_changes(changes)
        written = [change.path for change in changes if change.new.mode != ABSENT]
        if kept := in_lfs(self.path, base, written) or in_lfs(self.path, tree, written):
            raise ChangeError(
                f"{kept[0]} is kept in Git LFS. A change may not add or edit such a file, because"
                " its content would not reach the LFS server."
            )
        blobs = "\n".join(change.new.blob for change in changes if change.new.mode != ABSENT)
        sizes = self.ask("cat-file", "--batch-check=%(objectsize)", stdin=blobs.encode())
        check_size(len(changes), sum(map(int, sizes.split())))
        return changes

    def diff(self, base: str, tree: str, *options: str) -> bytes:
        return self.git("diff-tree", "-p", "--no-renames", "--no-ext-diff", *options, base, tree)

    @contextmanager
    def index(self, base: str) -> Iterator[dict[str, str]]:
        """A private index that holds `base`, as the environment that selects it."""
        with tempfile.TemporaryDirectory(prefix="hydra-index-") as folder:
            env = {"GIT_INDEX_FILE": str(Path(folder, "index"))}
            self.git("read-tree", base, env=env)
            yield env

    @contextmanager
    def _locked(self) -> Iterator[None]:
        self.path.mkdir(parents=True, exist_ok=True)
        with (self.path / "hydra.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def _create_if_missing(self) -> None:
        attributes = self.path / "info" / "attributes"
        if attributes.exists():
            return
        # A repository can fetch only from one that names its objects by the same hash.
        listing = self.ask("ls-remote", "--", self.source, "HEAD", "refs/heads/*")
        hashed_by = hash_function(listing.partition("\t")[0])
        self.git("init", "-q", "--bare", "--template=", f"--object-format={hashed_by}")
        attributes.parent.mkdir(exist_ok=True)
        attributes.write_text(NEUTRAL_ATTRIBUTES)

    @contextmanager
    def _reading_source(self, revision: str) -> Iterator[None]:
        shown = without_credentials(self.source)
        if self.local_source and not self.local_source.exists():
            raise SetupError(f"There is no repository at {shown}.", code="no_repository")
        try:
            with self._locked():
                self._create_if_missing()
                yield
        except GitError as error:
            cause = str(error)
            if "promisor remote" in cause:
                cause = "it is a partial clone that lacks files of that commit. Use a full clone."
            raise SetupError(
                f"Could not read {revision} of the repository {shown}: {cause}",
                code="no_repository",
            ) from error
