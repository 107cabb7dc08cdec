"""The OpenID Connect provider, through Authlib: the code flow, with state, nonce and PKCE."""

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import MismatchingStateError
from authlib.integrations.django_client import OAuth
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from joserfc.errors import JoseError

from guardrails.accounts.identities import Vouched
from guardrails.accounts.people import RANKS
from guardrails.refusals import ForbiddenError, InvalidError, SetupError
from guardrails.rules.text import require_line
from hydra_console.output.links import base_url

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 10


def send_to_provider(request: HttpRequest) -> HttpResponse:
    with _contacting() as provider:
        response: HttpResponse = provider.authorize_redirect(
            request, base_url() + reverse("sso-callback")
        )
    return response


def hear_from_provider(request: HttpRequest) -> Vouched:
    """Redeem the code that the browser brought back. No token of the provider's is kept."""
    if "error" in request.GET:
        # Anyone can write this address, so its words go to the log and not on the page.
        logger.warning("The provider refused a sign-in: %.200r", request.GET["error"])
        raise ForbiddenError("The provider did not sign you in.")
    wanted = {settings.HYDRA_OIDC_NAME_CLAIM, *_group_claims()}
    with _contacting() as provider:
        if not provider.fetch_jwk_set().get("keys"):
            raise SetupError(
                "The provider publishes no signing key, as when it signs with the client secret "
                "(HS256). An operator must give it an RSA or EC signing key."
            )
        token = provider.authorize_access_token(request)
        if "id_token" not in token:
            raise ValueError("The provider sent no ID token.")
        claims = dict(token["userinfo"])  # those of the ID token, once verified
        if wanted - claims.keys() and "userinfo_endpoint" in provider.load_server_metadata():
            claims = {**provider.userinfo(token=token), **claims}
    return vouched_by(claims)


def vouched_by(claims: Mapping[str, Any]) -> Vouched:
    name = claims.get(settings.HYDRA_OIDC_NAME_CLAIM)
    if not isinstance(name, str):
        raise SetupError(
            f"The provider gave no '{settings.HYDRA_OIDC_NAME_CLAIM}' for you. An operator can "
            "choose another claim with HYDRA_OIDC_NAME_CLAIM."
        )
    subject = require_line(str(claims["sub"]), "The provider's subject", longest=255)
    groups = _groups(claims, name)
    roles = [
        str(role)
        for role in RANKS
        if any(group in groups for group in settings.HYDRA_OIDC_GROUPS[role])
    ]
    named = [group for group in groups if isinstance(group, str)]
    return Vouched(settings.HYDRA_OIDC_ISSUER, subject, name, roles[-1] if roles else None, named)


def _group_claims() -> list[str]:
    return [each.strip() for each in settings.HYDRA_OIDC_GROUPS_CLAIM.split(",")]


def _groups(claims: Mapping[str, Any], name: str) -> list[Any]:
    """A missing claim does not mean "in no group": Entra leaves it out above 200 groups."""
    wanted = _group_claims()
    if wanted[0] not in claims:
        logger.warning("Refused a sign-in by %.200r: the provider sent no %r.", name, wanted[0])
        raise ForbiddenError(
            f"The provider sent no '{wanted[0]}' for you, so your role is unknown. You may be in "
            "no group, or in too many to list. Nothing about your account has changed."
        )
    if "email" in wanted and claims.get("email_verified") not in (True, "true"):
        raise ForbiddenError("The provider has not verified your e-mail address.")
    given = [claims.get(each) for each in wanted]
    return [group for each in given for group in (each if isinstance(each, list) else [each])]


@contextmanager
def _contacting() -> Iterator[Any]:
    """A new client each time, so that the provider's keys and addresses are never out of date."""
    issuer = settings.HYDRA_OIDC_ISSUER
    try:
        yield OAuth().register(
            "provider",
            issuer=issuer,
            server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
            client_id=settings.HYDRA_OIDC_CLIENT_ID,
            client_secret=settings.HYDRA_OIDC_CLIENT_SECRET,
            client_kwargs={
                "scope": " ".join(dict.fromkeys(["openid", *settings.HYDRA_OIDC_SCOPES.split()])),
                "code_challenge_method": "S256",
                "default_timeout": TIMEOUT_SECONDS,
                "verify": os.environ.get("SSL_CERT_FILE") or True,  # which requests ignores
            },
        )
    except MismatchingStateError:
        raise InvalidError(
            "This sign-in was begun in another browser, or too long ago, or is finished already."
        ) from None
    except (AuthlibBaseError, JoseError, OSError, RuntimeError, ValueError) as error:
        logger.error("Single sign-on through %s failed: %s", issuer, error)
        raise SetupError(
            "The provider did not answer, or its answer could not be trusted. "
            "The console's log has the cause."
        ) from None
