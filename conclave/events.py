from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from conclave.rules import in_plain_words
from guardrails.rules.events import EventData, saying

DECISIONS = {
    "dismiss": "dismissed the item about {}",
    "restrict": "restricted {} to SUPERVISED",
    "cease": "decided to cease {}",
}


class ConclaveEvent(EventData):
    agent: str | None  # None: the system as a whole

    @property
    def about(self) -> str:
        return self.agent or "the system"


class CheckRecorded(ConclaveEvent):
    kind: str
    description: str
    occurred_at: datetime
    source: str  # the subject of the event that the console derived it from, if it did
    source_seq: int | None


class IntegrityFailed(CheckRecorded, kind="integrity.failed"):
    def sentence(self, actor: str, subject: str) -> str:
        what = self.description or self.kind.replace("_", " ")
        return f"Integrity failure of {self.about}, reported by {actor}: {what}"


class IntegrityPassed(CheckRecorded, kind="integrity.passed"):
    def sentence(self, actor: str, subject: str) -> str:
        what = self.description or self.kind.replace("_", " ")
        return f"Integrity check passed by {self.about}, reported by {actor}: {what}"


class AlertRaised(ConclaveEvent, kind="override.anti_success_alert"):
    kind: str
    description: str
    raised_at: datetime
    lapses_at: datetime | None = None

    def sentence(self, actor: str, subject: str) -> str:
        alert = f"the alert '{self.kind}' about {self.about}"
        return f"{actor} raised {alert}{saying(self.description)}"


class AlertProlonged(ConclaveEvent, kind="override.anti_success_prolonged"):
    kind: str
    lapses_at: datetime

    def sentence(self, actor: str, subject: str) -> str:
        return f"The alert '{self.kind}' about {self.about} stands longer, after another raise"


class AlertResolved(ConclaveEvent, kind="override.anti_success_resolved"):
    kind: str
    reason: str
    resolved_at: datetime

    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} resolved the alert '{self.kind}' about {self.about}: {self.reason}"


class ItemPlaced(ConclaveEvent, kind="cessation.agenda_placement"):
    """The data is `CessationAgendaPlacementEventPayload.to_dict()`."""

    placement_id: UUID
    trigger_type: str
    trigger_timestamp: datetime
    agenda_placement_reason: str
    failure_count: int | None = None
    window_days: int | None = None
    consecutive: bool | None = None
    failure_event_ids: Sequence[str] | None = None
    sustained_days: int | None = None
    first_alert_date: datetime | None = None
    alert_history: Sequence[Mapping[str, Any]] | None = None

    def sentence(self, actor: str, subject: str) -> str:
        reason = in_plain_words(self.agenda_placement_reason)
        return f"Ceasing {self.about} is on the agenda: {reason}"


class ItemVoted(ConclaveEvent, kind="cessation.voted"):
    reason: str
    choice: str
    rationale: str
    days: int | None

    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} voted '{self.choice}' on the item about {self.about}: {self.rationale}"


class VoteCarried(ConclaveEvent):
    reason: str
    votes: Sequence[Mapping[str, str]]  # each with its person, choice and rationale
    dissent: Sequence[Mapping[str, str]]

    @property
    def tally(self) -> str:
        if not self.votes:
            return "by its vote on another item"
        votes, dissent = (
            " and ".join(vote["person"] for vote in side) for side in (self.votes, self.dissent)
        )
        return f"on the vote of {votes}" + (f", against {dissent}" if dissent else "")


class ItemDeferred(VoteCarried, kind="cessation.deferred"):
    due_at: datetime

    def sentence(self, actor: str, subject: str) -> str:
        deferred = f"the item about {self.about} to {self.due_at:%Y-%m-%d}"
        return f"The Conclave deferred {deferred}, {self.tally}"


class ItemDecided(VoteCarried, kind="cessation.decided"):
    decision: str
    follows: UUID | None = None  # the item whose vote decided this one too

    def sentence(self, actor: str, subject: str) -> str:
        return f"The Conclave {DECISIONS[self.decision].format(self.about)}, {self.tally}"


class RestrictionLifted(VoteCarried, kind="cessation.restriction_lifted"):
    def sentence(self, actor: str, subject: str) -> str:
        return f"The Conclave lifted its restriction of {self.about}, {self.tally}"
