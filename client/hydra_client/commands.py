"""What each command of `hydra-client` does, and the exit code that tells CI how it went."""

import contextlib
import json
import os
import shutil
import signal
import sys
from argparse import Namespace
from enum import IntEnum
from pathlib import Path

from hydra_client.answers import Answer, Evaluation, Run
from hydra_client.client import Client
from hydra_client.errors import DeniedError, StillWaitingError, UsageError
from hydra_client.transport import Transport
from hydra_client.watching import Watch


class Exit(IntEnum):
    """The client's own codes are those of sysexits.h, which a gated command seldom uses."""

    OK = 0
    FAILED = 1
    USAGE = 2
    REFUSED = 65
    UNAVAILABLE = 69
    WAITING = 75
    DENIED = 77
    CANNOT_RUN = 126
    NOT_FOUND = 127


def complain(message: object) -> None:
    print(f"hydra-client: {message}", file=sys.stderr)


def gate(client: Client, options: Namespace) -> int:
    command = options.command
    if not command:
        raise UsageError("Give the command after `--`: hydra-client gate deploy -- ./deploy.sh")
    # Before asking, so that nobody's approval is spent on a typing mistake.
    program = shutil.which(command[0])
    if program is None:
        complain(f"{command[0]} is not found, or not executable.")
        return Exit.NOT_FOUND
    details = dict(options.detail)
    if "command" in details:
        raise UsageError("The detail `command` is always the command itself.")

    details["command"] = command
    with client.guard(options.action, details, timeout=options.timeout) as decision:
        for comment in decision.comments:
            complain(f"An approver wrote: {comment}")
        try:
            if options.watch:
                return _run_watched(command, str(decision.raw.get("agent")))
            # Python ignores these signals, and the command would inherit that.
            for name in {"SIGPIPE", "SIGXFSZ"} & set(signal.Signals.__members__):
                signal.signal(signal.Signals[name], signal.SIG_DFL)
            os.execv(program, command)
        except OSError as error:
            complain(f"{command[0]} could not be run: {error.strerror}.")
            return Exit.CANNOT_RUN


def _run_watched(command: list[str], agent: str) -> int:
    from hydra_client import watched_command  # it needs POSIX, which the other commands do not

    url, key = (os.environ[name].strip() for name in ("HYDRA_URL", "HYDRA_TOKEN"))
    return watched_command.run(command, Watch(Transport(url, key, timeout=5, retries=0), agent))


def evaluate(client: Client, options: Namespace) -> Exit:
    evaluation = client.evaluate_csv(
        options.model,
        read_bytes(options.file),
        candidate=options.candidate,
        champion=options.champion,
        digest=options.digest,
        candidate_column=options.candidate_column,
        champion_column=options.champion_column,
        series=options.series,
        rows=options.rows,
    )
    return _await_promotion(client, options, evaluation)


def compare(client: Client, options: Namespace) -> Exit:
    evaluation = client.compare(
        options.model,
        read_bytes(options.candidate_file),
        read_bytes(options.champion_file),
        candidate=options.candidate,
        champion=options.champion,
        digest=options.digest,
        metadata=dict(options.metadata) or None,
        id_field=options.id_field,
        slice_field=options.slice_field,
        group_field=options.group_field,
        metrics=options.metric,
    )
    return _await_promotion(client, options, evaluation)


def _await_promotion(client: Client, options: Namespace, evaluation: Evaluation) -> Exit:
    if file := evaluation.file:
        complain(" ".join([file["summary"], *file.get("warnings", [])]))
    approval = None
    if evaluation.status == "pending" and evaluation.approval is not None:
        complain(" ".join(["It waits for a person.", *(evaluation.queued_because or [])]))
        with contextlib.suppress(StillWaitingError):
            approval = client.wait_for_approval(evaluation.approval, timeout=options.timeout)
        latest = client.evaluation(evaluation.id)
        evaluation = Evaluation.parse({**evaluation.raw, **latest.raw})  # which keeps `file`
    _show(options, evaluation, f"{evaluation.status}: {evaluation.reason}")
    if approval and approval.status != "approved":
        raise DeniedError(approval.outcome)
    return {"promoted": Exit.OK, "pending": Exit.WAITING}.get(evaluation.status, Exit.FAILED)


def report(client: Client, options: Namespace) -> Exit:
    result = client.report(
        options.model, options.value, id=options.id, at=options.at, version=options.version
    )
    outcome = (
        "rolled back" if result.rolled_back else "counted" if result.counted else "not counted"
    )
    _show(options, result, f"{outcome}: the champion is {result.champion}")
    return Exit.FAILED if result.rolled_back else Exit.OK


def run(client: Client, options: Namespace) -> Exit:
    started = _start_or_resume(client, options)
    complain(f"Following run {started.id}.")
    try:
        ended = client.wait_for_run(started.id, timeout=options.timeout)
    except StillWaitingError as error:
        _show(options, client.run(started.id), f"{error} Go on with --resume {started.id}.")
        return Exit.WAITING
    _show(options, ended, _describe(ended))
    return Exit.OK if ended.status == "completed" else Exit.FAILED


def _start_or_resume(client: Client, options: Namespace) -> Run:
    if options.resume and (options.name or options.description):
        raise UsageError("--name and --description are for a new run, not for --resume.")
    if not (options.resume or options.name):
        raise UsageError("A new run needs --name, the feature's name.")
    patch = None if options.patch is None else _read_text(options.patch)
    if options.swear_as:
        client.swear(options.swear_as, client.constitution().sha256)
    if options.resume:
        if patch is None:
            return client.run(options.resume)
        return client.send_patch(options.resume, patch)
    return client.start_run(
        options.project,
        patch=patch,
        feature_name=options.name,
        feature_description=options.description or options.name,
    )


def _describe(run: Run) -> str:
    if run.status == "completed":
        return f"completed: on the branch {run.branch}"
    lines = [f"{run.status}: {run.reason or 'nothing was committed'}", *run.findings]
    if run.status == "needs_patch":
        lines.append(f"Send the next attempt with --resume {run.id} --patch FILE.")
    if run.status == "needs_oath":
        lines.append(f"The constitution changed. Go on with --resume {run.id} --swear-as AGENT.")
    return "\n".join(lines)


def _show(options: Namespace, answer: Answer, words: str) -> None:
    print(json.dumps(answer.raw) if options.json else words, flush=True)


def read_bytes(name: str) -> bytes:
    try:
        return sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read {name}: {error.strerror}.") from None


def _read_text(name: str) -> str:
    try:
        return read_bytes(name).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError(
            f"{name} is not UTF-8. Write it with `git diff --binary --output FILE`, and mark any "
            "file in another encoding as `binary` in .git/info/attributes."
        ) from None
