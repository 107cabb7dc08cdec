"""Requests that go to a thread together, because answering them together is less work.

Polls that are the same, from the same key, share one reading. Agents' short writes share a commit.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from functools import partial
from wsgiref.types import WSGIEnvironment

from hydra_console.api import polling
from hydra_console.server import writes
from hydra_console.server.lanes import AGENTS, Lane
from hydra_console.server.sending import Reply

# It runs on a thread, and its iterator also gives the requests that have joined meanwhile.
Answering = Callable[[Iterator[WSGIEnvironment]], list[Reply]]
Waiting = deque[tuple[WSGIEnvironment, asyncio.Future[Reply]]]

MOST_TOGETHER = 16  # to keep commits short for people. Groups that stalled may share one.
STALLED_SECONDS = 0.25  # as by a stuck lock. Then the next ones go to another thread.

_groups: dict[Hashable, Waiting] = {}
_running: set[asyncio.Task[None]] = set()


def reply_to(environ: WSGIEnvironment, lane: Lane) -> asyncio.Future[Reply]:
    if asked := polling.answered_before(environ):
        return _join(asked, _replies_to_polls, environ, lane)
    if lane is AGENTS and writes.is_frequent(environ):
        return _join("writes", writes.replies_to, environ, lane)
    return lane.run(Reply.to, environ)


def _join(
    group: Hashable, answer: Answering, environ: WSGIEnvironment, lane: Lane
) -> asyncio.Future[Reply]:
    if group not in _groups:
        _groups[group] = deque()
        _running.add(task := asyncio.create_task(_answer_all(group, answer, lane)))
        task.add_done_callback(_running.discard)
    _groups[group].append((environ, reply := asyncio.get_running_loop().create_future()))
    return reply


async def _answer_all(group: Hashable, answer: Answering, lane: Lane) -> None:
    while waiting := _groups[group]:
        taken: list[asyncio.Future[Reply]] = []
        answering = lane.run(answer, _take(waiting, taken))
        answering.add_done_callback(partial(_hand_out, taken))
        while not answering.done():
            await asyncio.wait([answering], timeout=STALLED_SECONDS)
            if taken:  # If not, it is waiting for a thread, and so would another.
                break
    del _groups[group]


def _take(waiting: Waiting, taken: list[asyncio.Future[Reply]]) -> Iterator[WSGIEnvironment]:
    with suppress(IndexError):  # none is left
        while len(taken) < MOST_TOGETHER:
            environ, reply = waiting.popleft()
            taken.append(reply)
            yield environ


def _hand_out(taken: list[asyncio.Future[Reply]], answering: asyncio.Future[list[Reply]]) -> None:
    for position, reply in enumerate(taken):
        if reply.cancelled():
            continue
        if error := answering.exception():
            reply.set_exception(error)
        else:
            reply.set_result(answering.result()[position])


def _replies_to_polls(environs: Iterator[WSGIEnvironment]) -> list[Reply]:
    polls = list(environs)  # before the reading, which would be too old for one that came later
    confirmed: set[object] = set()
    for environ in polls:
        environ[polling.CONFIRMED] = confirmed
    return [Reply.to(environ) for environ in polls]
