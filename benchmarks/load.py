"""A small closed-loop load generator for loopback, light enough to share two cores."""

import asyncio
import json
import re
import statistics
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from typing import Any

CONTENT_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)


def request(path: str, *, body: Any = None, token: str = "", headers: str = "") -> bytes:
    """A GET, or with a body a POST, as it goes over the wire."""
    content = b"" if body is None else body if type(body) is bytes else json.dumps(body).encode()
    if token:
        headers += f"Authorization: Bearer {token}\r\n"
    head = (
        f"{'GET' if body is None else 'POST'} {path} HTTP/1.1\r\nHost: localhost\r\n{headers}"
        f"Content-Type: application/json\r\nContent-Length: {len(content)}\r\n\r\n"
    )
    return head.encode() + content


@dataclass
class Result:
    seconds: float = 0
    latencies: list[float] = field(default_factory=list)  # of the successes
    failures: Counter[int] = field(default_factory=Counter)

    @property
    def rate(self) -> float:
        return len(self.latencies) / self.seconds

    def percentile(self, which: int) -> float:
        """In milliseconds."""
        return statistics.quantiles(self.latencies, n=100, method="inclusive")[which - 1] * 1000

    def __add__(self, other: "Result") -> "Result":
        return Result(
            self.seconds + other.seconds,
            self.latencies + other.latencies,
            self.failures + other.failures,
        )

    def __str__(self) -> str:
        refused = "".join(f", {count:,} got {status}" for status, count in self.failures.items())
        p50, p99 = self.percentile(50), self.percentile(99)
        return f"{self.rate:,.1f}/s, p50 {p50:.1f} ms, p99 {p99:.1f} ms{refused}"


def run(
    port: int,
    make: Callable[[int], bytes],
    *,
    seconds: float,
    connections: int = 16,
    pause: float = 0,
    ramp: float = 0,
) -> Result:
    """Send `make(0)`, `make(1)`… Each connection waits for its answer, then for `pause`.

    The connections open one by one over the first `ramp` seconds, whose answers are not counted.
    """
    result, numbers, began = Result(), count(), time.perf_counter() + ramp

    async def connection(position: int) -> None:
        await asyncio.sleep((pause + ramp) * position / connections)
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        while time.perf_counter() < began + seconds:
            writer.write(make(next(numbers)))
            sent = time.perf_counter()
            head = await reader.readuntil(b"\r\n\r\n")
            length = CONTENT_LENGTH.search(head)
            await reader.readexactly(int(length[1]) if length else 0)
            result.seconds = time.perf_counter() - began
            if (status := int(head[9:12])) >= 300:
                result.failures[status] += 1
            elif result.seconds > 0:
                result.latencies.append(time.perf_counter() - sent)
            await asyncio.sleep(pause)
        writer.close()

    async def everyone() -> None:
        async with asyncio.timeout(seconds + 120):
            await asyncio.gather(*map(connection, range(connections)))

    asyncio.run(everyone())
    return result
