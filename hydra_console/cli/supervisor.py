"""Keeps child processes running, and leaves none behind."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from multiprocessing.process import BaseProcess
from pathlib import Path
from urllib.request import getproxies, getproxies_environment

import psutil
from django.db import connections

logger = logging.getLogger(__name__)

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
ROUND_SECONDS = 0.5
GRACE_SECONDS = 5
RESTART_PAUSE_SECONDS = 1


class Supervisor:
    """Each child leads a process group, so that whatever it has started ends with it."""

    def __init__(self, jobs: Mapping[str, Callable[[], None]]) -> None:
        self.jobs = jobs
        self.children: dict[str, BaseProcess] = {}
        self.stopping = False

    def run(
        self,
        *,
        is_ready: Callable[[], bool],
        announce: Callable[[], None],
        each_round: Callable[[], None] | None = None,
    ) -> None:
        """Run until told to stop. Call `announce` once, when `is_ready` first holds."""
        _settle_proxies()
        for number in STOP_SIGNALS:
            signal.signal(number, lambda *_: setattr(self, "stopping", True))
        announced = False
        try:
            for name in self.jobs:
                self._start(name)
            while not self.stopping:
                if not announced and (announced := is_ready()):
                    announce()
                time.sleep(ROUND_SECONDS)
                if each_round:
                    each_round()
                self._restart_the_dead()
        finally:
            self._stop()

    def _start(self, name: str) -> None:
        # Forking shares the loaded code between the children; a connection cannot be shared.
        connections.close_all()
        child = multiprocessing.get_context("fork").Process(
            target=_run_child, args=(name, self.jobs[name], os.getpid()), name=name
        )
        child.start()
        self.children[name] = child

    def _restart_the_dead(self) -> None:
        for name, child in list(self.children.items()):
            if child.exitcode is not None and not self.stopping:
                logger.error("The %s ended with code %s. Starting it again.", name, child.exitcode)
                _kill_family(child.pid)
                time.sleep(RESTART_PAUSE_SECONDS)
                self._start(name)

    def _stop(self) -> None:
        for child in self.children.values():
            child.terminate()
        deadline = time.monotonic() + GRACE_SECONDS
        for child in self.children.values():
            child.join(max(0, deadline - time.monotonic()))
            _kill_family(child.pid)
            child.kill()
            child.join()


def _settle_proxies() -> None:
    """Asking macOS for its proxies can crash a forked process, so ask before forking.

    Python asks the system only while no variable names a proxy, or an exception to one.
    """
    if not getproxies_environment():
        found = {"no": "localhost,127.0.0.1", **getproxies()}
        os.environ.update({f"{scheme}_proxy": value for scheme, value in found.items()})


def _run_child(name: str, job: Callable[[], None], parent: int) -> None:
    os.setsid()
    with suppress(OSError):
        Path("/proc/self/comm").write_text(name)  # as `top` and `ps` show it on Linux
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # children speak through the log, on stderr
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    threading.Thread(target=_die_with, args=(parent,), daemon=True).start()
    job()


def _die_with(parent: int) -> None:
    """A supervisor that was killed outright had no chance to stop anyone."""
    while os.getppid() == parent:
        time.sleep(ROUND_SECONDS)
    _kill_family(os.getpid())


def _kill_family(pid: int | None) -> None:
    """Its group, and the descendants that lead groups of their own, as git does."""
    assert pid is not None
    with suppress(psutil.Error):
        for descendant in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                descendant.kill()
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)
