"""Adding, changing and removing MLflow servers. Each is tried before it is saved."""

import re
from base64 import b64encode
from typing import Any

from django.utils import timezone

from guardrails.accounts.models import Actor
from guardrails.accounts.names import require_free_name
from guardrails.ledger.tables import fingerprints
from guardrails.refusals import ConflictError, InvalidError
from guardrails.rules.text import require_line
from hydra_console.integrations import events
from hydra_console.integrations.access import reread
from hydra_console.integrations.addresses import parse_url
from hydra_console.integrations.credentials import encrypt
from hydra_console.integrations.mlflow.client import Client
from hydra_console.integrations.models import Registry
from hydra_console.integrations.operations import MANAGE_REGISTRIES

LONGEST_CREDENTIAL = 8000
WORKSPACE = re.compile(r"[a-z0-9-]{0,63}")


def add_registry(
    *,
    name: str,
    url: str,
    token: str = "",
    username: str = "",
    password: str = "",
    workspace: str = "",
    actor: Actor,
) -> Registry:
    MANAGE_REGISTRIES.require(actor)
    registry = _tried(url, workspace, token, username, password)
    with MANAGE_REGISTRIES.writing(actor) as record:
        registry.name = require_free_name(Registry, name)
        _require_new_url(registry)
        registry.save()
        record(events.RegistryAdded, registry, **_access(registry))
    return registry


def change_registry(
    *,
    registry: Registry,
    url: str,
    token: str = "",
    username: str = "",
    password: str = "",
    workspace: str = "",
    actor: Actor,
) -> Registry:
    """Replace the address and the credentials together: stored ones never go to a new address."""
    MANAGE_REGISTRIES.require(actor)
    new = _tried(url, workspace, token, username, password)
    with MANAGE_REGISTRIES.writing(actor) as record:
        reread(registry)
        registry.url, registry.authentication = new.url, new.authentication
        registry.workspace = new.workspace
        registry.encrypted_authorization = new.encrypted_authorization
        _require_new_url(registry)
        registry.save()
        registry.links.update(due_at=timezone.now())
        record(events.RegistryChanged, registry, **_access(registry))
    return registry


def remove_registry(*, registry: Registry, actor: Actor) -> Registry:
    with MANAGE_REGISTRIES.writing(actor) as record:
        reread(registry)
        if linked := list(registry.links.values_list("model__name", flat=True)[:10]):
            raise ConflictError(f"Unlink the models of {registry} first: {', '.join(linked)}.")
        record(events.RegistryRemoved, registry, url=registry.url)
        registry.delete()
    return registry


def _access(registry: Registry) -> dict[str, Any]:
    """For an event. The credentials are in it only as a fingerprint."""
    return {
        "url": registry.url,
        "authentication": registry.authentication,
        "workspace": registry.workspace,
        "fingerprints": fingerprints(registry),
    }


def _tried(url: str, workspace: str, token: str, username: str, password: str) -> Registry:
    parsed = parse_url(url)
    if "?" in parsed.target:
        raise InvalidError("Give the server's own URL, as in MLFLOW_TRACKING_URI, with no query.")
    if not WORKSPACE.fullmatch(workspace := workspace.strip()):
        raise InvalidError("A workspace's name holds up to 63 small letters, digits and hyphens.")
    authentication, header = _authorization(token, username, password)
    registry = Registry(
        url=parsed.whole.rstrip("/"),
        workspace=workspace,
        authentication=authentication,
        encrypted_authorization=encrypt(header) if header else "",
    )
    Client(registry).check_access()
    return registry


def _authorization(token: str, username: str, password: str) -> tuple[str, str]:
    token = require_line(token, "The token", longest=LONGEST_CREDENTIAL, optional=True)
    username = require_line(username, "The user name", optional=True)
    # Checked but not trimmed: a password may begin or end with a space.
    require_line(password, "The password", longest=LONGEST_CREDENTIAL, optional=True)
    if token and (username or password):
        raise InvalidError("Give a token, or a user name and password, but not both.")
    if not token.isascii() or " " in token:
        raise InvalidError("A token is ASCII without spaces. Leave out the word 'Bearer'.")
    if token:
        return Registry.Authentication.BEARER, f"Bearer {token}"
    if bool(username) != bool(password) or ":" in username:
        raise InvalidError("Basic authentication needs a user name (with no colon) and a password.")
    if username:
        pair = b64encode(f"{username}:{password}".encode()).decode()
        return Registry.Authentication.BASIC, f"Basic {pair}"
    return Registry.Authentication.NONE, ""


def _require_new_url(registry: Registry) -> None:
    """Or two links could pull one alias in two directions."""
    for other in Registry.objects.filter(url=registry.url).exclude(pk=registry.pk):
        if (other.workspace or "default") == (registry.workspace or "default"):
            raise ConflictError(f"The registry {other} has this URL already.")
