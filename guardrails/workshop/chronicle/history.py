"""Questions about the commits of a repository on this machine, asked without copying it."""

from pathlib import Path

from guardrails.refusals import InvalidError
from guardrails.workshop.chronicle.git import GitError, git


def commit_named(repository: Path, revision: str) -> str:
    if not repository.is_dir():
        raise InvalidError(f"There is no repository at {repository}.", code="no_repository")
    try:
        question = ("rev-parse", "--verify", "-q", "--end-of-options", f"{revision}^{{commit}}")
        commit = git(*question, cwd=repository, accept=(0, 1)).decode().strip()
    except GitError as error:
        raise InvalidError(f"Could not read {repository}: {error}", code="no_repository") from error
    if not commit:
        raise InvalidError(f"{repository} has no commit named {revision}.", code="no_commit")
    return commit


def merge_base(repository: Path, revision: str) -> str:
    """The last commit that HEAD shares with a revision."""
    commits = (commit_named(repository, name) for name in ("HEAD", revision))
    if shared := git("merge-base", *commits, cwd=repository, accept=(0, 1)).decode().strip():
        return shared
    raise InvalidError(
        f"HEAD and {revision} share no commit. If the clone is shallow, fetch its history with"
        " `git fetch --unshallow`.",
        code="no_merge_base",
    )
