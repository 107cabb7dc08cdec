"""Where a program's request leaves the middleware, which from here on is all for browsers."""

from collections.abc import Callable
from functools import lru_cache

from django.http import HttpRequest, HttpResponse
from django.urls import ResolverMatch, resolve
from rest_framework.response import Response

Handler = Callable[[HttpRequest], HttpResponse]
PREFIX = "/api/v1/"
AT_THE_ROOT = ("/v1/chat", "/healthz", "/readyz", "/metrics")


def is_for_programs(path: str) -> bool:
    return path.startswith(PREFIX) or path in AT_THE_ROOT


def skip_browser_middleware_for_api(get_response: Handler) -> Handler:
    """Calls an API route itself, so that nothing in `BROWSER_MIDDLEWARE` runs for it.

    A trailing slash is ignored: a redirect would turn a client's POST into a GET.
    """

    def middleware(request: HttpRequest) -> HttpResponse:
        path = request.path_info.removesuffix("/")
        if is_for_programs(path):
            request.path_info = path
        elif request.path_info != PREFIX:
            return get_response(request)
        match = request.resolver_match = _resolve(request.path_info)
        if match.url_name == "api-docs":
            return get_response(request)
        response: HttpResponse = match.func(request, **match.kwargs)
        if isinstance(response, Response):
            response.render()
        if not response.streaming:
            response["Content-Length"] = len(response.content)
        return response

    return middleware


@lru_cache(maxsize=1024)
def _resolve(path: str) -> ResolverMatch:
    return resolve(path)
