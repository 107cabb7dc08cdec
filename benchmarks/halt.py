"""How long a halt takes to be acknowledged while callers, or a stopped process, are in its way.

python -m benchmarks.halt [--rounds 5] [--postgresql]
"""

import argparse
import json
import socket
import statistics
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from pathlib import Path

from benchmarks import load
from tests.support.calls import ok
from tests.support.console import Console
from tests.support.holders import stopped_holder

SLOW = b"POST %s HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n{\r\n"


def ask(numbers: int) -> bytes:
    return json.dumps({"action": "observe", "details": [0.5] * numbers}).replace(" ", "").encode()


@contextmanager
def slow_bodies(console: Console) -> Iterator[None]:
    with ExitStack() as connections:
        for route in [b"/api/v1/actions", b"/api/v1/halt", b"/sign-in", b"/halt/begin"] * 50:
            connection = socket.create_connection(("127.0.0.1", console.port))
            connections.enter_context(connection).sendall(SLOW % route)
        time.sleep(0.5)
        yield


@contextmanager
def large_asks(console: Console, key: str) -> Iterator[None]:
    body = ask(1_000_000)
    with ThreadPoolExecutor(8) as threads:
        asks = [threads.submit(console.api(key).post, "actions", body) for _ in range(8)]
        time.sleep(0.02)
        yield
    assert {each.result().status_code for each in asks} <= {413, 503}


@contextmanager
def flood(console: Console, key: str, numbers: int) -> Iterator[None]:
    request = load.request("/api/v1/actions", body=ask(numbers), token=key)
    with ThreadPoolExecutor(1) as threads:
        sent = threads.submit(load.run, console.port, lambda _: request, seconds=5, connections=64)
        time.sleep(2)
        yield
    assert sent.result().latencies, "The flood was never answered with a yes."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--postgresql", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
        console = Console(Path(folder))
        cleanup.callback(console.close)
        if options.postgresql:
            console.use_production_stack()
        admin = console.start().admin
        key = ok(admin.post("agents", name="trainer"))["key"]
        obstacles = {
            "nothing": nullcontext,
            "200 slow bodies": partial(slow_bodies, console),
            "8 asks of 4 MB": partial(large_asks, console, key),
            "a flood of small asks": partial(flood, console, key, 1),
            "a flood of 64 KB asks": partial(flood, console, key, 16_000),
            "a stopped lock holder": partial(stopped_holder, console),
        }
        for name, obstacle in obstacles.items():
            seconds = []
            for _ in range(options.rounds):
                with obstacle():
                    began = time.perf_counter()
                    assert ok(admin.post("halt", reason=name))["since"]
                    seconds.append(time.perf_counter() - began)
                ok(admin.post("halt/resume", reason="It is over"))
            median = statistics.median(seconds)
            print(f"{name}: median {median:.2f} s, worst {max(seconds):.2f} s", flush=True)


if __name__ == "__main__":
    main()
