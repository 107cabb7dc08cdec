"""A verified receipt, told in words."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from guardrails.rules.masking import spelt_out
from guardrails.rules.numbers import figure
from guardrails.rules.receipts import Story
from guardrails.rules.verifying import Content
from hydra_console.narration import called, narrate


def tell_story(story: Story) -> Iterator[str]:
    yield narrate(story.about)
    yield ""
    told = set()
    for event in story.events:
        yield f"{_time(event['at'])}  Event {event['seq']}: {narrate(event)}"
        for name, (title, words) in DETAILS.items():
            value = event["data"].get(name)
            if value not in (None, "", []) and (line := f"{title}: {words(value)}") not in told:
                told.add(line)
                yield f"    {line}"
    yield ""
    for name, details in story.details.items():
        whose = "as the agent sent them" if name == "details" else "as they were approved"
        shown = spelt_out(json.dumps(details, ensure_ascii=False))
        yield f"The details, {whose}, match their signed digest: {shown}"
    yield (
        f"Verified: all {len(story.events)} events are signed by the ledger, and are the ones that "
        f"it listed on {_time(story.issued_at)}."
    )


def _time(stamp: str) -> str:
    return f"{stamp[:10]} {stamp[11:19]} UTC"


def policy_in_words(policy: Content) -> str:
    return ", ".join(
        f"{name} {_setting(value)}" for name, value in policy.items() if value not in (None, [], "")
    )


def _setting(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, dict):
        return f"({policy_in_words(value)})"
    return " and ".join(map(_setting, value)) if isinstance(value, list) else str(value)


def _scores(pairs: list[list[float]]) -> str:
    return "; ".join(f"{candidate} against {champion}" for candidate, champion in pairs)


def _evidence(evidence: Content) -> str:
    figures = f"The mean gain is {figure(evidence['mean_gain'], 3)}"
    if evidence["interval"]:
        low, high = evidence["interval"]
        interval = f"{figure(low, 3)} to {figure(high, 3)}"
        figures += f" (95% interval {interval}; p-value {evidence['p_value']:.3g})"
    return " ".join([evidence["summary"], f"{figures}.", *evidence["warnings"]])


def _guards(guards: list[Content]) -> str:
    return " ".join(f"{each['verdict'].capitalize()}: {each['reason']}" for each in guards)


def _examples(examples: Content) -> str:
    counted = f"{examples['count']:,} in {examples['groups']:,} groups"
    return f"{counted}, judged on {examples['metric']}, with the SHA-256 {examples['digest']}"


def _readings(readings: list[Content]) -> str:
    return "; ".join(
        f"{each['value']} from {called(each['reported_by'])} at {_time(each['at'])}"
        for each in readings
    )


# What a sentence leaves out and a reader needs: a field of an event's data, its title, its words.
DETAILS: dict[str, tuple[str, Callable[[Any], str]]] = {
    "policy": ("Policy", policy_in_words),
    "window_scores": ("The candidate's scores against the champion's", _scores),
    "evidence": ("Evidence", _evidence),
    "guards": ("Guards", _guards),
    "examples": ("Examples", _examples),
    "queued_because": ("Queued because", " ".join),
    "baseline": ("Baseline", str),
    "readings": ("Readings", _readings),
    "details_digest": ("SHA-256 of the details", str),
    "amended_digest": ("SHA-256 of the new details", str),
    "tree": ("Tree", str),
    "commit": ("Commit", str),
}
