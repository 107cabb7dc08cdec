"""HTTP to one console: bounded in time and size, safe to retry, and never redirected."""

import contextlib
import http.client
import json
import os
import random
import re
import socket
import threading
import time
from typing import Any, NamedTuple
from urllib.parse import urlencode, urlsplit

from hydra_client.errors import HaltedError, RefusedError, UnavailableError, UsageError

MAX_ANSWER_BYTES = 32 * 1024 * 1024
LONGEST_PAUSE = 30.0
CONNECTIONS: dict[str, type[http.client.HTTPConnection]] = {
    "http": http.client.HTTPConnection,
    "https": http.client.HTTPSConnection,
}


class Reply(NamedTuple):
    body: dict[str, Any]
    retry_after: float


class _TransientError(UnavailableError):
    """A failure that another try might not meet."""

    retry_after = 0.0


class Transport:
    def __init__(self, url: str, token: str, *, timeout: float, retries: int) -> None:
        try:
            address = urlsplit(url)
            self._connection_class = CONNECTIONS[address.scheme]
            self._port = address.port or self._connection_class.default_port
            (address.hostname or "").encode("idna")  # as looking it up will
        except (KeyError, ValueError):
            address = None
        if not (address and address.hostname and re.fullmatch(r"[!-~]+", url)) or "@" in url:
            raise UsageError("Set HYDRA_URL to the console's address, like http://127.0.0.1:8000.")
        if not re.fullmatch(r"[!-~]+", token):
            raise UsageError("Set HYDRA_TOKEN to the agent's key.")
        self._host = address.hostname
        self._root = address.path.rstrip("/").removesuffix("/api/v1")
        self._token = token
        self._timeout = timeout
        self._retries = retries
        self.longest_hold = min(timeout / 2, LONGEST_PAUSE)  # of an answer, by `?wait=`
        self.url = f"{address.scheme}://{address.netloc}{self._root}"

    def get(self, route: str, **query: Any) -> Reply:
        return self._request("GET", self._target(route, query), None, {})

    def post(self, route: str, body: Any, *, key: str = "") -> Reply:
        """Requests with the same `key` are done once, and all get the first one's answer."""
        return self._post(self._target(route, {}), _encode(body), "application/json", key)

    def upload(self, route: str, content: bytes, content_type: str, **query: Any) -> Reply:
        return self._post(self._target(route, query), content, content_type, "")

    def _post(self, target: str, content: bytes, content_type: str, key: str) -> Reply:
        # One key for every try, so that a request whose answer was lost is not done twice.
        headers = {"Content-Type": content_type, "Idempotency-Key": key or os.urandom(16).hex()}
        return self._request("POST", target, content, headers)

    def _target(self, route: str, query: dict[str, Any]) -> str:
        path = self._root + (route if route.startswith("/") else f"/api/v1/{route}")
        return f"{path}?{urlencode(present(**query), doseq=True)}".removesuffix("?")

    def _request(
        self, method: str, target: str, content: bytes | None, headers: dict[str, str]
    ) -> Reply:
        headers |= {
            "Authorization": f"Bearer {self._token}",
            "Accept": "application/json, application/problem+json",
            "User-Agent": "hydra-console-client",
        }
        tries = 0
        while True:
            try:
                return self._interpret(*self._exchange(method, target, content, headers))
            except _TransientError as error:
                if tries >= self._retries:
                    raise UnavailableError(str(error)) from error.__cause__
                back_off = random.uniform(0.125, 0.25) * 2**tries
                time.sleep(min(max(back_off, error.retry_after), LONGEST_PAUSE))
                tries += 1

    def _exchange(
        self, method: str, target: str, content: bytes | None, headers: dict[str, str]
    ) -> tuple[http.client.HTTPResponse, bytes]:
        connection = self._connection_class(self._host, self._port, timeout=self._timeout)
        started = time.monotonic()
        try:
            connection.connect()
            # The socket's own time-out starts anew with each byte, so a trickle would outlast it.
            watchdog = threading.Timer(self._timeout, _shut_down, [connection.sock])
            watchdog.daemon = True
            watchdog.start()
            try:
                # A server that refuses a large body answers, and hangs up, before it has it all.
                with contextlib.suppress(BrokenPipeError, ConnectionResetError):
                    connection.request(method, target, content, headers)
                with connection.getresponse() as response:
                    payload = response.read(MAX_ANSWER_BYTES)
                    if response.length or time.monotonic() - started >= self._timeout:
                        raise http.client.IncompleteRead(payload)
                    return response, payload
            finally:
                watchdog.cancel()
        except (OSError, http.client.HTTPException) as error:
            late = time.monotonic() - started >= self._timeout
            cause = f"timed out after {self._timeout:g} s" if late else str(error)[:200]
            raise _TransientError(f"No answer from {self.url}: {cause}.") from error
        finally:
            connection.close()

    def _interpret(self, response: http.client.HTTPResponse, payload: bytes) -> Reply:
        status, body = response.status, _decode(payload)
        seconds = response.getheader("Retry-After", "")
        retry_after = float(seconds) if seconds.isdecimal() else 0.0
        if 300 <= status < 400:
            raise UnavailableError(
                f"{self.url} redirects to {response.getheader('Location')!r}, and the key is not "
                "sent on. Set HYDRA_URL to the console's own address."
            )
        if body and body.get("code") == "system_halted":
            raise HaltedError(status, body)
        if status == 429 or status >= 500:
            detail = (body or {}).get("detail", response.reason)
            error = _TransientError(f"{self.url} answered {status}: {detail}")
            error.retry_after = retry_after
            raise error
        if body is not None and 200 <= status < 300:
            return Reply(body, retry_after)
        if body and "code" in body:
            raise RefusedError(status, body)
        raise UnavailableError(f"{self.url} answered {status}, but not as a Hydra Console does.")


def present(**fields: Any) -> dict[str, Any]:
    """The fields that were given."""
    return {name: value for name, value in fields.items() if value is not None}


def form_data(fields: list[tuple[str, str]], files: dict[str, bytes]) -> tuple[bytes, str]:
    """A `multipart/form-data` body, and its content type."""
    boundary = os.urandom(16).hex()
    parts = [(f'name="{name}"', value.encode()) for name, value in fields]
    parts += [(f'name="{name}"; filename="{name}"', content) for name, content in files.items()]
    body = b"".join(
        f"--{boundary}\r\nContent-Disposition: form-data; {names}\r\n\r\n".encode()
        + content
        + b"\r\n"
        for names, content in parts
    )
    return body + f"--{boundary}--\r\n".encode(), f"multipart/form-data; boundary={boundary}"


def _shut_down(connection: socket.socket) -> None:
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


def _decode(payload: bytes) -> dict[str, Any] | None:
    try:
        body = json.loads(payload)
    except (ValueError, RecursionError):
        return None
    return body if isinstance(body, dict) else None


def _encode(body: Any) -> bytes:
    try:
        return json.dumps(body, allow_nan=False, default=_as_json).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise UsageError(f"This cannot be sent as JSON: {error}.") from None


def _as_json(value: Any) -> Any:
    # Imported here, because these would add a tenth to the time of every call through the hook.
    import uuid
    from datetime import date
    from decimal import Decimal
    from pathlib import PurePath

    if hasattr(value, "tolist"):  # NumPy's, pandas' and PyTorch's numbers and arrays
        return value.tolist()
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, uuid.UUID | PurePath):
        return str(value)
    raise TypeError(f"it holds a {type(value).__name__}")
