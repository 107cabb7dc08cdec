"""What Granian calls, by its RSGI interface: receive, answer on a lane, send."""

import sys
from typing import Any
from wsgiref.types import WSGIEnvironment

from guardrails.refusals import RefusalError
from hydra_console.api.waiting import AWAITED
from hydra_console.runtime import bodies
from hydra_console.server import callers, gathering, lanes
from hydra_console.server.receiving import Body
from hydra_console.server.sending import send
from hydra_console.server.waiting import decisions
from hydra_console.wsgi import believe_proxies

_with_real_client = believe_proxies(lambda environ, _: environ)


async def application(scope: Any, protocol: Any) -> None:
    environ = _with_real_client(_environ(scope), None)
    body = Body(environ, protocol)
    try:
        is_large = not await _receive(body, environ, bodies.SMALL_BYTES)
        lane = lanes.choose(environ, size=body.size, is_large=is_large)
        await _answer(environ, body, protocol, lane, is_large=is_large)
    finally:
        body.close()
    if not body.has_ended and not isinstance(environ[bodies.REFUSAL], bodies.SlowBodyError):
        await body.discard_the_rest()


async def _receive(body: Body, environ: WSGIEnvironment, most: int) -> bool:
    """False if the body is longer than `most`. Django answers a refusal, in the route's format."""
    try:
        return await body.receive(most)
    except RefusalError as refusal:
        environ[bodies.REFUSAL] = refusal
        return True


async def _receive_large(body: Body, environ: WSGIEnvironment, lane: lanes.Lane) -> None:
    most = bodies.limit_of(environ["PATH_INFO"])
    if not await lane.run(callers.is_known, environ):
        environ[bodies.REFUSAL] = bodies.too_large(
            bodies.SMALL_BYTES, "Without a key or a sign-in, a"
        )
    elif not await _receive(body, environ, most):
        environ[bodies.REFUSAL] = bodies.too_large(most)


async def _answer(
    environ: WSGIEnvironment, body: Body, protocol: Any, lane: lanes.Lane, *, is_large: bool
) -> None:
    """Large bodies and long answers keep their caller's place, so it has only a few at a time."""
    place = lane.place_for(callers.name_of(environ))
    async with place:
        if is_large:
            await _receive_large(body, environ, lane)
        body.file.seek(0)
        environ["wsgi.input"] = body.file
        environ["CONTENT_LENGTH"] = "0" if bodies.REFUSAL in environ else str(body.size)
        reply = await gathering.reply_to(environ, lane)
        waits = AWAITED in environ and decisions.has_room and not body.size
        if not waits and reply.rest is None:
            await send(reply, protocol, lane)
            return
    if waits:
        await decisions.wait_for(*environ[AWAITED])
        async with place:
            reply = await gathering.reply_to(environ, lane)
    await send(reply, protocol, lane)


def _environ(scope: Any) -> WSGIEnvironment:
    server, _, port = scope.server.rpartition(":")
    environ = {
        "REQUEST_METHOD": scope.method,
        "SCRIPT_NAME": "",
        "PATH_INFO": scope.path.encode().decode("latin-1"),
        "QUERY_STRING": scope.query_string.encode().decode("latin-1"),
        "SERVER_NAME": server,
        "SERVER_PORT": port,
        "SERVER_PROTOCOL": f"HTTP/{scope.http_version}",
        "REMOTE_ADDR": scope.client.rpartition(":")[0].strip("[]"),
        "wsgi.url_scheme": scope.scheme,
        "wsgi.errors": sys.stderr,
    }
    for header, value in scope.headers.items():
        if "_" in header:
            continue  # or X_Forwarded_For could pose as the proxy's X-Forwarded-For
        name = header.upper().replace("-", "_")
        if name in ("CONTENT_LENGTH", "CONTENT_TYPE"):
            environ[name] = value
        elif (name := f"HTTP_{name}") in environ:
            environ[name] += ("; " if name == "HTTP_COOKIE" else ",") + value
        else:
            environ[name] = value
    return environ
