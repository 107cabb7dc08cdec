"""Signs a tree into a commit, and publishes the commit without ever forcing."""

import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from guardrails.refusals import SetupError
from guardrails.secret_files import write_secret
from guardrails.workshop.chronicle.git import GitError, git
from guardrails.workshop.chronicle.mirror import Mirror

COMMITTER = "Hydra Console"
EMAIL = "chronicle@hydra.invalid"


@dataclass(frozen=True)
class SigningKey:
    """An SSH Ed25519 key in a file."""

    path: Path

    def create(self) -> None:
        """Make the key, unless there is one."""
        pem = Ed25519PrivateKey.generate().private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.OpenSSH,
            serialization.NoEncryption(),
        )
        write_secret(self.path, pem)

    def public(self) -> str:
        try:
            private = serialization.load_ssh_private_key(self.path.read_bytes(), password=None)
        except (OSError, ValueError, TypeError) as error:
            raise SetupError(
                f"The commit signing key, {self.path.name} among the console's keys, is missing or"
                " unreadable. Restore it, or make another with `hydra-console commits new-key`.",
                code="no_signing_key",
            ) from error
        encoding, form = serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH
        return private.public_key().public_bytes(encoding, form).decode()


def allowed_signers(public_keys: Sequence[str], email: str = EMAIL) -> str:
    """The text of git's `gpg.ssh.allowedSignersFile`."""
    return "".join(f'{email} namespaces="git" {key}\n' for key in public_keys)


def sign_commit(
    mirror: Mirror,
    *,
    tree: str,
    parent: str,
    message: str,
    author: str,
    at: datetime,
    key: SigningKey,
    seconds: float = 30,
    committer_email: str = EMAIL,
) -> str:
    """Make a signed commit that no branch holds yet. The same arguments give the same commit."""
    public = key.public()
    date = f"{int(at.timestamp())} +0000"
    people = {
        "GIT_AUTHOR_NAME": author,
        "GIT_AUTHOR_EMAIL": "agent@hydra.invalid",
        "GIT_AUTHOR_DATE": date,
        "GIT_COMMITTER_NAME": COMMITTER,
        "GIT_COMMITTER_EMAIL": committer_email,
        "GIT_COMMITTER_DATE": date,
    }
    try:
        commit = mirror.ask(
            *("commit-tree", f"--gpg-sign={key.path}", "-p", parent, tree),
            stdin=message.encode(),
            env=people,
            seconds=seconds,
        )
    except GitError as error:
        raise SetupError(
            f"The commit could not be signed: {error}. Signing needs git 2.34 and ssh-keygen.",
            code="no_signature",
        ) from error
    if not is_signed(mirror.path, commit, [public]):
        raise SetupError("The commit's signature does not verify.", code="no_signature")
    return commit


def is_signed(repository: Path, commit: str, public_keys: Sequence[str]) -> bool:
    with tempfile.NamedTemporaryFile("w", prefix="hydra-signers-") as signers:
        signers.write(allowed_signers(public_keys))
        signers.flush()
        try:
            # Only the exit code counts: git prints "Good" for a key that it does not know.
            setting = f"gpg.ssh.allowedSignersFile={signers.name}"
            git("-c", setting, "verify-commit", commit, cwd=repository)
        except GitError:
            return False
    return True


def publish(mirror: Mirror, commit: str, branch: str, *, seconds: float = 30) -> None:
    """Create or fast-forward a branch of the source. Git refuses anything else."""
    # A repository may be set to update its work tree on a push; ours must not.
    untouched = "--receive-pack=git -c receive.denyCurrentBranch=refuse receive-pack"
    local = mirror.local_source
    try:
        mirror.git(
            *("push", "-q", *([untouched] if local else []), "--"),
            *(mirror.source, f"{commit}:refs/heads/{branch}"),
            seconds=seconds,
            umask=_umask_for(local) if local else -1,
        )
    except GitError as error:
        cause = str(error)
        if "checked out" in cause:
            cause = "it is checked out there, and the console never touches a work tree"
        raise SetupError(
            f"The push to {branch} was rejected: {cause}.", code="push_rejected"
        ) from error


def _umask_for(repository: Path) -> int:
    """Under a service's own umask, the repository's owner could not read the new objects."""
    objects = git("rev-parse", "--git-path", "objects", cwd=repository).rstrip(b"\n")
    return ~(repository / os.fsdecode(objects)).stat().st_mode & 0o022


def is_published(mirror: Mirror, commit: str, branch: str) -> bool:
    """Whether the source's branch holds the commit."""
    if not mirror.git("ls-remote", "--", mirror.source, f"refs/heads/{branch}"):
        return False
    tip = mirror.fetch(branch)
    return mirror.is_ancestor(commit, of=tip)
