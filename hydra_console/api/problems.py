"""Every error as an RFC 9457 problem, with a stable `code` and a `detail` that names the cause."""

import logging
from collections.abc import Iterator
from http import HTTPStatus
from typing import Any

from django.db import InterfaceError, OperationalError
from django.http import Http404
from rest_framework import exceptions, serializers
from rest_framework.response import Response

from guardrails import refusals
from hydra_console.output.statuses import status_of

logger = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
MOST_CAUSES = 10


class Problem(serializers.Serializer[Any]):
    type = serializers.CharField()
    title = serializers.CharField()
    status = serializers.JSONField(help_text="The HTTP status; `denied` for a denied action.")
    code = serializers.CharField()
    detail = serializers.CharField()


def problem(status: int, code: str, detail: str, /, **more: Any) -> Response:
    title = HTTPStatus(status).phrase
    body = {"type": "about:blank", "title": title, "status": status, "code": code, "detail": detail}
    headers = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}.get(status)
    return Response(body | more, status, headers=headers, content_type=MEDIA_TYPE)


def handle(error: Exception, context: Any = None) -> Response:
    match error:
        case refusals.RefusalError():
            return problem(status_of(error), str(error.code), str(error))
        case exceptions.ValidationError():
            causes = list(_causes(error.detail))
            return problem(400, "invalid", " ".join(causes[:MOST_CAUSES]))
        case exceptions.APIException():
            return problem(error.status_code, error.default_code, str(error.detail))
        case Http404():
            return problem(404, "not_found", str(error))
        case OperationalError() | InterfaceError():
            logger.error("The database failed: %s", error)
            return problem(503, "unavailable", "The database is not answering. Try again.")
    logger.error("A request failed.", exc_info=error)
    return problem(500, "server_error", "The console failed. Its log has the cause.")


def _causes(detail: Any, path: str = "") -> Iterator[str]:
    if isinstance(detail, str):
        yield f"{path}: {detail}" if path else detail
        return
    for key, item in detail.items() if isinstance(detail, dict) else enumerate(detail):
        if key == "non_field_errors" or (isinstance(detail, list) and isinstance(item, str)):
            yield from _causes(item, path)
        elif isinstance(key, int):
            yield from _causes(item, f"{path}[{key}]")
        else:
            yield from _causes(item, f"{path}.{key}" if path else key)
