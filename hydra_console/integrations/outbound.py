"""One HTTP request: to a vetted address, within a deadline, with no redirect followed.

This is `http.client` on a socket of our own. The higher-level clients look the name up again, time
each read but not the whole, and log the URL, which for Slack is the secret.
"""

import socket
import ssl
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from http.client import HTTPConnection, HTTPException, responses

from django.utils import timezone

from hydra_console.integrations.addresses import Url, resolve
from hydra_console.integrations.errors import ContactError

DEADLINE = 10.0  # seconds to connect, and by default as many for the answer
MOST_ADDRESSES = 4  # tried, of those that a name has
LONGEST_ANSWER = 1024 * 1024


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes
    retry_after: float

    @property
    def succeeded(self) -> bool:
        return 200 <= self.status < 300

    def describe(self, url: Url, detail: str = "") -> str:
        """In our own words, since a server's may echo the URL or a credential."""
        said = f"{url.origin} answered {self.status} {responses.get(self.status, '')}".rstrip()
        if 300 <= self.status < 400:
            return f"{said}. Redirects are not followed: give the final address."
        return f"{said} ({detail})." if detail else f"{said}."


def request(
    method: str,
    url: Url,
    *,
    headers: Mapping[str, str],
    body: bytes | None,
    seconds: float = 0,
) -> Reply:
    sent = {"Host": url.authority, "User-Agent": "hydra-console", **headers}
    if body is not None:
        sent["Content-Type"] = "application/json"
    try:
        with (
            _connected(url, seconds or DEADLINE) as stream,
            closing(HTTPConnection(url.authority)) as connection,
        ):
            connection.sock = stream
            connection.request(method, url.target, body, sent)
            with connection.getresponse() as response:
                wait = _seconds(response.getheader("Retry-After", ""))
                return Reply(response.status, response.read(LONGEST_ANSWER), wait)
    except (OSError, HTTPException) as error:
        raise ContactError(f"No answer from {url.origin}: {cause_of(error)}.") from None


def cause_of(error: Exception) -> str:
    match error:
        case TimeoutError():
            return str(error)
        case ssl.SSLCertVerificationError():
            return f"its certificate is not trusted ({error.verify_message.rstrip('.')})"
        case ssl.SSLError():
            return f"TLS failed ({error.reason})"
        case OSError():
            return (error.strerror or "the connection was closed").lower()
    return "what it sent is not HTTP"


@contextmanager
def _connected(url: Url, seconds: float) -> Iterator[socket.socket]:
    with _dial(url) as plain, _cut_at_deadline(plain, seconds):
        if url.scheme == "http":
            yield plain
        else:
            with ssl.create_default_context().wrap_socket(plain, server_hostname=url.host) as tls:
                yield tls


def _dial(url: Url) -> socket.socket:
    *others, last = addresses = resolve(url)[:MOST_ADDRESSES]
    patience = DEADLINE / len(addresses)
    for address in others:
        with suppress(OSError):
            return socket.create_connection((address, url.port), patience)
    return socket.create_connection((last, url.port), patience)


@contextmanager
def _cut_at_deadline(stream: socket.socket, seconds: float) -> Iterator[None]:
    """A server that drips its answer would never trip the socket's own time-out."""
    stream.settimeout(seconds)
    late = threading.Event()

    def cut() -> None:
        late.set()
        with suppress(OSError):
            handle.shutdown(socket.SHUT_RDWR)

    with stream.dup() as handle:  # TLS takes the original over
        timer = threading.Timer(seconds, cut)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()
            if late.is_set():
                raise TimeoutError(f"timed out after {seconds:g} seconds")


def _seconds(retry_after: str) -> float:
    """`Retry-After` is a number of seconds, or a date."""
    try:
        if retry_after.isdecimal():
            return float(retry_after)
        return (parsedate_to_datetime(retry_after) - timezone.now()).total_seconds()
    except (ValueError, TypeError, OverflowError):
        return 0
