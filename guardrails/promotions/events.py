from collections.abc import Mapping, Sequence
from typing import Any
from uuid import UUID

from guardrails.rules.events import Changes, EventData, Fingerprinted, approved_by, changed, saying
from guardrails.rules.guards import guards_in_words
from guardrails.rules.plain_words import named
from guardrails.rules.setting_labels import labelled


class ChampionChanged(EventData):
    agent: str
    champion: str
    digest: str
    baseline: float


class ModelRegistered(ChampionChanged, kind="model.registered"):
    direction: str
    policy: Mapping[str, Any]

    def sentence(self, actor: str, subject: str) -> str:
        return (
            f"{actor} registered the model {subject}, with {named(self.champion)} as its champion"
        )


class ModelPromoted(ChampionChanged, kind="model.promoted"):
    previous: str
    evaluation: UUID
    approval: UUID | None
    approvers: list[str]

    def sentence(self, actor: str, subject: str) -> str:
        change = f"{named(self.champion)} replaced {named(self.previous)}"
        return f"{change} as champion of {subject}, {approved_by(self.approvers)}"


class ModelRolledBack(ChampionChanged, kind="model.rolled_back"):
    previous: str
    previous_baseline: float
    evaluation: UUID | None  # the one that promoted the previous champion
    reason: str
    automatic: bool
    degraded: bool
    readings: Sequence[Mapping[str, Any]]

    def sentence(self, actor: str, subject: str) -> str:
        change = f"from {named(self.previous)} to {named(self.champion)}"
        return f"{actor} rolled {subject} back {change}: {self.reason}"


def in_words(changes: Changes) -> Changes:
    """The changes to a model's policy, with its guards as sentences."""
    if "guards" not in changes:
        return changes
    guards = {when: guards_in_words(each) for when, each in changes["guards"].items()}
    return {**changes, "guards": guards}


class ModelPolicyChanged(EventData, kind="model.policy_changed"):
    agent: str
    changes: Changes

    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} changed {subject}'s {changed(labelled(in_words(self.changes)))}"


class ChampionWatched(EventData):
    agent: str
    champion: str


class TriggerArmed(ChampionWatched, kind="model.trigger_armed"):
    def sentence(self, actor: str, subject: str) -> str:
        return f"The rollback trigger of {subject} is armed again"


class TriggerBlocked(ChampionWatched, kind="model.trigger_blocked"):
    reason: str
    readings: Sequence[Mapping[str, Any]]

    def sentence(self, actor: str, subject: str) -> str:
        return f"The rollback trigger of {subject} fired in vain: {self.reason}"


class ChampionHeld(ChampionWatched, kind="model.champion_held"):
    evaluation: UUID

    def sentence(self, actor: str, subject: str) -> str:
        return f"{named(self.champion)} of {subject} has proved itself in production"


class ReadingsForgotten(EventData, kind="model.readings_forgotten"):
    agent: str
    count: int
    days: int | None

    def sentence(self, actor: str, subject: str) -> str:
        return f"Readings of {subject} over {self.days} days old were deleted: {self.count}"


class EvaluationJudged(Fingerprinted):
    agent: str
    evaluation: UUID
    model: str
    direction: str
    candidate: str
    champion: str
    digest: str
    window_scores: Sequence[Sequence[float]]
    windows: Sequence[Any]
    policy: Mapping[str, Any]
    reason: str
    evidence: Mapping[str, Any]
    queued_because: list[str]
    examples: Mapping[str, Any] | None = None  # their digest and results
    guards: Sequence[Mapping[str, Any]] = ()


class EvaluationPassed(EvaluationJudged, kind="evaluation.passed"):
    def sentence(self, actor: str, subject: str) -> str:
        candidate = f"{named(self.candidate)} of {self.model}"
        return f"{candidate} passed against {named(self.champion)}: {self.reason}"


class EvaluationLost(EvaluationJudged, kind="evaluation.lost"):
    def sentence(self, actor: str, subject: str) -> str:
        candidate = f"{named(self.candidate)} of {self.model}"
        return f"{candidate} lost to {named(self.champion)}: {self.reason}"


class EvaluationRefused(EventData, kind="evaluation.refused"):
    agent: str
    candidate: str
    reason: str

    def sentence(self, actor: str, subject: str) -> str:
        return f"The evaluation of {named(self.candidate)} of {subject} was refused: {self.reason}"


class AlarmEvent(EventData):
    agent: str
    model: str
    kind: str
    message: str


class AlarmRaised(AlarmEvent, kind="alarm.raised"):
    def sentence(self, actor: str, subject: str) -> str:
        return f"Alarm: {self.message}"


class AlarmAcknowledged(AlarmEvent, kind="alarm.acknowledged"):
    comment: str

    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} acknowledged an alarm on {self.model}{saying(self.comment)}"


class AlarmCleared(AlarmEvent, kind="alarm.cleared"):
    def sentence(self, actor: str, subject: str) -> str:
        return f"An alarm on {self.model} cleared, since its cause is gone"
