import uuid
from functools import cached_property
from typing import Any

from django.db import models
from django.db.models import Q

from guardrails.accounts.models import Agent, Named
from guardrails.approvals.models import Approval, Status
from guardrails.promotions.policy import ModelPolicy
from guardrails.rules import plain_words
from guardrails.rules.comparison import Comparison
from guardrails.rules.evidence import Evidence, LuckGuard
from guardrails.rules.guards import read_guards, worse_slices
from guardrails.rules.numbers import Direction
from guardrails.rules.plain_words import named
from guardrails.rules.rollback import HysteresisRollbackTrigger

TRIGGER_STATE = ("is_armed", "cooldown_remaining", "consecutive_degraded", "consecutive_healthy")


class GovernedModel(Named, ModelPolicy):
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="models")
    direction = models.CharField(
        max_length=6, choices=[(each.value, each.value) for each in Direction]
    )
    # Null only between the two inserts that register a model: read `reign` instead.
    current_reign = models.OneToOneField("Reign", models.PROTECT, null=True, related_name="+")

    is_armed = models.BooleanField(default=True)
    cooldown_remaining = models.PositiveIntegerField(default=0)
    consecutive_degraded = models.PositiveBigIntegerField(default=0)
    consecutive_healthy = models.PositiveBigIntegerField(default=0)

    # The trigger is blind in its cooldown. These count every reading of the present champion.
    degraded_streak = models.PositiveBigIntegerField(default=0)
    healthy_streak = models.PositiveBigIntegerField(default=0)
    independent_streak = models.PositiveBigIntegerField(default=0)  # healthy, not by the agent

    recent_readings = models.TextField(default="")  # 1 for degraded and 0 for healthy, oldest first

    newest_reading_at = models.DateTimeField(null=True)
    listening_since = models.DateTimeField(help_text="Silence is measured from here.")

    class Meta(Named.Meta):
        verbose_name = "model"

    @property
    def reign(self) -> "Reign":
        assert self.current_reign is not None
        return self.current_reign

    @property
    def trigger(self) -> HysteresisRollbackTrigger:
        """A copy of the stored trigger. Assign it back to keep what it has seen."""
        trigger = HysteresisRollbackTrigger(self.rollback_config())
        for name in TRIGGER_STATE:
            setattr(trigger, name, getattr(self, name))
        return trigger

    @trigger.setter
    def trigger(self, trigger: HysteresisRollbackTrigger) -> None:
        for name in TRIGGER_STATE:
            setattr(self, name, getattr(trigger, name))


class Reign(models.Model):
    """One version's unbroken time as champion."""

    class Cause(models.TextChoices):
        REGISTERED = "registered"
        PROMOTED = "promoted"
        RESTORED = "restored"

    model = models.ForeignKey(GovernedModel, models.PROTECT, related_name="reigns")
    version = models.TextField()
    digest = models.TextField(blank=True)
    baseline = models.FloatField()
    evaluation = models.ForeignKey("Evaluation", models.PROTECT, null=True, related_name="reigns")
    # The stack of champions: where a rollback from here would go.
    fallback = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    cause = models.CharField(max_length=10, choices=Cause)
    event_seq = models.PositiveBigIntegerField()
    # Reporters date their own readings, so only ids tell which champion a reading was counted for.
    after_reading = models.PositiveBigIntegerField(default=0)
    began_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True)
    rolled_back = models.BooleanField(default=False)

    class Meta:
        ordering = ["-event_seq"]
        constraints = [
            models.UniqueConstraint(
                fields=["model"], condition=Q(ended_at=None), name="one_champion_per_model"
            )
        ]

    def __str__(self) -> str:
        return named(self.version)


class Evaluation(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    model = models.ForeignKey(GovernedModel, models.PROTECT, related_name="evaluations")
    against = models.ForeignKey(Reign, models.PROTECT, related_name="challenges")
    candidate = models.TextField()
    digest = models.TextField(blank=True)
    candidate_scores = models.JSONField()
    champion_scores = models.JSONField()
    windows = models.JSONField(default=list)
    policy = models.JSONField(help_text="The model's settings when this was judged.")
    passed = models.BooleanField()
    windows_won = models.PositiveIntegerField()
    reason = models.TextField()
    statistics = models.JSONField(
        default=dict, help_text="The fields of `evidence`, as they were signed."
    )
    examples = models.JSONField(default=dict, help_text="The fields of `comparison`, if any.")
    guards = models.JSONField(default=list, help_text="Each guard's result, as it was signed.")
    metadata = models.JSONField(default=dict, help_text="What the candidate is, such as a prompt.")
    queued_because = models.JSONField(default=list)
    approval = models.OneToOneField(Approval, models.PROTECT, null=True, related_name="evaluation")
    reported_by = models.TextField()
    created_at = models.DateTimeField()
    held_at = models.DateTimeField(null=True, help_text="When it had proved itself in production.")

    class Meta:
        ordering = ["-created_at"]
        indexes = [models.Index(fields=["model", "created_at"])]

    def __str__(self) -> str:
        return f"{named(self.candidate, first=True)} against {self.against}"

    @property
    def label(self) -> str:
        return f"evaluation:{self.id}"

    @property
    def window_scores(self) -> list[tuple[float, float]]:
        return list(zip(self.candidate_scores, self.champion_scores, strict=True))

    @property
    def evidence(self) -> Evidence:
        return Evidence(**self.statistics)

    @cached_property
    def comparison(self) -> Comparison | None:
        return Comparison.from_json(self.examples) if self.examples else None

    @property
    def broke_a_guard(self) -> bool:
        return any(each["verdict"] == "broken" for each in self.guards)

    @property
    def worse_slices(self) -> dict[str, str]:
        """By the policy that it was judged under."""
        if self.comparison is None:
            return {}
        guards = read_guards(self.policy["guards"])
        return worse_slices(self.comparison, guards, Direction(self.model.direction))

    @property
    def example_results(self) -> dict[str, Any] | None:
        """What the ledger and the API say of the examples: each metric, and the main by slice."""
        if (comparison := self.comparison) is None:
            return None
        return {
            "digest": comparison.digest,
            "count": comparison.main.examples,
            "groups": comparison.main.groups,
            "metric": comparison.metric,
            "results": [
                {"metric": metric, "slice": slice or None, **fields}
                for metric, slices in sorted(self.examples["differences"].items())
                for slice, fields in sorted(slices.items())
                if not slice or metric == comparison.metric
            ],
        }

    @property
    def luck_guard(self) -> LuckGuard | None:
        rate = self.policy["max_false_promotion_rate"]
        return None if rate is None else LuckGuard(rate)

    @property
    def explanation(self) -> dict[str, Any]:
        """The evidence in numbers and in words, alike in the ledger, the API and the pages."""
        evidence, guard = self.evidence, self.luck_guard
        windows_won = self.windows_won >= self.policy["required_wins"]
        summary = plain_words.summary(
            evidence,
            won=self.windows_won,
            windows=len(self.candidate_scores),
            passed=windows_won,
            champion=self.against.version,
            guard=guard,
        )
        return {
            **self.statistics,
            "required_p_value": guard.share(evidence.attempt) if guard else None,
            "summary": plain_words.with_harm(summary, self.guards, [*self.worse_slices]),
            "warnings": [] if self.examples else plain_words.warnings(evidence),
        }

    @property
    def status(self) -> str:
        """`lost`, `promoted`, `pending`, or the way in which its request ended otherwise."""
        if not self.passed:
            return "lost"
        if self.approval is None or self.approval.status == Status.APPROVED:
            return "promoted"
        return self.approval.status


class Reading(models.Model):
    """One period's live fitness. Readings are too many to be ledger events."""

    model = models.ForeignKey(
        GovernedModel, models.PROTECT, related_name="readings", db_index=False
    )
    value = models.FloatField()
    at = models.DateTimeField()
    version = models.TextField(blank=True)
    external_id = models.TextField(blank=True)
    reported_by = models.TextField()
    counted = models.BooleanField()
    degraded = models.BooleanField()

    class Meta:
        indexes = [models.Index(fields=["model", "at"])]
        constraints = [
            models.UniqueConstraint(
                fields=["model", "external_id"],
                condition=~Q(external_id=""),
                name="a_reading_counts_once",
            )
        ]

    def __str__(self) -> str:
        return str(self.value)


class Alarm(models.Model):
    """Something wrong with a model that the console cannot mend. One row is one episode."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    model = models.ForeignKey(GovernedModel, models.PROTECT, related_name="alarms")
    kind = models.CharField(max_length=32)
    message = models.TextField()
    raised_at = models.DateTimeField()
    acknowledged_by = models.TextField(blank=True)
    acknowledged_at = models.DateTimeField(null=True)
    cleared_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-raised_at"]
        constraints = [
            models.UniqueConstraint(
                fields=["model", "kind"], condition=Q(cleared_at=None), name="one_alarm_per_episode"
            )
        ]

    def __str__(self) -> str:
        return self.message

    @property
    def label(self) -> str:
        return f"alarm:{self.id}"

    @property
    def agent(self) -> Agent:
        return self.model.agent
