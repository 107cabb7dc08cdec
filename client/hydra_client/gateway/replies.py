"""The reply to one HTTP request: JSON if the answer comes alone and soon, or else a stream."""

import asyncio
import contextlib
import uuid
from collections.abc import Callable

from mcp.shared.inbound import ERROR_CODE_HTTP_STATUS
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from hydra_client.errors import HydraError
from hydra_client.gateway import messages
from hydra_client.gateway.messages import Deliver, Json, meta, part
from hydra_client.watching import SECONDS_BETWEEN_CHECKS, Watch

LONGEST_SILENCE = 15.0  # seconds; proxies drop a connection that stays silent
STREAM_HEADERS = {
    "content-type": "text/event-stream",
    "cache-control": "no-cache",
    "x-accel-buffering": "no",
}


def json_response(message: Json, status: int, headers: dict[str, str] | None = None) -> Response:
    return Response(messages.line(message), status, headers, "application/json")


class Reply:
    """Sends what is delivered, until the answer, until the caller leaves, or until it is stopped.

    `request` is None for a GET stream (before protocol 2026-07-28), which has no answer.
    """

    def __init__(self, request: Json | None, watch: Watch) -> None:
        self._request, self._watch = request, watch
        self._waiting: asyncio.Queue[Json | None] = asyncio.Queue()
        self.headers: dict[str, str] = {}
        self.deliver: Deliver = self._waiting.put_nowait
        self.on_close: Callable[[], object] = lambda: None

    def end(self, *_: object) -> None:
        self._waiting.put_nowait(None)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        beside = [
            asyncio.create_task(self._end_on_disconnect(receive)),
            asyncio.create_task(self._end_on_halt()),
        ]
        try:
            first = await self._next() if self._request else {}
            if first and "method" not in first:
                await json_response(first, self._status(first), self.headers)(scope, receive, send)
            else:
                await self._stream(first, send)
        finally:
            for task in beside:
                task.cancel()
            self.on_close()

    async def _stream(self, message: Json | None, send: Send) -> None:
        headers = [(k.encode(), v.encode()) for k, v in (STREAM_HEADERS | self.headers).items()]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        while message is not None:
            event = b"event: message\ndata: %b\n" % messages.line(message) if message else b":\n\n"
            await send({"type": "http.response.body", "body": event, "more_body": True})
            message = await self._next()
        await send({"type": "http.response.body"})

    async def _next(self) -> Json | None:
        """A message, an empty one after a silence, or None at the end."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(LONGEST_SILENCE):
                return await self._waiting.get()
        return {}

    def _status(self, answer: Json) -> int:
        if not messages.is_stateless(self._request or {}):
            return 200
        return ERROR_CODE_HTTP_STATUS.get(part(answer, "error").get("code", 0), 200)

    async def _end_on_disconnect(self, receive: Receive) -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        self.end()

    async def _end_on_halt(self) -> None:
        try:
            while True:
                await asyncio.sleep(SECONDS_BETWEEN_CHECKS)
                await asyncio.to_thread(self._watch.check_again)
        except HydraError as cause:
            if self._request:
                self.deliver(messages.refusal(self._request, f"It was cut short. {cause}"))
            self.end()


def with_unique_id(request: Json, deliver: Deliver) -> tuple[Json, Deliver]:
    """An agent's stateless clients share a server, and each of them counts its ids from 1."""
    unique = uuid.uuid4().hex
    token = meta(request).get("progressToken")
    own_token = {} if token is None else {"progressToken": unique}
    params = {**request["params"], "_meta": {**meta(request), **own_token}}

    def restore(message: Json) -> None:
        for holder, name, original in [
            (message, "id", request["id"]),
            (part(message, "params"), "progressToken", token),
            (part(message, "params"), "requestId", request["id"]),
            (meta(message), messages.SUBSCRIPTION, request["id"]),
            (part(message, "result", "_meta"), messages.SUBSCRIPTION, request["id"]),
        ]:
            if holder.get(name) == unique:
                holder[name] = original
        deliver(message)

    return {**request, "id": unique, "params": params}, restore
