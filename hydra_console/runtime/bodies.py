"""How large a request's body may be. A route or a form states its own as `largest_body`."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.conf import settings
from django.http import HttpRequest
from django.urls import Resolver404, resolve

from guardrails.refusals import LimitError, RefusalError

View = TypeVar("View", bound=Callable[..., Any])

REFUSAL = "hydra.body_refusal"  # in META, where the front end did not receive the body
SMALL_BYTES = 64 * 1024  # any route takes this much, from anyone; more needs a key or a session


class SlowBodyError(RefusalError):
    code = "body_too_slow"


def limit_of(path: str) -> int:
    try:
        view = resolve(path.removesuffix("/") or "/").func
    except Resolver404:
        view = None
    stating = getattr(view, "cls", view)  # a class-based view names its class
    return getattr(stating, "largest_body", None) or int(settings.DATA_UPLOAD_MAX_MEMORY_SIZE)


def largest_body(limit: int | None) -> Callable[[View], View]:
    """The same statement, for a view that is a function."""

    def state(view: View) -> View:
        vars(view)["largest_body"] = limit
        return view

    return state


def too_large(limit: int, opening: str = "This") -> LimitError:
    return LimitError(f"{opening} request's body may take {limit:,} bytes at most.")


def require_acceptable(request: HttpRequest) -> None:
    """Call this before reading the body. It holds the limit under any other WSGI server too."""
    if refusal := request.META.get(REFUSAL):
        raise refusal
    length = str(request.META.get("CONTENT_LENGTH"))
    if length.isdecimal() and int(length) > SMALL_BYTES:
        limit = limit_of(request.path_info)
        if int(length) > limit:
            raise too_large(limit)
