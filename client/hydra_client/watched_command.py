"""`hydra-client gate --watch`: run a command, and end all of it once the agent may not go on."""

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import Future
from pathlib import Path

from hydra_client import watching

SECONDS_TO_END = 5.0  # between SIGTERM and SIGKILL
PR_SET_CHILD_SUBREAPER = 36
PASSED_ON = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


def run(command: list[str], watch: watching.Watch) -> int:
    """The command's exit code, as a shell gives it. If it had to be ended, the cause is raised."""
    if sys.platform == "linux":
        # A daemon whose parent exits then becomes our child, and can still be found.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    child = _start(command)
    outcome: Future[int] = Future()
    threading.Thread(target=_await_exit, args=[child, outcome], daemon=True).start()
    try:
        while True:
            with contextlib.suppress(TimeoutError):
                return outcome.result(watching.SECONDS_BETWEEN_CHECKS)
            watch.check_again()
    except BaseException:
        _end_all(child.pid)
        raise


def _start(command: list[str]) -> subprocess.Popen[bytes]:
    """From here on, signals go to the command. One that ended us would leave it unwatched."""
    # One that is ignored, as under `nohup`, stays so. The command then inherits that.
    passed_on = [each for each in PASSED_ON if signal.getsignal(each) != signal.SIG_IGN]
    early: list[int] = []
    for each in passed_on:
        signal.signal(each, lambda number, _: early.append(number))
    child = subprocess.Popen(command, start_new_session=True, close_fds=False)
    for each in passed_on:
        signal.signal(each, lambda number, _: _signal(-child.pid, number))
    for number in early:
        _signal(-child.pid, number)
    return child


def _await_exit(child: subprocess.Popen[bytes], outcome: Future[int]) -> None:
    """Adopted processes are waited for too, or each would stay as a zombie."""
    with contextlib.suppress(ChildProcessError):
        while True:
            pid, status = os.wait()
            if pid == child.pid:
                child.returncode = code = os.waitstatus_to_exitcode(status)
                outcome.set_result(code if code >= 0 else 128 - code)


def _end_all(group: int) -> None:
    for number in (signal.SIGTERM, signal.SIGKILL):
        deadline, told = time.monotonic() + SECONDS_TO_END, set[int]()
        while time.monotonic() < deadline:
            targets = {-group, *_strays(group)}
            # Each is told once, so that a second SIGTERM does not cut its cleaning up short.
            if not [pid for pid in targets if _signal(pid, 0 if pid in told else number)]:
                return
            told |= targets
            time.sleep(0.05)


def _strays(group: int) -> list[int]:
    """Our descendants that have left the command's process group. Only Linux lists them so."""
    children: dict[int, list[tuple[int, int]]] = {}
    for path in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            parent, own_group = (path / "stat").read_bytes().rpartition(b")")[2].split()[1:3]
            children.setdefault(int(parent), []).append((int(path.name), int(own_group)))
    found = children.pop(os.getpid(), [])
    for pid, _ in found:
        found += children.pop(pid, [])
    return [pid for pid, own_group in found if own_group != group]


def _signal(pid: int, number: int) -> bool:
    """Whether there was such a process, or such a group if `pid` is negative."""
    try:
        os.kill(pid, number)
    except (ProcessLookupError, PermissionError):
        return False
    return True
