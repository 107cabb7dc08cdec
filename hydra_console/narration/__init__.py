"""A ledger event as a sentence, for pages, notifications and receipts.

A sentence is plain text that quotes what users wrote, so whoever shows one must escape it.
"""

import json
from collections.abc import Mapping
from typing import Any

from guardrails.rules.events import KINDS


def called(label: str) -> str:
    """`trainer` from `agent:trainer`, and `the console` from `system:console`."""
    kind, _, name = label.partition(":")
    return f"the {name}" if kind == "system" else name


def narrate(body: Mapping[str, Any]) -> str:
    """Tell an event from its parsed `body`, even one that another version of the console wrote."""
    try:
        return sentence(body)
    except (LookupError, TypeError, ValueError, AttributeError):
        return f"{body['kind']}, about {body['subject']}, recorded by {called(body['actor'])}."


def narrate_text(body: str) -> str:
    """Tell an event from its stored text, which may be damaged."""
    try:
        return narrate(json.loads(body))
    except (ValueError, LookupError, TypeError, AttributeError):
        return "This event is damaged and cannot be read. Verify the ledger."


def sentence(body: Mapping[str, Any]) -> str:
    """The sentence that the event's kind declares."""
    data = KINDS[body["kind"]].read(body["data"])
    text = data.sentence(called(body["actor"]), called(body["subject"]))
    # Names keep their case, even at the start.
    text = text[0].upper() + text[1:] if text.startswith(("the ", "version ")) else text
    return text if text.endswith((".", "!", "?", "。")) else f"{text}."
