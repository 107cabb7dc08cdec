"""For a WSGI server of your own. `serve` and `web` put `hydra_console.server` in front instead."""

import io
import os
from collections.abc import Callable, Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from granian.utils.proxies import wrap_wsgi_with_proxy_headers

from hydra_console.runtime import bodies

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hydra_console.settings")
django_application = get_wsgi_application()


def believe_proxies(inner: Callable[..., Any]) -> Callable[..., Any]:
    """From these peers alone, X-Forwarded-For names the client and X-Forwarded-Proto its scheme."""
    proxies = [str(network) for network in settings.HYDRA_TRUSTED_PROXIES]
    return wrap_wsgi_with_proxy_headers(inner, proxies) if proxies else inner


@believe_proxies
def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    """Django reads a chunked body as empty, so measure it first, up to just past the limit."""
    if "chunked" in environ.get("HTTP_TRANSFER_ENCODING", "").lower():
        body, limit = io.BytesIO(), bodies.limit_of(environ["PATH_INFO"])
        while body.tell() <= limit:
            if not body.write(environ["wsgi.input"].read(65536)):
                break
        environ["CONTENT_LENGTH"], environ["wsgi.input"] = str(body.tell()), body
        body.seek(0)
    return django_application(environ, start_response)
