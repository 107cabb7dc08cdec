"""One client joined to one server: each tool call goes to the gate first, and the rest passes."""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any, NamedTuple

from hydra_client.errors import HydraError, UsageError
from hydra_client.gateway import messages
from hydra_client.gateway.gating import Gate
from hydra_client.gateway.messages import Deliver, Json, is_id, meta, part
from hydra_client.transport import Transport

# Sends what is queued to a server, and delivers what that says. Returns how the server ended.
Link = Callable[[asyncio.Queue[Json], Deliver], Coroutine[Any, Any, str]]

logger = logging.getLogger("hydra_client")


@dataclass(frozen=True)
class Gateway:
    name: str
    session: str
    wait: float
    link: Link
    schemas: dict[str, Any]  # each tool's `inputSchema`, as last listed


class _Forwarded(NamedTuple):
    request: Json
    deliver: Deliver
    answer: asyncio.Future[Json]


class Connection:
    """`unprompted` gets what the server says while no request is open."""

    def __init__(self, gateway: Gateway, unprompted: Deliver) -> None:
        self._gate = Gate(gateway.name, gateway.session, gateway.wait)
        self._schemas = gateway.schemas
        self._unprompted = unprompted
        self._outgoing: asyncio.Queue[Json] = asyncio.Queue()
        self._forwarded: dict[object, _Forwarded] = {}
        self._ending = ""
        self.open_requests: dict[object, asyncio.Task[None]] = {}
        self.running = asyncio.create_task(self._run(gateway.link))

    def request(self, request: Json, console: Transport, deliver: Deliver) -> asyncio.Task[None]:
        """`deliver` gets what the server says about it, and last the answer, unless cancelled."""
        id = request["id"]
        if id in self.open_requests:
            raise messages.BadMessageError("An open request has the same id.", about=request)
        task = self.open_requests[id] = asyncio.create_task(self._answer(request, console, deliver))
        task.add_done_callback(lambda _: self.open_requests.pop(id))
        return task

    def tell(self, message: Json) -> None:
        """Pass on a notification, or the client's answer to a request of the server's."""
        params = part(message, "params")
        if message.get("method") != messages.CANCELLED:
            # After the requests that came before it, whose tasks have yet to start.
            asyncio.get_running_loop().call_soon(self._outgoing.put_nowait, message)
        elif is_id(params.get("requestId")) and params["requestId"] in self.open_requests:
            self.open_requests[params["requestId"]].cancel(params.get("reason"))

    async def close(self) -> None:
        self.running.cancel()
        await asyncio.wait([self.running])

    async def _run(self, link: Link) -> str:
        try:
            self._ending = await link(self._outgoing, self._receive)
            logger.warning("%s", self._ending)
            return self._ending
        finally:
            self._ending = self._ending or "The gateway closed its connection to the server."
            await asyncio.sleep(0)  # so that answers which came just before the end get out
            for task in self.open_requests.values():
                task.cancel()
            await asyncio.gather(*self.open_requests.values(), return_exceptions=True)

    async def _answer(self, request: Json, console: Transport, deliver: Deliver) -> None:
        try:
            if self._ending:
                answer = messages.error(request["id"], self._ending)
            elif request["method"] == messages.CALL:
                params = request["params"]
                _require_distinct(part(params, "arguments"), self._schemas.get(params["name"]))
                answer = await self._gate.call(
                    request, console, lambda permitted: self._forward(permitted, deliver)
                )
            else:
                answer = await self._forward(request, deliver)
                self._gate.add_task_notes(request, answer)
        except HydraError as cause:
            answer = messages.refusal(request, cause)
        except asyncio.CancelledError:
            if not self._ending:
                raise
            answer = messages.error(request["id"], self._ending)
        deliver(answer)

    async def _forward(self, request: Json, deliver: Deliver) -> Json:
        id = request["id"]
        self._forwarded[id] = _Forwarded(request, deliver, answer := asyncio.Future[Json]())
        self._outgoing.put_nowait(request)
        try:
            return await answer
        except asyncio.CancelledError as cancellation:
            params = {"requestId": id, **dict(zip(["reason"], cancellation.args, strict=False))}
            notice = {"jsonrpc": "2.0", "method": messages.CANCELLED, "params": params}
            self._outgoing.put_nowait(notice)
            raise
        finally:
            del self._forwarded[id]

    def _receive(self, message: Json) -> None:
        if "method" in message:
            self._audience(message)(message)
        elif is_id(message.get("id")) and (asked := self._forwarded.get(message["id"])):
            if asked.request["method"] == "tools/list":
                self._note_schemas(part(message, "result").get("tools"))
            if not asked.answer.done():
                asked.answer.set_result(message)

    def _audience(self, message: Json) -> Deliver:
        """The request that it names, or else the newest, since a pipe does not say which it is."""
        token = part(message, "params").get("progressToken")
        subscription = meta(message).get(messages.SUBSCRIPTION)
        for request, deliver, answer in reversed(self._forwarded.values()):
            if (
                not answer.done()
                and token in (None, meta(request).get("progressToken"))
                and subscription in (None, request["id"])
            ):
                return deliver
        return self._unprompted

    def _note_schemas(self, tools: object) -> None:
        for tool in tools if isinstance(tools, list) else ():
            if isinstance(tool, dict):
                self._schemas[str(tool.get("name"))] = tool.get("inputSchema")


def _require_distinct(arguments: Json, schema: Any) -> None:
    """A server that ignores letter case would take `Amount` for the `amount` that was judged."""
    declared = part(schema, "properties")
    spellings = Counter(name.casefold() for name in arguments.keys() | declared.keys())
    for name in arguments:
        if name not in declared and spellings[name.casefold()] > 1:
            raise UsageError(
                f"The argument {name!r:.80} differs from another only in letter case. "
                "Spell each as the tool's schema does."
            )
