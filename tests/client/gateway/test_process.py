"""Whenever the gateway is told to end, it leaves none of its server's processes running."""

import asyncio

import pytest

from hydra_client.gateway import process
from tests.support.servers import has_ended, wait_for

pytestmark = pytest.mark.anyio


def link(script, pid_file):
    command = ["sh", "-c", script, pid_file]
    return asyncio.create_task(process.link(command, asyncio.Queue(), print))


def written_pid(pid_file):
    return int(wait_for(lambda: pid_file.exists() and pid_file.read_text()))


async def test_cancelling_just_as_the_server_starts(tmp_path, monkeypatch):
    pid_file, loop = tmp_path / "pid", asyncio.get_running_loop()
    connect = loop.connect_write_pipe

    def cancel_then_connect(*arguments):
        written_pid(pid_file)
        linked.cancel()
        return connect(*arguments)

    monkeypatch.setattr(loop, "connect_write_pipe", cancel_then_connect)
    linked = link('sleep 60 & echo $! > "$0"; wait', pid_file)
    await asyncio.wait([linked], timeout=20)

    assert linked.cancelled()
    wait_for(lambda: has_ended(written_pid(pid_file)), 20)


async def test_cancelling_while_the_server_is_given_time_to_end(tmp_path, monkeypatch):
    monkeypatch.setattr(process, "SECONDS_TO_END", 60)
    pid_file = tmp_path / "pid"
    # It closes its output, and goes on running once the gateway has closed its input.
    linked = link('exec >&-; read line; echo $$ > "$0"; exec sleep 60', pid_file)
    server = await asyncio.to_thread(written_pid, pid_file)

    linked.cancel()
    await asyncio.wait([linked], timeout=20)

    assert linked.cancelled()
    await asyncio.to_thread(wait_for, lambda: has_ended(server), 20)
