"""Polling with back-off. A wait yields its pauses, so that sync and async code share one loop."""

import asyncio
import logging
import math
import random
import time
from collections.abc import Callable, Container, Generator
from contextvars import ContextVar
from typing import TypeVar

from hydra_client.errors import StillWaitingError, UnavailableError
from hydra_client.transport import LONGEST_PAUSE, Reply

FIRST_PAUSE = 0.25
USUAL_PAUSE = 5.0
LONGEST_OUTAGE = 300.0

T = TypeVar("T")
Wait = Generator[float, None, T]

# Async callers never ask the console to hold an answer back. Each such request would occupy one of
# the event loop's few threads, and a cancelled task would have to wait for it.
_is_async = ContextVar("is_async", default=False)

logger = logging.getLogger("hydra_client")


def poll(
    fetch: Callable[..., Reply], *, during: Container[str], timeout: float | None, hold: float = 0
) -> Wait[Reply]:
    """Fetch until the status is not one of `during`. A restart of the console is sat out.

    With `hold`, the console is asked to keep each answer back for up to that many seconds, until
    there is news. That takes the place of the pause.
    """
    last_heard = time.monotonic()
    deadline = math.inf if timeout is None else last_heard + timeout
    pause, status = FIRST_PAUSE, ""
    while True:
        asked_for, asked_at = 0.0, time.monotonic()
        wait = round(min(hold if status else FIRST_PAUSE, hold, deadline - asked_at), 2)
        holds = wait > 0 and not _is_async.get()
        try:
            reply = fetch(wait=wait) if holds else fetch()
        except UnavailableError as error:
            if time.monotonic() >= min(deadline, last_heard + LONGEST_OUTAGE):
                raise
            logger.warning("%s Trying again.", error)
        else:
            before, status = status, str(reply.body.get("status"))
            if status not in during:
                return reply
            if status == "pending" and before != "pending":
                logger.info("Waiting for a person to decide: %s", reply.body.get("url"))
            last_heard, asked_for = time.monotonic(), min(reply.retry_after, LONGEST_PAUSE)
            if last_heard >= deadline:
                raise StillWaitingError(f"Still {status} after {timeout:g} s.")
            if holds and last_heard - asked_at >= wait:
                yield 0
                continue
        remaining = max(deadline - time.monotonic(), 0)
        yield min(max(pause * random.uniform(0.8, 1), asked_for), remaining)
        pause = min(pause * 1.5, USUAL_PAUSE)


def finish(wait: Wait[T]) -> T:
    while not isinstance(step := _advance(wait), tuple):
        time.sleep(step)
    return step[0]


async def finish_async(wait: Wait[T]) -> T:
    """Only the requests take a thread, so that any number of tasks can wait at once."""
    while True:
        request = asyncio.create_task(asyncio.to_thread(_advance_without_holding, wait))
        try:
            step = await asyncio.shield(request)
        except asyncio.CancelledError:
            # A thread cannot be stopped, and the caller must know what it asked for to withdraw it.
            await asyncio.gather(request, return_exceptions=True)
            raise
        if isinstance(step, tuple):
            return step[0]
        await asyncio.sleep(step)


def _advance_without_holding(wait: Wait[T]) -> float | tuple[T]:
    _is_async.set(True)  # in this thread's copy of the context
    return _advance(wait)


def _advance(wait: Wait[T]) -> float | tuple[T]:
    """The next pause, or the result in a tuple: StopIteration cannot cross a future."""
    try:
        return next(wait)
    except StopIteration as end:
        return (end.value,)
