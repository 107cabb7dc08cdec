"""Which threads answer a request. Each kind of caller has its own, and queues behind no other."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar
from weakref import WeakValueDictionary
from wsgiref.types import WSGIEnvironment

from django.core.signals import request_finished, request_started
from django.db import close_old_connections

from guardrails.accounts.keys import PREFIXES
from hydra_console.api.middleware import is_for_programs

Result = TypeVar("Result")

SHORT_BYTES = 4096
HALTING = ("/api/v1/halt", "/halt/begin")
SIGNING_IN = ("/sign-in", "/join/", "/sso/")


class Lane:
    """Threads start on demand. One caller has at most `share` requests running or queued here."""

    def __init__(self, name: str, *, threads: int, share: int) -> None:
        self._threads = ThreadPoolExecutor(threads, name)
        self._share = share
        self._places: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    def place_for(self, caller: str) -> asyncio.Semaphore:
        places = self._places.get(caller)
        if places is None:
            places = self._places[caller] = asyncio.Semaphore(self._share)
        return places

    def run(self, job: Callable[..., Result], *arguments: Any) -> asyncio.Future[Result]:
        return asyncio.get_running_loop().run_in_executor(self._threads, _run, job, arguments)


def _run(job: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
    close_old_connections()
    return job(*arguments)


def check_connections_only_by_job() -> None:
    """A job may hold many requests, and on PostgreSQL each of Django's checks is a round trip."""
    request_started.disconnect(close_old_connections)
    request_finished.disconnect(close_old_connections)


HALTS = Lane("halts", threads=3, share=1)
PEOPLE = Lane("people", threads=7, share=5)
SIGN_INS = Lane("sign-ins", threads=2, share=2)  # checking a password is slow on purpose
AGENTS = Lane("agents", threads=18, share=16)
# All threads share one interpreter, so many long bodies at once would slow every lane.
LONG_BODIES = Lane("long-bodies", threads=2, share=1)
COSTLY = Lane("costly", threads=1, share=4)
LIVENESS = Lane("liveness", threads=1, share=1)
READINESS = Lane("readiness", threads=1, share=1)


def choose(environ: WSGIEnvironment, *, size: int, is_large: bool) -> Lane:
    """By what the request claims. A false claim is refused there before any costly work."""
    path = environ["PATH_INFO"].removesuffix("/")
    is_post = environ["REQUEST_METHOD"] == "POST"
    if path == "/healthz":
        return LIVENESS
    if path == "/readyz":
        return READINESS
    if path == "/api/v1/schema":  # it needs no key
        return COSTLY
    is_person = PREFIXES["person"] in environ.get("HTTP_AUTHORIZATION", "")
    if is_for_programs(path) and not is_person:
        if is_large or path.endswith("/backtest"):
            return COSTLY
        return LONG_BODIES if size > SHORT_BYTES else AGENTS
    if is_post and path in HALTING and not is_large:
        return HALTS
    if path.startswith(SIGNING_IN) and (is_post or path.startswith("/sso/")):
        return SIGN_INS
    return PEOPLE
