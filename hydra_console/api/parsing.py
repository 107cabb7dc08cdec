"""Reading a request's body: JSON with nothing ambiguous in it, within stated limits."""

import json
import re
from collections.abc import Iterable
from typing import Any, NoReturn

from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request

from guardrails.refusals import InvalidError, LimitError
from hydra_console.runtime import bodies

DEEPEST = 32
_CONTAINERS = (dict, list)
SPREADSHEETS = ("text/csv", "text/tab-separated-values", "application/vnd.ms-excel")
_ESCAPED_NON_TEXT = re.compile(r"\\u(0000|d[89a-f])", re.IGNORECASE)


class AlwaysJSON(DefaultContentNegotiation):
    """There is one format, so no `Accept` header can make an answer fail."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type


def is_spreadsheet(request: Request) -> bool:
    return request.content_type.lower().startswith(SPREADSHEETS)


def raw_body(request: Request) -> bytes:
    """Not `request.body`, which holds every route to one limit."""
    if "hydra.body" not in request.META:
        bodies.require_acceptable(request)
        request.META["hydra.body"] = request.read()
    return bytes(request.META["hydra.body"])


def json_body(request: Request) -> Any:
    """The body as JSON, whatever its `Content-Type` says: `curl -d` calls it a form."""
    body = raw_body(request)
    if not body.strip():
        return {}
    try:
        text = body.decode(json.detect_encoding(body))
        value = json.loads(text, object_pairs_hook=_object, parse_constant=_constant)
    except RecursionError:
        _too_deep()
    except InvalidError:
        raise
    except ValueError as error:
        raise InvalidError(f"The body is not valid JSON: {error}.", code="bad_json") from None
    if text.count("[") + text.count("{") > DEEPEST:
        _require_shallow(value)
    if _ESCAPED_NON_TEXT.search(text):
        _require_text(value)
    return value


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise InvalidError(f"The field {key!r:.80} is given twice.", code="bad_json")
            seen.add(key)
    return members


def _constant(name: str) -> NoReturn:
    raise InvalidError(f"{name} is not a finite number, and JSON has no such value.")


def _require_shallow(value: Any) -> None:
    level = [value]
    for _ in range(DEEPEST + 1):
        containers = [item for item in level if type(item) in _CONTAINERS]
        if not containers:
            return
        level = [
            child
            for each in containers
            for child in (each.values() if type(each) is dict else each)
        ]
    _too_deep()


def _too_deep() -> NoReturn:
    raise LimitError(f"JSON may be nested {DEEPEST} levels deep at most.") from None


def _require_text(value: Any) -> None:
    """No database stores NUL or half of a surrogate pair."""
    if isinstance(value, str):
        if any(each == "\0" or "\ud800" <= each <= "\udfff" for each in value):
            raise InvalidError(f"The string {value!a:.80} holds a character that is not text.")
    elif isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            _require_text(item)
