"""Counts, each linked to the ledger's page of the events that it counts."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.utils.html import format_html

from guardrails.playbooks.models import Project
from guardrails.promotions.models import GovernedModel
from hydra_console.oversight.figures import FIGURES
from hydra_console.web.ledger_search import ledger_address


def linked(count: int, **filters: str | datetime | None) -> str:
    if not count:
        return format_html('<span class="muted">{}</span>', 0)
    return format_html('<a href="{}">{}</a>', ledger_address(**filters), f"{count:,}")


def linked_figures(counts: Mapping[str, Any], **filters: str | datetime | None) -> dict[str, str]:
    return {name: linked(counts[name], kind=kind, **filters) for name, kind in FIGURES.items()}


def features_in_use() -> dict[str, bool]:
    """A console with no models, or no projects, shows no figures about them."""
    return {"has_models": GovernedModel.objects.exists(), "has_projects": Project.objects.exists()}
