"""The log: plain or JSON, each line tied to its request, and no secret in any."""

import json
import logging
import os
import re
import time
from collections.abc import Callable
from contextvars import ContextVar
from datetime import UTC, datetime
from http import HTTPStatus

from django.http import HttpRequest, HttpResponse

Handler = Callable[[HttpRequest], HttpResponse]

requests_log = logging.getLogger("hydra_console.requests")
request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

GOOD_ID = re.compile(r"[A-Za-z0-9-]{8,64}")
# The first group of each is kept, and the rest is a secret.
SECRETS = [
    re.compile(r"((?:/|%2F)join(?:/|%2F))[^\s\"']+", re.IGNORECASE),  # an invitation
    re.compile(r"(hydra_[pam]_)[\w-]+"),  # a key or token
    re.compile(r"(://[^\s:/@]*:)[^\s/]+(?=@)"),  # a password in an address
    re.compile(r"([?&](?:code|state|password|token)=)[^\s&\"']+"),
]


def redact(text: str) -> str:
    for secret in SECRETS:
        text = secret.sub(r"\1[hidden]", text)
    return text


def identify_requests(get_response: Handler) -> Handler:
    """Middleware. An id from the proxy or the caller is kept, so that their logs join ours."""

    def middleware(request: HttpRequest) -> HttpResponse:
        given = request.META.get("HTTP_X_REQUEST_ID")
        chosen = given if given and GOOD_ID.fullmatch(given) else os.urandom(8).hex()
        request.META["hydra.request_id"] = chosen
        token, began = request_id.set(chosen), time.perf_counter()
        try:
            response = get_response(request)
            response["X-Request-ID"] = chosen
            if requests_log.isEnabledFor(logging.INFO):
                _log_answer(request, response, time.perf_counter() - began)
            return response
        finally:
            request_id.reset(token)

    return middleware


class Faults(logging.Filter):
    """Django takes every 503 for an error, and a halt would fill the log with them."""

    def filter(self, record: logging.LogRecord) -> bool:
        return getattr(record, "status_code", None) != HTTPStatus.SERVICE_UNAVAILABLE


class Plain(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s%(within)s: %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        within = _request_id_of(record)
        record.within = f" [{within}]" if within else ""
        return redact(super().format(record))


class JSON(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = {
            "at": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage(),
            "process": record.process,
            "request_id": _request_id_of(record),
            "exception": self.formatException(record.exc_info) if record.exc_info else None,
            **getattr(record, "facts", {}),
        }
        return json.dumps(
            {
                name: redact(value) if isinstance(value, str) else value
                for name, value in fields.items()
                if value is not None
            }
        )


def _log_answer(request: HttpRequest, response: HttpResponse, seconds: float) -> None:
    facts = {
        "method": request.method,
        "path": request.path,
        "status": response.status_code,
        "milliseconds": round(seconds * 1000, 1),
        "client": request.META.get("REMOTE_ADDR"),
    }
    # The path is quoted, so that a line break in it cannot start a line of its own.
    requests_log.info("%(method)s %(path)r %(status)s", facts, extra={"facts": facts})


def _request_id_of(record: logging.LogRecord) -> str | None:
    # Django logs a failed answer after the middleware has returned, but names its request.
    meta = getattr(getattr(record, "request", None), "META", {})
    return request_id.get() or meta.get("hydra.request_id")
