"""Audits a patch, a branch or a git tree. None of them leaves a trace in the repository."""

import json
import posixpath
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from guardrails.refusals import InvalidError
from guardrails.workshop.auditor.auditor import Auditor
from guardrails.workshop.auditor.config_syntax import FILE_NAME
from guardrails.workshop.auditor.result import CHECK_TYPES, AuditResult, NotAuditedError, listed
from guardrails.workshop.chronicle.changes import SUBMODULE
from guardrails.workshop.chronicle.history import commit_named, merge_base
from guardrails.workshop.chronicle.lfs import in_lfs
from guardrails.workshop.chronicle.mirror import Mirror
from guardrails.workshop.chronicle.patches import apply_patch


def plain_root(given: str) -> str:
    """Give a project's folder as a path from the repository's top, which is itself ''."""
    root = posixpath.normpath(given)
    if root.split("/")[0] in ("", ".."):
        raise InvalidError(f"Give the root as a folder inside the repository, not {given}.")
    return "" if root == "." else root


def audit_patch(
    auditor: Auditor,
    repository: Path,
    patch: bytes,
    acceptance_tests: Mapping[str, str] | None = None,
) -> AuditResult:
    """Raise ChangeError for a patch that is empty, does not apply or touches what it may not."""
    with _mirror_of(repository) as mirror:
        head = mirror.fetch_commit(commit_named(repository, "HEAD"), download_missing=True)
        tree = apply_patch(mirror, head, patch)
        return audit_tree(auditor, mirror, head, tree, acceptance_tests=acceptance_tests)


def audit_branch(
    auditor: Auditor,
    repository: Path,
    target: str,
    acceptance_tests: Mapping[str, str] | None = None,
) -> AuditResult:
    """Audit what HEAD has changed since it parted from `target`."""
    commits = merge_base(repository, target), commit_named(repository, "HEAD")
    with _mirror_of(repository) as mirror:
        base, head = (mirror.fetch_commit(commit, download_missing=True) for commit in commits)
        return audit_tree(auditor, mirror, base, head, acceptance_tests=acceptance_tests)


def audit_tree(
    auditor: Auditor,
    mirror: Mirror,
    base: str,
    tree: str,
    *,
    check_types: Sequence[str] = CHECK_TYPES,
    acceptance_tests: Mapping[str, str] | None = None,
) -> AuditResult:
    files = [change.path for change in mirror.checked_changes(base, tree)]
    root = auditor.bench.root
    with written_base(mirror, base, root) as before, _written_out(mirror, tree) as after:
        return auditor.check_code_quality(
            before,
            after,
            files,
            check_types,
            base_id=mirror.tree_of(base),
            acceptance_tests=acceptance_tests,
        )


@contextmanager
def written_base(mirror: Mirror, base: str, root: str) -> Iterator[Path]:
    """Write a base out, unless its tests may need content that git keeps elsewhere."""
    # Imported late, because pydantic would add to the memory of every server process.
    from guardrails.workshop.auditor.config import read_config

    entries = mirror.entries(base)
    if root and not any(path.startswith(f"{root}/") for path in entries):
        raise NotAuditedError(f"The base commit has no folder {root}.", code="no_root")
    absent = [f"{path}/" for path, entry in entries.items() if entry.mode == SUBMODULE]
    absent += in_lfs(mirror.path, base, entries)
    with _written_out(mirror, base) as folder:
        config = read_config(folder)
        if absent := [path for path in absent if not config.is_unchecked(path)]:
            forms = (f"*{Path(p).suffix}" if Path(p).suffix and p[-1] != "/" else p for p in absent)
            raise NotAuditedError(
                "An audit does not fetch submodules or files in Git LFS, so tests would find"
                f" {listed(absent)} without content. If they need none of that, commit this line"
                f" in {FILE_NAME}: unchecked = {json.dumps(sorted(set(forms)))}",
                code="content_elsewhere",
            )
        yield folder


@contextmanager
def _written_out(mirror: Mirror, tree: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="hydra-tree-") as folder:
        mirror.write_out(tree, Path(folder))
        yield Path(folder)


@contextmanager
def _mirror_of(repository: Path) -> Iterator[Mirror]:
    with tempfile.TemporaryDirectory(prefix="hydra-mirror-") as folder:
        yield Mirror(Path(folder), repository.absolute())
