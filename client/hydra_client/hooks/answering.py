"""`hydra-client hook HOST`: exit 0 for a yes, and exit 2 with a reason for everything else.

Most hosts run the call if their hook crashes, exits with another code, gives no reason, or takes
too long. So none of these may happen, whatever goes wrong.
"""

import contextlib
import json
import os
import signal
import sys
import threading
import time
from typing import NamedTuple, NoReturn

from hydra_client.errors import HydraError, UsageError
from hydra_client.hooks.host import Host, HostCall, host_named, sender
from hydra_client.sessions import ToolCall
from hydra_client.transport import Transport

USAGE = "hydra-client hook HOST [--wait SECONDS] [--gateway SERVER] [--key-file FILE]"
BLOCKED = 2
WAIT = 20.0  # with GRACE, less than the shortest time-out that any host has by default
GRACE = 5.0  # for the console's answers, beyond the wait for a person
LONGEST_WAIT = 86_400
LARGEST_INPUT = 64 * 1024 * 1024


class Options(NamedTuple):
    host: str
    wait: float
    gateways: list[str]
    key_file: str


class _Answer:
    """The one answer, which the main thread, the deadline and a signal may each try to give."""

    def __init__(self) -> None:
        self.host: Host | None = None
        self._first_answer = threading.Lock()

    def allow(self, comments: list[str]) -> int:
        if not self._first_answer.acquire(blocking=False):
            return BLOCKED
        assert self.host
        notes = "\n".join(f"A person approved this call, and said: {each}" for each in comments)
        if said := {**(self.host.yes or {}), **(self.host.note(notes) if notes else {})}:
            os.write(1, json.dumps(said).encode())
        return 0

    def block(self, cause: object) -> int:
        reason = f"Hydra Console blocked this call. {cause}"
        with contextlib.suppress(OSError):
            os.write(2, f"{reason}\n".encode(errors="replace"))
            if self._first_answer.acquire(blocking=False) and self.host and self.host.no:
                os.write(1, json.dumps(self.host.no(reason)).encode())
        return BLOCKED

    def abandon(self, cause: str) -> NoReturn:
        """End at once, whatever the main thread is stuck in."""
        os._exit(self.block(cause))


def answer(words: list[str]) -> int:
    outcome = _Answer()
    for name in {"SIGTERM", "SIGINT", "SIGHUP"} & set(signal.Signals.__members__):
        signal.signal(signal.Signals[name], lambda *_: outcome.abandon("The hook was interrupted."))
    try:
        options = _options(words)
        outcome.host = host_named(options.host)
        late = f"The console, or the host's input, took more than {options.wait + GRACE:g} s."
        deadline = threading.Timer(options.wait + GRACE, outcome.abandon, [late])
        deadline.start()
        try:
            sent = _input()
            outcome.host = sender(options.host, sent)
            comments = _obtain(outcome.host.read(sent), options)
        finally:
            deadline.cancel()
        return outcome.allow(comments)
    except HydraError as error:
        return outcome.block(error)
    except Exception as error:
        return outcome.block(f"The hook failed: {error!r:.300}")


def connect(key_file: str) -> Transport:
    """A key file is used alone, since a repository can set a host's environment."""
    settings = dict(os.environ)
    if key_file:
        try:
            with open(key_file, "rb") as file:
                settings = json.load(file)
        except (OSError, ValueError) as error:
            raise UsageError(f"Cannot read {key_file}: {error}. Install the hook again.") from None
    url, token = (settings.get(name, "").strip() for name in ("HYDRA_URL", "HYDRA_TOKEN"))
    return Transport(url, token, timeout=10, retries=1)


def _obtain(call: HostCall, options: Options) -> list[str]:
    """Return the approvers' comments, or raise if the call may not run."""
    gated = tuple(f"mcp.{server}." for server in options.gateways)
    questions = [each for each in call.questions if not each.action.startswith(gated)]
    tool_call = ToolCall(connect(options.key_file), call.session, call_id=call.id)
    for pause in tool_call.obtain(questions, options.wait):
        time.sleep(pause)
    return list(dict.fromkeys(tool_call.comments))


def _input() -> dict[str, object]:
    content = sys.stdin.buffer.read(LARGEST_INPUT + 1)
    if len(content) > LARGEST_INPUT:
        raise UsageError(f"The host's input is larger than {LARGEST_INPUT // 2**20} MiB.")
    try:
        sent = json.loads(content)
    except ValueError as error:
        raise UsageError(f"The host's input is not JSON: {error}.") from None
    if not isinstance(sent, dict):
        raise UsageError("The host's input is not a JSON object.")
    return sent


def _options(words: list[str]) -> Options:
    """By hand, because loading argparse would add a tenth to the time of every call."""
    parts = [
        part for word in words for part in (word.split("=", 1) if word[:2] == "--" else [word])
    ]
    given: dict[str, list[str]] = {"--wait": [str(WAIT)], "--gateway": [], "--key-file": [""]}
    try:
        host, *rest = parts
        for flag, value in zip(rest[::2], rest[1::2], strict=True):
            given[flag].append(value)
        wait = float(given["--wait"][-1])
    except (KeyError, ValueError):
        raise UsageError(f"The hook is set up wrongly. Usage: {USAGE}") from None
    if not 0 <= wait <= LONGEST_WAIT:
        raise UsageError(f"--wait takes 0 to {LONGEST_WAIT:,} seconds.")
    return Options(host, wait, given["--gateway"], given["--key-file"][-1])
