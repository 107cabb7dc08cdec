"""Receiving a request's body, within a size and a time."""

import asyncio
from collections.abc import AsyncIterable
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from wsgiref.types import WSGIEnvironment

from granian.rsgi import ProtocolError  # type: ignore[attr-defined]

from guardrails.refusals import InvalidError, SetupError
from hydra_console.runtime.bodies import SlowBodyError

IN_MEMORY_BYTES = 1024 * 1024
FIRST_SECONDS = 10
LEAST_BYTES_A_SECOND = 16 * 1024
DISCARD_SECONDS = 5


class Body:
    def __init__(self, environ: WSGIEnvironment, chunks: AsyncIterable[bytes]) -> None:
        self.file = SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115 (closed by `close`)
        self.declared = int(environ.get("CONTENT_LENGTH") or 0)
        self.size = 0
        self.has_ended = not self.declared and "HTTP_TRANSFER_ENCODING" not in environ
        self._chunks = None if self.has_ended else aiter(chunks)

    async def receive(self, most: int) -> bool:
        """Return whether the whole body is here. If it is longer than `most`, the rest is left."""
        if self.has_ended or self.declared > most:
            return self.has_ended
        began, had = asyncio.get_running_loop().time(), self.size
        empty_chunks = 0
        try:
            async with asyncio.timeout(FIRST_SECONDS) as deadline:
                while (chunk := await self._next_chunk()) is not None:
                    self.size += self.file.write(chunk)
                    if self.size > most:
                        return False
                    if self.size == self.declared:
                        break
                    empty_chunks += not chunk
                    earned = (self.size - had) / LEAST_BYTES_A_SECOND
                    deadline.reschedule(began + FIRST_SECONDS + earned)
        except TimeoutError:
            raise SlowBodyError(
                f"The request's body came too slowly. It may take {FIRST_SECONDS} seconds, and one "
                f"more for each {LEAST_BYTES_A_SECOND // 1024} KiB."
            ) from None
        except OSError as error:
            raise SetupError(f"The request's body cannot be kept: {error.strerror}.") from None
        self.has_ended = True
        # Granian ends every body with an empty chunk, and reports a broken one by a second.
        if self.size < self.declared or empty_chunks > 1:
            raise InvalidError("The request's body was cut short.", code="incomplete_body")
        return True

    async def discard_the_rest(self) -> None:
        """Many clients read no answer until they have sent everything, and would see a reset."""
        with suppress(TimeoutError):
            async with asyncio.timeout(DISCARD_SECONDS):
                while await self._next_chunk() is not None:
                    pass

    def close(self) -> None:
        self.file.close()

    async def _next_chunk(self) -> bytes | None:
        assert self._chunks is not None
        try:
            return await anext(self._chunks)
        except (StopAsyncIteration, ProtocolError):  # Granian's way to say that none is left
            return None
