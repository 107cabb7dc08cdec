"""Who sent a request, as far as the front end needs to know."""

from wsgiref.types import WSGIEnvironment

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.db import Error
from django.http import parse_cookie

from guardrails.accounts.keys import authenticate


def name_of(environ: WSGIEnvironment) -> str:
    """Its key, or else its session, or else its address. None of them is checked."""
    return str(_secret(environ) or _session(environ) or environ["REMOTE_ADDR"])


def is_known(environ: WSGIEnvironment) -> bool:
    """Whether the credential that `name_of` gives is a live one."""
    try:
        if secret := _secret(environ):
            return authenticate(secret) is not None
        return SESSION_KEY in SessionStore(_session(environ))
    except Error:
        return False


def _secret(environ: WSGIEnvironment) -> str:
    scheme, _, secret = str(environ.get("HTTP_AUTHORIZATION", "")).partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


def _session(environ: WSGIEnvironment) -> str | None:
    return parse_cookie(environ.get("HTTP_COOKIE", "")).get(settings.SESSION_COOKIE_NAME)
