"""Runs git so that no configuration but ours, and no content of a repository, can steer it."""

import contextlib
import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from guardrails.refusals import SetupError

# Even plumbing runs hooks and the programs that these settings name.
SETTINGS = (
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.attributesFile=/dev/null",
    "core.excludesFile=/dev/null",
    "core.quotePath=false",
    "gpg.format=ssh",
    "gpg.ssh.program=ssh-keygen",
    "gpg.program=false",
    "gpg.x509.program=false",
    "gc.auto=0",
    "maintenance.auto=false",
    # Git is only ever started in the mirror, or in a repository that the user named.
    "safe.bareRepository=all",
)
# What reaching a remote may need. The console's own settings stay out.
INHERITED = re.compile(
    r"PATH|HOME|TMPDIR|SSH_AUTH_SOCK|GIT_SSH_COMMAND|GIT_ASKPASS|GIT_SSL_CAINFO|SSL_CERT_FILE"
    r"|(?i:(https?|all|no)_proxy)"
)
ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": "/dev/null",
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_GRAFT_FILE": "",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ALLOW_PROTOCOL": "file:ssh:https:http:git",
    "LC_ALL": "C",
}
PROGRESS = re.compile(r"(remote: )?(\w+ (objects|deltas): |Total \d|$)|hint:")


class GitError(SetupError):
    """Git failed. The message is git's own, less any credentials."""

    code = "git_failed"


def without_credentials(text: str) -> str:
    """Hide the user and password of each HTTP URL in a text, and the password of any other."""
    text = re.sub(r"(?i)(https?://)[^/\s]+@", r"\1***@", text)
    return re.sub(r"(://[^/\s:@]+):[^/\s]+@", r"\1:***@", text)


def hash_function(name: str) -> str:
    """The hash that a repository uses, told from the full name of any of its objects."""
    return "sha256" if len(name) == 64 else "sha1"


def git(
    *arguments: str | Path,
    cwd: Path,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    seconds: float = 120,
    accept: tuple[int, ...] = (0,),
    umask: int = -1,
) -> bytes:
    """Run git and return what it printed.

    With `--progress` among the arguments, `seconds` limits each silence and not the whole.
    """
    run = partial(
        _run, arguments, cwd=cwd, stdin=stdin, seconds=seconds, accept=accept, umask=umask
    )
    try:
        return run(env=env or {})
    except GitError as error:
        if "dubious ownership" not in str(error):
            raise
    # Git's advice is then to set safe.directory, so that one setting of the user's is heeded.
    with tempfile.NamedTemporaryFile(prefix="hydra-git-") as settings:
        settings.write(_safe_directories())
        settings.flush()
        return run(env={**(env or {}), "GIT_CONFIG_GLOBAL": settings.name})


def _safe_directories() -> bytes:
    """The repositories of other owners that the user trusts, as a configuration file."""
    question = ["git", "config", "-z", "--get-all", "safe.directory"]
    listing = subprocess.run(question, cwd="/", capture_output=True, check=False).stdout
    escaped = re.sub(rb'["\\]', rb"\\\g<0>", listing).replace(b"\n", rb"\n")
    return b"".join(b'[safe]\ndirectory = "%b"\n' % path for path in escaped.split(b"\0")[:-1])


def _run(
    arguments: Sequence[str | Path],
    *,
    cwd: Path,
    stdin: bytes,
    env: Mapping[str, str],
    seconds: float,
    accept: tuple[int, ...],
    umask: int,
) -> bytes:
    inherited = {name: value for name, value in os.environ.items() if INHERITED.fullmatch(name)}
    try:
        process = subprocess.Popen(
            ["git", *(word for setting in SETTINGS for word in ("-c", setting)), *arguments],
            cwd=cwd,
            env={**inherited, **ENVIRONMENT, **env},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            # With no terminal, ssh fails at once where it would have asked a question.
            start_new_session=True,
            umask=umask,
        )
    except OSError as error:
        raise SetupError(f"git could not be started: {error}. Is it installed?") from error
    with process:
        try:
            if "--progress" in arguments:
                output, complaint = _wait_while_progressing(process, seconds)
            else:
                output, complaint = process.communicate(stdin, timeout=seconds)
        except subprocess.TimeoutExpired:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            fault = "made no progress for" if "--progress" in arguments else "took more than"
            raise SetupError(f"git {arguments[0]} {fault} {seconds:g} s.") from None
    if process.returncode not in accept:
        lines = complaint.decode(errors="replace").splitlines()
        said = [re.sub(r"^(fatal|error): ", "", line).strip() for line in lines]
        summary = "; ".join(line for line in said if not PROGRESS.match(line))
        raise GitError(without_credentials(summary)[:1000] or f"git {arguments[0]} failed")
    return output


def _wait_while_progressing(
    process: "subprocess.Popen[bytes]", seconds: float
) -> tuple[bytes, bytes]:
    printed = 0
    while True:
        try:
            return process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired as waited:
            if len(waited.stderr or b"") == printed:
                raise
            printed = len(waited.stderr or b"")
