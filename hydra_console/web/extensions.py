"""Where each area plugs into the pages that all share. Each list is in the order shown."""

from typing import Any

from django.utils.html import format_html_join
from django.utils.module_loading import import_string
from django.utils.safestring import SafeString

# Words, the name of a route, and an icon of `templates/components/icons.html`.
NAVIGATION = [
    ("Inbox", "inbox", "inbox"),
    ("Requests", "approvals", "requests"),
    ("Agents", "agents", "agents"),
    ("Models", "models", "models"),
    ("Projects", "projects", "projects"),
    ("Runs", "runs", "runs"),
    ("Conclave", "agenda", "conclave"),
    ("Ledger", "ledger", "ledger"),
    ("Settings", "account", "settings"),
]

# The tabs of the settings area: words, and the name of a route.
SETTINGS = [
    ("Your account", "account"),
    ("People", "people"),
    ("Monitors", "monitors"),
    ("Notifications", "channels"),
    ("MLflow", "mlflow"),
    ("Constitution", "constitution"),
]

# Functions that return an `inbox.Waiting`.
INBOX_SOURCES = [
    "verification.waiting_faults",
    "alarms.unacknowledged_alarms",
    "agenda.open_items",
    "approvals.waiting_requests",
    "channels.failing_channels",
]

# For each kind of approval, a subclass of `decisions.Presentation`.
PRESENTATIONS: dict[str, str] = {
    "action": "actions.ActionPresentation",
    "promotion": "evaluations.PromotionPresentation",
    "run": "seals.StartPresentation",
    "seal": "seals.SealPresentation",
}

# Functions of the request, and of the agent or the model, that return HTML or "".
AGENT_PANELS: list[str] = [
    "agenda.agent_panel",
    "track_records.agent_panel",
    "constitution.agent_panel",
]
LEDGER_PANELS: list[str] = [
    "verification.ledger_panel",
]
MODEL_PANELS: list[str] = [
    "mlflow.panel",
]


def load(name: str) -> Any:
    """The lists name things in `views`, which import the lists, so they are found on use."""
    return import_string(f"hydra_console.web.views.{name}")


def panels(names: list[str], *arguments: Any) -> SafeString:
    return format_html_join("", "{}", ((load(name)(*arguments),) for name in names))
