"""Finds events by what a person sees of them, for the ledger's page and its CSV download."""

import json
import unicodedata
from collections.abc import Iterator

from guardrails.accounts.models import Agent
from guardrails.ledger.models import EventQuerySet
from guardrails.ledger.queries import search_events
from guardrails.rules.verifying import Line
from guardrails.verification import reading
from hydra_console.narration import narrate_text


def filtered(*, agent: str = "", **exact: str) -> EventQuerySet:
    """The agent may be given in any letter case."""
    known = agent and Agent.objects.filter(name__iexact=agent).first()
    return search_events(agent=known.name if known else agent, **exact)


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
