"""Addresses that leave the console: in answers, messages and the shell."""

from pathlib import Path

from django.conf import settings
from django.urls import NoReverseMatch, reverse

from guardrails.ledger.models import Event

# For each kind of label in the ledger, the route that takes the rest of the label.
LABEL_ROUTES = {
    "action": "action",
    "agent": "agent",
    "alarm": "alarm",
    "alert": "alert",
    "approval": "approval",
    "check": "check",
    "channel": "channel",
    "evaluation": "evaluation",
    "grant": "grant",
    "model": "model",
    "monitor": "monitor",
    "person": "person",
    "placement": "agenda-item",
    "project": "project",
    "rulebook": "rulebook",
    "run": "run",
    "team": "team",
}


def base_url() -> str:
    """The address that people use: as configured, or else where `serve` last listened."""
    if settings.HYDRA_BASE_URL:
        return str(settings.HYDRA_BASE_URL)
    try:
        return address_file().read_text()
    except OSError:
        return "http://127.0.0.1:8000"


def address_file() -> Path:
    return Path(settings.HYDRA_HOME, "address")


def invitation_url(secret: str) -> str:
    return f"{base_url()}/join/{secret}"


def page_of(label: str) -> str:
    """The address of what a label of the ledger names, or "" if it has no page."""
    kind, _, key = label.partition(":")
    try:
        return reverse(LABEL_ROUTES[kind], args=[key])
    except (KeyError, NoReverseMatch):
        return ""


def page_url(label: str) -> str:
    return base_url() + page_of(label)


def event_url(event: Event) -> str:
    """Where a person goes to act on an event, or failing that to read it."""
    if event.subject.startswith("halt:"):
        return f"{base_url()}/halt"
    page = "" if event.kind.endswith(".removed") else page_of(event.subject)
    return base_url() + (page or f"/ledger/{event.seq}")
