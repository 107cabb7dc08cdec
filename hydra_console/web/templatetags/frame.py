"""What `base.html` and `settings.html` draw round a page."""

from typing import Any

from django import template
from django.urls import reverse

from guardrails.accounts.models import Agent, Team
from hydra_console.web import inbox
from hydra_console.web.navigation import AGENT_TABS, NAVIGATION, PARENT_SECTIONS, SETTINGS
from hydra_console.web.pages import Request
from hydra_console.web.views.inbox import count_waiting

register = template.Library()


@register.simple_tag
def waiting_count(request: Request) -> str:
    if request.facts.waiting is None:
        request.facts.waiting = count_waiting()
    count = request.facts.waiting
    return f"{inbox.MOST_COUNTED - 1}+" if count >= inbox.MOST_COUNTED else str(count or "")


@register.simple_tag
def navigation(request: Request) -> list[dict[str, Any]]:
    return [
        _link(request, words, route, depth=1) | {"icon": icon} for words, route, icon in NAVIGATION
    ]


@register.simple_tag
def settings_tabs(request: Request) -> list[dict[str, Any]]:
    tabs = {route: _link(request, words, route, depth=2) for words, route in SETTINGS}
    if not tabs["teams"]["current"] and not Team.objects.exists():
        del tabs["teams"]
    return list(tabs.values())


@register.simple_tag
def agent_tabs(request: Request, agent: Agent) -> list[dict[str, Any]]:
    shown = request.resolver_match and request.resolver_match.url_name
    return [
        {"words": words, "url": reverse(route, args=[agent.name]), "current": route == shown}
        for words, route in AGENT_TABS
    ]


def _link(request: Request, words: str, route: str, *, depth: int) -> dict[str, Any]:
    """A link is current on every page whose address starts with the same `depth` words."""
    url = reverse(route)
    shown = request.GET.get("for", request.path)  # a still page polls another address than its own
    here, there = (path.split("/")[1 : depth + 1] for path in (shown, url))
    here[:1] = [PARENT_SECTIONS.get(word, word) for word in here[:1]]
    return {"words": words, "url": url, "current": here == there}
