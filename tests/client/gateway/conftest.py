"""Gateways and servers that run in threads of the tests, on loopback."""

import contextlib
import logging
import signal
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import httpx2
import pytest
import uvicorn
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from hydra_client import cli
from tests.support import mcp_server
from tests.support.calls import ok
from tests.support.servers import free_port, wait_for

CREDENTIAL = "Bearer the-servers-own"
RULEBOOK = """
rules:
  - {name: anything, action: "mcp.shop.*", then: allow}
  - {name: refunds, action: "mcp.shop.refund*", then: ask}
  - {name: no secrets, action: mcp.shop.echo, when: "details.text == 'secret'", then: deny}
"""
STATELESS = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


def message(method, id=1, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def agent(cast, monkeypatch):
    ok(cast.admin.post("rulebooks", name="shop", text=RULEBOOK))
    ok(cast.admin.post(f"agents/{cast.name}/rulebook", rulebook="shop"))
    monkeypatch.setenv("HYDRA_URL", cast.url)
    monkeypatch.setenv("HYDRA_TOKEN", cast.key)
    return cast


@pytest.fixture
def in_thread(monkeypatch):
    """Calls a function that runs a Uvicorn server, and stops that after the test."""
    servers, run = [], uvicorn.Server.run
    monkeypatch.setattr(uvicorn.Server, "run", lambda s, *a: (servers.append(s), run(s, *a)))
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(logging.getLogger(), "level", logging.getLogger().level)

    def stop(server, thread):
        server.should_exit = True
        thread.join(60)
        assert not thread.is_alive(), "The server did not stop."

    with contextlib.ExitStack() as stack:

        def start(function):
            before = len(servers)
            # A daemon, or a server that never starts or stops would keep pytest from exiting.
            (thread := threading.Thread(target=function, daemon=True)).start()
            wait_for(lambda: servers[before:] and servers[before].started)
            stack.callback(stop, servers[before], thread)

        yield start


@pytest.fixture
def remote(in_thread, monkeypatch):
    """The shop over HTTP. It wants its credential, and keeps every header that it was sent."""
    shop = SimpleNamespace(ran=[], headers=[], port=free_port(), credential=CREDENTIAL, down=False)
    shop.url = f"http://127.0.0.1:{shop.port}/mcp"
    shop.options = ["--url", shop.url, "--header-env", "Authorization=SHOP"]
    monkeypatch.setenv("SHOP", CREDENTIAL)
    inner = mcp_server.build(shop.ran).streamable_http_app()

    async def app(scope, receive, send):
        headers = {name.decode(): value.decode() for name, value in scope.get("headers", ())}
        shop.headers.append(headers)
        if scope["type"] == "http" and (shop.down or headers.get("authorization") != CREDENTIAL):
            await send({"type": "http.response.start", "status": 404 if shop.down else 401})
            return await send({"type": "http.response.body", "body": CREDENTIAL.encode()})
        return await inner(scope, receive, send)

    config = uvicorn.Config(app, port=shop.port, log_config=None, timeout_graceful_shutdown=1)
    in_thread(lambda: uvicorn.Server(config).run())
    return shop


@pytest.fixture
def listen(in_thread, agent):
    """Starts `hydra-client mcp shop --listen`, and gives its URL."""

    def start(*options):
        address = f"127.0.0.1:{free_port()}"
        words = ["mcp", "shop", "--listen", address, "--agent", agent.name, *options]
        in_thread(lambda: cli.main(words))
        return f"http://{address}/mcp"

    return start


@pytest.fixture
def over_http(agent):
    """The official client, with the agent's key."""

    @contextlib.asynccontextmanager
    async def connect(url, authorization=f"Bearer {agent.key}", **options):
        async with (
            httpx2.AsyncClient(headers={"Authorization": authorization}, timeout=60) as http,
            Client(streamable_http_client(url, http_client=http), **options) as client,
        ):
            yield client

    return connect


@pytest.fixture
def over_stdio(agent):
    """The official client, which starts the installed `hydra-client mcp shop`."""

    def connect(*words, **options):
        program = str(Path(sys.executable).with_name("hydra-client"))
        env = {"HYDRA_URL": agent.url, "HYDRA_TOKEN": agent.key, "SHOP": CREDENTIAL}
        started = StdioServerParameters(command=program, args=["mcp", "shop", *words], env=env)
        return Client(started, **options)

    return connect
