"""A server that the gateway starts, and speaks to on its standard input and output."""

import asyncio
import contextlib
import json
import logging
import os
import signal
from asyncio.subprocess import PIPE, Process

from hydra_client.gateway.messages import LARGEST_MESSAGE, Deliver, Json, line

SECONDS_TO_END = 1.0  # after its input closes, and again after SIGTERM

logger = logging.getLogger("hydra_client")


async def link(command: list[str], outgoing: asyncio.Queue[Json], deliver: Deliver) -> str:
    environment = {name: value for name, value in os.environ.items() if name != "HYDRA_TOKEN"}
    try:
        server = await asyncio.create_subprocess_exec(
            *command,
            stdin=PIPE,
            stdout=PIPE,
            env=environment,
            limit=LARGEST_MESSAGE,
            start_new_session=True,  # so that what `npx` or a shell started can be ended with it
        )
    except OSError as error:
        return f"The MCP server could not be started: {error.strerror}."
    assert server.stdin
    assert server.stdout
    writing = asyncio.create_task(_write(outgoing, server.stdin))
    try:
        while content := await server.stdout.readline():
            _read(content, deliver)
    except ValueError:
        return f"The MCP server sent a message larger than {LARGEST_MESSAGE // 2**20} MiB."
    finally:
        writing.cancel()
        server.stdin.close()
        await _end(server)
    return f"The MCP server ended with code {server.returncode}."


async def _write(outgoing: asyncio.Queue[Json], pipe: asyncio.StreamWriter) -> None:
    with contextlib.suppress(ConnectionError):
        while True:
            pipe.write(line(await outgoing.get()))
            await pipe.drain()


def _read(content: bytes, deliver: Deliver) -> None:
    try:
        message = json.loads(content)
    except (ValueError, RecursionError):
        message = None
    if isinstance(message, dict):
        deliver(message)
    elif content.strip():
        logger.warning("The MCP server printed what is no message: %.200r", content)


async def _end(server: Process) -> None:
    for number in (signal.SIGTERM, signal.SIGKILL):
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(server.wait(), SECONDS_TO_END)
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(server.pid, number)
