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
    starting = asyncio.create_task(
        asyncio.create_subprocess_exec(
            *command,
            stdin=PIPE,
            stdout=PIPE,
            env=environment,
            limit=LARGEST_MESSAGE,
            start_new_session=True,  # so that what `npx` or a shell started can be ended with it
        )
    )
    try:
        # If asyncio is cancelled here, it kills only the command, and then waits without a limit
        # for the command's children to close the pipes.
        server = await asyncio.shield(starting)
    except OSError as error:
        return f"The MCP server could not be started: {error.strerror}."
    except asyncio.CancelledError:
        with contextlib.suppress(OSError):
            await _end(await starting)
        raise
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
    """Close its input, then send SIGTERM, then SIGKILL. Cancelling this skips to SIGKILL."""
    assert server.stdin
    server.stdin.close()
    try:
        await _wait_briefly(server)
        _signal_group(server, signal.SIGTERM)
        await _wait_briefly(server)
    finally:
        _signal_group(server, signal.SIGKILL)


async def _wait_briefly(server: Process) -> None:
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(server.wait(), SECONDS_TO_END)


def _signal_group(server: Process, number: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(server.pid, number)
