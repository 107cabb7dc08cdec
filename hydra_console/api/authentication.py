"""Who is calling, and how often."""

import threading
import time
from collections import Counter
from typing import Any

from django.conf import settings
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed, Throttled
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from guardrails.accounts.keys import authenticate
from guardrails.accounts.models import Account, Key

# In a request's META: a stand-in for `authenticate`, which serves for the request's first check.
AUTHENTICATE = "hydra.authenticate"


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[Account, Key]:
        scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        if scheme.lower() != "bearer":
            raise AuthenticationFailed("Send the header 'Authorization: Bearer TOKEN'.")
        check = request.META.pop(AUTHENTICATE, authenticate)
        found: tuple[Account, Key] | None = check(secret.strip())
        if found:
            return found
        raise AuthenticationFailed("This key or token is unknown, or has been revoked.")

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = BearerAuthentication
    name = "bearer"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class KeyThrottle(BaseThrottle):
    """Counts each key's requests in the present second, in this process's own memory."""

    lock = threading.Lock()
    second = 0
    counts: Counter[Any] = Counter()

    def allow_request(self, request: Request, view: object) -> bool:
        if isinstance(request.auth, Key) and not self.admits(request.auth):
            limit = settings.HYDRA_RATE_LIMIT
            raise Throttled(1, f"This key may send {limit:,} requests a second.")
        return True

    @classmethod
    def admits(cls, key: Key) -> bool:
        with cls.lock:
            if cls.second != (second := int(time.time())):
                cls.second = second
                cls.counts.clear()
            cls.counts[key.id] += 1
            return not 0 < settings.HYDRA_RATE_LIMIT < cls.counts[key.id]
