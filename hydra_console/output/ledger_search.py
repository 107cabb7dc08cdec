"""Finds events by what a person sees of them, for the ledger's page and its CSV download."""

import json
import unicodedata
from collections.abc import Iterator

from django.db.models import Q
from django.utils import timezone

from guardrails.accounts.events import OwnerChanged
from guardrails.accounts.models import Agent
from guardrails.ledger.models import Event, EventQuerySet
from guardrails.ledger.queries import search_events
from guardrails.rules.verifying import Line
from guardrails.verification import reading
from hydra_console.narration import narrate_text
from hydra_console.output.periods import read_moment


def filtered(
    *,
    agent: str = "",
    kind: str = "",
    since: str = "",
    until: str = "",
    team: str = "",
    **exact: str,
) -> EventQuerySet:
    """The agent may be given in any letter case, and several kinds with commas between."""
    known = agent and Agent.objects.filter(name__iexact=agent).first()
    found = search_events(agent=known.name if known else agent, **exact)
    zone = timezone.get_current_timezone()
    if kind:
        found = found.filter(kind__in=kind.split(","))
    if since:
        found = found.filter(at__gte=read_moment(since, "since", zone))
    if until:
        found = found.filter(at__lt=read_moment(until, "until", zone))
    return found.filter(concerning_team(team)) if team else found


def concerning_team(team: str) -> Q:
    """Events about an agent while `team` owned it, and those about no one agent, such as halts."""
    spans: list[tuple[str, Q]] = []
    owned_since: dict[str, int] = {}
    for event in Event.objects.of(OwnerChanged):
        if first := owned_since.pop(event.agent, None):
            spans.append((event.agent, Q(seq__range=(first, event.seq))))
        if event.data.get("team") == team:
            owned_since[event.agent] = event.seq
    spans += [(agent, Q(seq__gte=first)) for agent, first in owned_since.items()]
    found = Q(agent="")
    # In groups, since SQLite refuses a thousand alternatives in a row.
    for start in range(0, len(spans), 50):
        some = spans[start : start + 50]
        either = Q(*(Q(agent=agent) & span for agent, span in some), _connector=Q.OR)
        found |= Q(agent__in=[agent for agent, _ in some]) & either
    return found


def holds_words(body: str, text: str) -> bool:
    """Whether each word is in the event's sentence or in its signed text."""
    signed = _folded(body)
    # The signed text is JSON, where a quote or a backslash is escaped.
    missing = [
        word
        for word in _folded(text).split()
        if json.dumps(word, ensure_ascii=False)[1:-1] not in signed
    ]
    sentence = _folded(narrate_text(body)) if missing else ""
    return all(word in sentence for word in missing)


def matching_lines(*, text: str = "", **filters: str) -> Iterator[Line]:
    return (line for line in reading.lines(filtered(**filters)) if holds_words(line.body, text))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
