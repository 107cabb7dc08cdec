"""What the gateway adds to an allowed tool call, against one decision of the same gate.

    python -m benchmarks.gateway [--rounds 300]

The official client calls the same server with and without a gateway between them, and the plain
client asks the gate the same question. Each round does each once, in a shuffled order.
"""

import argparse
import asyncio
import contextlib
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

import httpx2
import psutil
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

import hydra_client
from tests.support import mcp_server
from tests.support.calls import ok
from tests.support.console import Console
from tests.support.servers import free_port, wait_for

GATEWAY = [str(Path(sys.executable).with_name("hydra-client")), "mcp", "shop"]
SHOP = [sys.executable, "-P", mcp_server.__file__]
RULEBOOK = 'rules: [{name: all, action: "mcp.shop.*", then: allow}]'
ARGUMENTS = {"text": "hello"}


def start(stack: contextlib.AsyncExitStack, command: list[str]) -> None:
    process = psutil.Process(stack.enter_context(subprocess.Popen(command)).pid)
    stack.callback(process.terminate)
    wait_for(lambda: any(each.status == "LISTEN" for each in process.net_connections()))


async def measure(console: Console, key: str, rounds: int) -> dict[str, float]:
    os.environ.update(env := {"HYDRA_URL": console.url, "HYDRA_TOKEN": key})
    shop, gateway = free_port(), free_port()
    shop_url = f"http://127.0.0.1:{shop}/mcp"

    async def decide() -> None:
        with hydra_client.Client().guard("mcp.shop.echo", ARGUMENTS, session="s"):
            pass

    async def call(client: Client) -> None:
        assert not (await client.call_tool("echo", ARGUMENTS)).is_error

    async with contextlib.AsyncExitStack() as stack:
        start(stack, [*SHOP, str(shop)])
        listening = ["--listen", f"127.0.0.1:{gateway}", "--agent", "buyer"]
        start(stack, [*GATEWAY, *listening, "--url", shop_url])
        http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}, timeout=60)
        gated = [*GATEWAY[1:], "--", *SHOP]
        servers = {
            "stdio": StdioServerParameters(command=SHOP[0], args=SHOP[1:]),
            "stdio, gated": StdioServerParameters(command=GATEWAY[0], args=gated, env=env),
            "HTTP": shop_url,
            "HTTP, gated": streamable_http_client(
                f"http://127.0.0.1:{gateway}/mcp", http_client=await stack.enter_async_context(http)
            ),
        }
        steps: dict[str, Callable[[], Awaitable[None]]] = {"one decision": decide}
        for name, server in servers.items():
            client = await stack.enter_async_context(Client(server))
            await client.list_tools()
            steps[name] = partial(call, client)
        seconds: dict[str, list[float]] = {name: [] for name in steps}
        for _ in range(rounds):
            for name in random.sample(list(steps), len(steps)):
                started = time.perf_counter()
                await steps[name]()
                seconds[name].append(time.perf_counter() - started)
    return {name: statistics.median(each) for name, each in seconds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=300)
    rounds = parser.parse_args().rounds
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.closing(Console(Path(folder))) as console,
    ):
        admin = console.start().admin
        key = ok(admin.post("agents", name="buyer"))["key"]
        ok(admin.post("rulebooks", name="shop", text=RULEBOOK))
        ok(admin.post("agents/buyer/rulebook", rulebook="shop"))
        medians = asyncio.run(measure(console, key, rounds))
    for name, median in medians.items():
        print(f"{name}: median {median * 1000:.1f} ms")
    for way in ("stdio", "HTTP"):
        added = (medians[f"{way}, gated"] - medians[way]) / medians["one decision"]
        print(f"Over {way} the gateway adds {added:.2f} times one decision.")


if __name__ == "__main__":
    main()
