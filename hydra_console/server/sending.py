"""Sending an answer, so that a caller who reads slowly holds no thread and little memory."""

import asyncio
import errno
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from wsgiref.types import WSGIEnvironment

from hydra_console.api import problems
from hydra_console.server.lanes import Lane
from hydra_console.wsgi import django_application

AT_ONCE_BYTES = 256 * 1024
STALL_SECONDS = 30


@dataclass
class Reply:
    """What Django answered. `unsent` is its next part, and `rest` what it has yet to produce."""

    status: int = 500
    headers: list[tuple[str, str]] = field(default_factory=list)
    unsent: bytes = b""
    rest: Iterator[bytes] | None = None
    response: Any = None

    @classmethod
    def to(cls, environ: WSGIEnvironment) -> "Reply":
        """Call Django. Run it on a lane's thread, as every method here."""
        reply = cls()
        try:
            reply.response = django_application(environ, reply._start)
        except (LookupError, ValueError):  # Django reads this header before it handles any error
            refusal = problems.problem(400, "invalid", "The Content-Type header cannot be read.")
            headers = [("Content-Type", problems.MEDIA_TYPE)]
            return cls(refusal.status_code, headers, json.dumps(refusal.data).encode())
        reply.rest = iter(reply.response)
        reply.produce()
        return reply

    def produce(self) -> None:
        parts, size = [], 0
        for part in self.rest or ():
            parts.append(part)
            size += len(part)
            if size >= AT_ONCE_BYTES and self.response.streaming:
                break
        else:
            self.close()
        self.unsent = b"".join(parts)

    def close(self) -> None:
        if self.rest is not None:
            self.response.close()
            self.rest = self.response = None

    @property
    def is_short(self) -> bool:
        return self.rest is None and len(self.unsent) <= AT_ONCE_BYTES

    def _start(self, status: str, headers: list[tuple[str, str]], _: Any = None) -> Any:
        self.status, self.headers = int(status[:3]), headers


async def send(reply: Reply, protocol: Any, lane: Lane) -> None:
    """Granian would buffer all of a stream, but reads a file only as fast as the caller reads.

    So a long answer goes through a named pipe. A download has no deadline: it holds one part at a
    time, and if it were cut it would look complete.
    """
    if reply.is_short:
        protocol.response_bytes(reply.status, reply.headers, reply.unsent)
        return
    patience = STALL_SECONDS if reply.rest is None else None
    try:
        with suppress(BrokenPipeError, TimeoutError):
            pipe = await _open_pipe(reply, protocol)
            try:
                await _write(pipe, reply.unsent, patience)
                while reply.rest is not None:
                    await lane.run(reply.produce)
                    await _write(pipe, reply.unsent, patience)
            finally:
                os.close(pipe)
    finally:
        if reply.rest is not None:
            await lane.run(reply.close)


async def _open_pipe(reply: Reply, protocol: Any) -> int:
    with TemporaryDirectory(prefix="hydra-answer-") as folder:
        path = Path(folder, "pipe")
        os.mkfifo(path)
        protocol.response_file(reply.status, reply.headers, str(path))
        async with asyncio.timeout(STALL_SECONDS):
            while True:
                try:
                    return os.open(path, os.O_WRONLY | os.O_NONBLOCK)
                except OSError as error:
                    if error.errno != errno.ENXIO:  # Granian has not opened its end yet
                        raise
                await asyncio.sleep(0.005)


async def _write(pipe: int, content: bytes, patience: float | None) -> None:
    loop, unsent, has_room = asyncio.get_running_loop(), memoryview(content), asyncio.Event()
    loop.add_writer(pipe, has_room.set)
    try:
        while unsent:
            async with asyncio.timeout(patience):
                await has_room.wait()
            has_room.clear()
            with suppress(BlockingIOError):
                unsent = unsent[os.write(pipe, unsent) :]
    finally:
        loop.remove_writer(pipe)
