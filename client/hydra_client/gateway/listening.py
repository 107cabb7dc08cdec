"""Serving agents over HTTP at `/mcp`. No header of theirs reaches the server, nor the reverse."""

import asyncio
import contextlib
import logging
import secrets
import socket
from collections import defaultdict, deque
from collections.abc import AsyncIterator

import uvicorn
from mcp.shared import inbound
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from hydra_client.errors import DeniedError, HydraError, RefusedError, UsageError
from hydra_client.gateway import messages
from hydra_client.gateway.callers import Caller, Callers
from hydra_client.gateway.connection import Connection, Gateway
from hydra_client.gateway.messages import BadMessageError, Json, part
from hydra_client.gateway.replies import Reply, json_response, with_unique_id
from hydra_client.watching import Watch

SESSION_HEADER = "mcp-session-id"
STATELESS = ""  # in place of a session's id
MOST_SESSIONS = 16  # for each agent, since each may hold a process
MOST_UNHEARD = 100

logger = logging.getLogger("hydra_client")


class McpSession:
    """A connection, and the GET stream that carries messages which belong to no request."""

    def __init__(self, gateway: Gateway) -> None:
        self._unheard: deque[Json] = deque(maxlen=MOST_UNHEARD)
        self._stream: Reply | None = None
        self.connection = Connection(gateway, self._deliver)
        self.connection.running.add_done_callback(self._end_stream)

    def open_stream(self, stream: Reply) -> Reply:
        def forget() -> None:
            if self._stream is stream:
                self._stream = None

        self._end_stream()
        self._stream, stream.on_close = stream, forget
        while self._unheard:
            stream.deliver(self._unheard.popleft())
        return stream

    def _end_stream(self, *_: object) -> None:
        if self._stream:
            self._stream.end()

    def _deliver(self, message: Json) -> None:
        (self._stream.deliver if self._stream else self._unheard.append)(message)


class Endpoint:
    def __init__(self, gateway: Gateway, callers: Callers) -> None:
        self._gateway, self._callers = gateway, callers
        # By agent and then by id, with the one that was used longest ago first.
        self._sessions: defaultdict[str, dict[str, McpSession]] = defaultdict(dict)
        route = Route("/mcp", self._respond, methods=["GET", "POST", "DELETE"])
        self.app = Starlette(routes=[route], lifespan=self._lifespan)

    @contextlib.asynccontextmanager
    async def _lifespan(self, _: Starlette) -> AsyncIterator[None]:
        yield
        sessions = [each for own in self._sessions.values() for each in own.values()]
        await asyncio.gather(*(each.connection.close() for each in sessions))

    async def _respond(self, request: Request) -> ASGIApp:
        message: Json = {}
        try:
            if "origin" in request.headers:
                raise DeniedError(
                    "The gateway serves no web pages, and this request has an Origin."
                )
            caller = await self._callers.identify(request.headers.get("authorization", ""))
            if request.method == "POST":
                message = messages.read(await _body(request))
            watch = Watch(caller.console, caller.agent)
            # For a tool call, the gate's own answer covers the key, the halt and LOCKDOWN.
            if message.get("method") != messages.CALL:
                await asyncio.to_thread(watch.check)
            return await self._pass(request, message, caller, watch)
        except BadMessageError as error:
            return json_response(error.answer, 400)
        except HydraError as cause:
            refusal = messages.refusal(message, cause)
            if isinstance(cause, RefusedError) and cause.status == 401:
                return json_response(refusal, 401, {"www-authenticate": "Bearer"})
            return json_response(
                refusal, 403 if isinstance(cause, DeniedError | RefusedError) else 503
            )

    async def _pass(self, request: Request, message: Json, caller: Caller, watch: Watch) -> ASGIApp:
        reply = Reply(message or None, watch)
        deliver, id = reply.deliver, request.headers.get(SESSION_HEADER)
        if message.get("method") == "initialize" and messages.is_request(message):
            id = reply.headers[SESSION_HEADER] = secrets.token_hex(16)
            session = self._open(caller.agent, id)
        elif id:
            if not (found := self._find(caller.agent, id)):
                gone = "This session has ended. Send `initialize` for a new one."
                return json_response(messages.error(message.get("id"), gone), 404)
            session = found
        elif not messages.is_request(message):
            return Response(status_code=202 if message else 405)
        elif fault := self._header_fault(request, message):
            answer = messages.error(message["id"], fault.message, fault.code)
            answer["error"] |= {"data": fault.data} if fault.data else {}
            return json_response(answer, 400)
        else:
            session = self._find(caller.agent, STATELESS) or self._open(caller.agent, STATELESS)
            message, deliver = with_unique_id(message, deliver)

        if request.method == "DELETE":
            await session.connection.close()
            return Response(status_code=204)
        if not message:
            return session.open_stream(reply)
        if not messages.is_request(message):
            session.connection.tell(message)
            return Response(status_code=202)
        answering = session.connection.request(message, caller.console, deliver)
        answering.add_done_callback(reply.end)
        reply.on_close = answering.cancel
        return reply

    def _header_fault(
        self, request: Request, message: Json
    ) -> inbound.InboundLadderRejection | None:
        found = inbound.classify_inbound_request(message, headers=request.headers)
        if isinstance(found, inbound.InboundLadderRejection):
            return found
        if message["method"] != messages.CALL:
            return None
        schema = self._gateway.schemas.get(message["params"]["name"])
        arguments = part(message, "params", "arguments")
        return inbound.validate_mcp_param_headers(schema, arguments, request.headers)

    def _find(self, agent: str, id: str) -> McpSession | None:
        session = self._sessions[agent].pop(id, None)
        if session is None or session.connection.running.done():
            return None
        self._sessions[agent][id] = session
        return session

    def _open(self, agent: str, id: str) -> McpSession:
        own = {k: v for k, v in self._sessions[agent].items() if not v.connection.running.done()}
        if len(own) >= MOST_SESSIONS:
            idle = [name for name, each in own.items() if not each.connection.open_requests]
            if not idle:
                raise DeniedError(f"{agent} already has {MOST_SESSIONS} busy connections.")
            own.pop(idle[0]).connection.running.cancel()
        self._sessions[agent] = {**own, id: McpSession(self._gateway)}
        return self._sessions[agent][id]


async def _body(request: Request) -> bytes:
    content = bytearray()
    async for chunk in request.stream():
        content += chunk
        if len(content) > messages.LARGEST_MESSAGE:
            break
    return bytes(content)


def serve(gateway: Gateway, callers: Callers, host: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host.strip("[]"), port), family=family)
    except OSError as error:
        raise UsageError(f"Cannot listen at {host}:{port}: {error.strerror}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms
    logger.info("Serving at http://%s:%d/mcp", host, listener.getsockname()[1])
    app = Endpoint(gateway, callers).app
    config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=2)
    uvicorn.Server(config).run([listener])
