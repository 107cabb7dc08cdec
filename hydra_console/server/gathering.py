"""Polls that are the same, from the same key, go to a thread together and share one reading."""

import asyncio
from wsgiref.types import WSGIEnvironment

from hydra_console.api import polling
from hydra_console.server.lanes import Lane
from hydra_console.server.sending import Reply

# Those that came while the same poll was being answered. That reading may be older than they are.
_next: dict[polling.Asked, list[tuple[WSGIEnvironment, asyncio.Future[Reply]]]] = {}
_running: set[asyncio.Task[None]] = set()


def reply_to(environ: WSGIEnvironment, lane: Lane) -> asyncio.Future[Reply]:
    if (asked := polling.answered_before(environ)) is None:
        return lane.run(Reply.to, environ)
    if asked not in _next:
        _next[asked] = []
        _running.add(task := asyncio.create_task(_answer_all(asked, lane)))
        task.add_done_callback(_running.discard)
    _next[asked].append((environ, reply := asyncio.get_running_loop().create_future()))
    return reply


async def _answer_all(asked: polling.Asked, lane: Lane) -> None:
    while polls := _next[asked]:
        _next[asked] = []
        answering = lane.run(_replies_to, [environ for environ, _ in polls])
        await asyncio.wait([answering])
        for position, (_, reply) in enumerate(polls):
            if reply.cancelled():
                continue
            if error := answering.exception():
                reply.set_exception(error)
            else:
                reply.set_result(answering.result()[position])
    del _next[asked]


def _replies_to(environs: list[WSGIEnvironment]) -> list[Reply]:
    confirmed: set[object] = set()
    for environ in environs:
        environ[polling.CONFIRMED] = confirmed
    return [Reply.to(environ) for environ in environs]
