"""Serving the one client that started the gateway, on standard input and output."""

import asyncio
import contextlib
import signal
import sys
import threading

from hydra_client.errors import UnavailableError
from hydra_client.gateway import messages
from hydra_client.gateway.connection import Connection, Gateway
from hydra_client.gateway.messages import Json
from hydra_client.transport import Transport

SECONDS_TO_FINISH = 5.0  # for open requests, once the input has ended


async def serve(gateway: Gateway, console: Transport) -> None:
    connection = Connection(gateway, _write)
    serving = asyncio.create_task(_serve(connection, console))
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, serving.cancel)
    try:
        await asyncio.wait([serving, connection.running], return_when=asyncio.FIRST_COMPLETED)
        if connection.running.done():
            raise UnavailableError(connection.running.result())
    finally:
        serving.cancel()
        await connection.close()


async def _serve(connection: Connection, console: Transport) -> None:
    lines: asyncio.Queue[bytes] = asyncio.Queue()
    threading.Thread(target=_read, args=[asyncio.get_running_loop(), lines], daemon=True).start()
    while content := await lines.get():
        if content.isspace():
            continue
        try:
            message = messages.read(content)
            if messages.is_request(message):
                connection.request(message, console, _write)
            else:
                connection.tell(message)
        except messages.BadMessageError as error:
            _write(error.answer)
    if connection.open_requests:
        await asyncio.wait(connection.open_requests.values(), timeout=SECONDS_TO_FINISH)


def _read(loop: asyncio.AbstractEventLoop, lines: asyncio.Queue[bytes]) -> None:
    """Queue each line, and then an empty one once the input ends or can no longer be read."""
    with contextlib.suppress(RuntimeError):  # The loop has closed.
        # Not `sys.stdin` itself, whose lock Python needs in order to exit.
        with contextlib.suppress(OSError), open(sys.stdin.fileno(), "rb", closefd=False) as source:
            for content in source:
                loop.call_soon_threadsafe(lines.put_nowait, content)
        loop.call_soon_threadsafe(lines.put_nowait, b"")


def _write(message: Json) -> None:
    with contextlib.suppress(ConnectionError):  # The client has gone, and its input will end.
        sys.stdout.buffer.write(messages.line(message))
        sys.stdout.buffer.flush()
