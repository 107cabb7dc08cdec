"""A change is staged, signed and published in repositories that are not set up the usual way."""

import os
import shutil
from datetime import UTC, datetime

import pytest

from guardrails.refusals import SetupError
from guardrails.workshop.chronicle import mirror as mirrors
from guardrails.workshop.chronicle.changes import ChangeError
from guardrails.workshop.chronicle.mirror import Mirror
from guardrails.workshop.chronicle.patches import apply_patch
from guardrails.workshop.chronicle.sealing import SigningKey, is_published, publish, sign_commit
from guardrails.workshop.chronicle.snapshots import snapshot
from tests.support.repositories import CAREFUL_DIVIDE, Repository

pytestmark = pytest.mark.needs("ssh-keygen")


@pytest.fixture
def seal(tmp_path):
    """Edit one file of a repository and delete another, on the branch `sealed`."""

    def run(path):
        mirror, workspace = Mirror(tmp_path / "mirror.git", path), tmp_path / "workspace"
        base = mirror.fetch(mirror.default_branch())
        mirror.write_out(base, workspace)
        (workspace / "calculator.py").write_text("edited = True\n")
        (workspace / "pyproject.toml").unlink()
        tree = snapshot(mirror, base, workspace)
        assert [one.path for one in mirror.changes(base, tree)] == [
            "calculator.py",
            "pyproject.toml",
        ]
        (key := SigningKey(tmp_path / "key")).create()
        at = datetime(2026, 1, 1, tzinfo=UTC)
        commit = sign_commit(
            mirror, tree=tree, parent=base, message="Edit\n", author="coder", at=at, key=key
        )
        assert not mirror.has_checked_out("sealed")
        publish(mirror, commit, "sealed")
        assert is_published(mirror, commit, "sealed")
        return commit

    return run


@pytest.fixture
def wrap_git(tmp_path, monkeypatch):
    """Put a shell script before git on the PATH. In it, $git is the real one."""

    def wrap(script):
        (folder := tmp_path / "bin").mkdir()
        (folder / "git").write_text(f"#!/bin/sh\ngit={shutil.which('git')}\n{script}\n")
        (folder / "git").chmod(0o755)
        monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")

    return wrap


def test_a_sha256_repository(seal, tmp_path):
    source = Repository(tmp_path / "source", object_format="sha256")

    assert seal(source.path) == source.git("rev-parse", "sealed")


def test_a_partial_clone(seal, source, tmp_path):
    source.commit(CAREFUL_DIVIDE)
    clone = source.clone(tmp_path / "clone", "--filter=blob:none")

    commit = seal(clone.path)
    clone.git("checkout", "-q", "sealed")
    clone.commit({"later.txt": "The owner builds on the seal."})
    (another := Mirror(tmp_path / "another.git", clone.path)).fetch()

    assert is_published(another, commit, "sealed")


def test_a_partial_clone_downloads_what_it_lacks_only_when_asked(source, tmp_path):
    old = source.git("rev-parse", "HEAD")
    source.commit(CAREFUL_DIVIDE)
    mirror = Mirror(tmp_path / "m.git", source.clone(tmp_path / "clone", "--filter=blob:none").path)

    with pytest.raises(SetupError, match="partial clone that lacks files"):
        mirror.fetch_commit(old)
    assert mirror.fetch_commit(old, download_missing=True) == old


def test_a_git_that_finds_no_bare_repository_by_itself(seal, source, tmp_path, wrap_git):
    bare = source.clone(tmp_path / "bare.git", "--bare")
    wrap_git('exec $git -c safe.bareRepository=explicit "$@"')

    assert seal(bare.path) == source.git("--git-dir", bare.path, "rev-parse", "sealed")


def test_the_owner_can_read_what_a_service_with_a_private_umask_pushed(seal, source):
    before = os.umask(0o077)
    try:
        seal(source.path)
    finally:
        os.umask(before)

    stored = [*(source.path / ".git/objects").rglob("*"), source.path / ".git/refs/heads/sealed"]
    assert [file for file in stored if not file.stat().st_mode & 0o004] == []


def test_a_fetch_may_take_any_time_while_it_makes_progress(source, mirror, wrap_git, monkeypatch):
    monkeypatch.setattr(mirrors, "LONGEST_SILENCE_SECONDS", 1)
    wrap_git(
        'case "$*" in *refs/heads/silent*) sleep 30;; *" fetch "*) for n in $(seq 12); do\n'
        'printf "Receiving objects: $n\\r" >&2; sleep 0.1; done;; esac; exec $git "$@"'
    )

    assert mirror.fetch() == source.git("rev-parse", "HEAD")
    with pytest.raises(SetupError, match="no progress for 1 s"):
        mirror.fetch("silent")


def test_a_change_may_not_write_a_file_that_belongs_in_lfs(source, mirror):
    source.commit({"art/.gitattributes": "*.psd filter=lfs -text\n", "art/old.psd": "pointer"})
    base = mirror.fetch()

    assert apply_patch(mirror, base, source.diff({"art/old.psd": None, "other.psd": "plain"}))
    with pytest.raises(ChangeError, match=r"art/new\.psd is kept in Git LFS"):
        apply_patch(mirror, base, source.diff({"art/new.psd": "pointer"}))
