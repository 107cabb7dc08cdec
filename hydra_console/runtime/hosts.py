"""Which `Host` a request may name."""

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest

from guardrails.refusals import InvalidError


def require_known(request: HttpRequest) -> None:
    try:
        request.get_host()
    except DisallowedHost:
        base = settings.HYDRA_BASE_URL
        raise InvalidError(
            f"This request is for the host {request.META.get('HTTP_HOST', '')!r:.80}, but "
            f"HYDRA_BASE_URL is {base or 'not set'}. Use that address, or have the proxy pass on "
            "the Host header that it was sent.",
            code="unknown_host",
        ) from None
