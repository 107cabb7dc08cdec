"""What a message says, whatever carries it: a sentence and a link for each event."""

import json
import unicodedata
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from guardrails.accounts.models import Actor
from guardrails.approvals.events import ApprovalRequested
from guardrails.approvals.models import Approval, Status
from guardrails.autonomy.contents import event_titles
from guardrails.ledger.labels import name_in
from guardrails.ledger.models import Event
from hydra_console.integrations.models import Delivery, Notice
from hydra_console.integrations.notifications.audience import PASSED_ON
from hydra_console.integrations.notifications.topics import urgency
from hydra_console.narration import narrate
from hydra_console.output import links

# Escaped for Slack, a sentence can grow fivefold, and a section holds 3,000 characters.
LONGEST_SENTENCE = 400
LONGEST_TITLE = 200
LONGEST_TEXT = 480  # of both together
MOST_LISTED = 10  # for people; a webhook gets every event


class Line(NamedTuple):
    text: str
    label: str
    url: str


@dataclass(frozen=True)
class Item:
    event: Event
    kind: str
    sentence: str
    url: str
    is_open: bool  # whether someone has yet to decide it
    title: str | None = None

    @property
    def text(self) -> str:
        return (
            shorten(f"{self.title} · {self.sentence}", LONGEST_TEXT)
            if self.title
            else self.sentence
        )


@dataclass(frozen=True)
class Message:
    id: UUID  # the same at every attempt
    at: datetime
    headline: str
    url: str
    items: tuple[Item, ...] = ()

    @property
    def is_test(self) -> bool:
        return not self.items

    @property
    def logged(self) -> str:
        """The headline without a title, which must not outlast its details."""
        first = self.items[0] if self.items else None
        return self.headline.replace(first.text, first.sentence) if first else self.headline

    @property
    def lines(self) -> list[Line]:
        """The message as a person reads it."""
        lines = [
            Line(item.text, "Decide" if item.is_open else "Open", item.url)
            for item in self.items[:MOST_LISTED]
        ]
        if (more := len(self.items) - MOST_LISTED) > 0:
            lines.append(Line(f"And {more:,} more.", "Open the inbox", self.url))
        return lines or [Line(self.headline, "Open", self.url)]


def compose(delivery: Delivery) -> Message:
    """Worded at each attempt, so that a late message does not ask for a decision already made."""
    notices = list(delivery.notices.select_related("event"))
    asked = [name_in(n.event.subject) for n in notices if _asks(n.event)]
    approvals = {each.label: each for each in Approval.objects.filter(id__in=asked)}
    titles = event_titles(delivery.channel, [notice.event for notice in notices])
    items = [_item(notice, approvals, titles.get(notice.event.subject)) for notice in notices]
    items.sort(key=lambda item: (urgency(item.event.kind), not item.is_open))
    first, at = items[0], min(item.event.at for item in items)
    if len(items) == 1:
        return Message(delivery.id, at, first.text, first.url, (first,))
    headline = f"{len(items):,} events, among them: {first.text}"
    return Message(delivery.id, at, headline, f"{links.base_url()}/", tuple(items))


def trial_message(delivery: Delivery, actor: Actor) -> Message:
    channel = delivery.channel
    text = f"{actor.name} sent this to test the channel {channel}. Nothing needs doing."
    return Message(delivery.id, delivery.created_at, text, links.page_url(channel.label))


def shorten(text: str, longest: int) -> str:
    """One line with no control characters, so that quoted text cannot pass for a line of ours."""
    shown = (" " if _is_control(character) else character for character in text)
    line = " ".join("".join(shown).split())
    return line if len(line) <= longest else f"{line[: longest - 1]}…"


def _is_control(character: str) -> bool:
    reorders = "\u202a" <= character <= "\u202e" or "\u2066" <= character <= "\u2069"
    return reorders or unicodedata.category(character) == "Cc"


def _asks(event: Event) -> bool:
    return event.is_a(ApprovalRequested) or event.kind in PASSED_ON


def _item(notice: Notice, approvals: dict[str, Approval], title: str | None) -> Item:
    event = notice.event
    text = shorten(narrate(json.loads(event.body)), LONGEST_SENTENCE)
    approval = approvals.get(event.subject) if _asks(event) else None
    is_open = approval is not None and approval.status == Status.PENDING
    if approval and not is_open:
        text = f"Already {approval.status}: {text}"
    elif approval:
        opening = "Still waiting: " if notice.is_reminder else ""
        text = f"{opening}{text} It expires at {approval.expires_at:%Y-%m-%d %H:%M %Z}."
    kind = "approval.expiring" if notice.is_reminder else event.kind
    title = title and shorten(title, LONGEST_TITLE)
    return Item(event, kind, text, links.event_url(event), is_open, title)
