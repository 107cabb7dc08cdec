"""Each row is about one agent or, where `agent` is null, about the system."""

import uuid
from enum import StrEnum
from typing import Self

from django.db import models
from django.db.models import Q
from django.utils import timezone

from conclave.rules import AgendaTriggerType, Choice, in_plain_words
from guardrails.accounts.models import Agent, Person

SYSTEM_NAME = "system"  # typed to confirm that every agent is to be ceased


def choices(kind: type[StrEnum]) -> list[tuple[str, str]]:
    return [(each.value, each.value) for each in kind]


class Recorded(models.Model):
    """Something that began with a ledger event."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    agent = models.ForeignKey(
        Agent, models.PROTECT, null=True, related_name="%(class)ss", db_index=False
    )
    event_seq = models.PositiveBigIntegerField(db_index=True)

    class Meta:
        abstract = True
        ordering = ["-event_seq"]

    @property
    def label(self) -> str:
        return f"{self._meta.model_name}:{self.id}"

    @property
    def agent_name(self) -> str | None:
        return self.agent.name if self.agent else None

    @property
    def about(self) -> str:
        return self.agent_name or "the system"


class IntegrityCheck(Recorded):
    agent = models.ForeignKey(
        Agent, models.PROTECT, null=True, related_name="checks", db_index=False
    )
    passed = models.BooleanField()
    kind = models.TextField()
    description = models.TextField(blank=True)
    occurred_at = models.DateTimeField()
    recorded_at = models.DateTimeField()
    reported_by = models.TextField()
    # Where the console derived it: the event that it came from, and that event's subject.
    source_seq = models.PositiveBigIntegerField(null=True, unique=True)
    source = models.TextField(blank=True)

    class Meta(Recorded.Meta):
        indexes = [
            models.Index(fields=["agent", "event_seq"]),
            models.Index(fields=["occurred_at", "event_seq"]),
            # With `passed`, a track record is counted from the index alone.
            models.Index(fields=["agent", "occurred_at", "event_seq", "passed"]),
            models.Index(
                fields=["agent", "occurred_at", "event_seq"],
                condition=Q(passed=False),
                name="failures_in_time",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.kind} {'passed' if self.passed else 'failed'}"

    @property
    def label(self) -> str:
        return f"check:{self.id}"


class Alert(Recorded):
    """An anti-success alert: the arrangement only seems to work."""

    kind = models.TextField()
    description = models.TextField(blank=True)
    raised_at = models.DateTimeField()
    raised_by = models.TextField()
    lapses_at = models.DateTimeField(null=True, help_text="Set on the console's own alerts.")
    resolved_at = models.DateTimeField(null=True)
    resolved_by = models.TextField(blank=True)
    resolution = models.TextField(blank=True)

    class Meta(Recorded.Meta):
        indexes = [
            models.Index(fields=["agent", "event_seq"]),
            models.Index(fields=["resolved_at", "event_seq"]),
            models.Index(fields=["agent"], condition=Q(resolved_at=None), name="unresolved_alerts"),
        ]

    def __str__(self) -> str:
        return self.kind


class Unjudged(models.Model):
    """A failure, or the end of an alert, that one trigger has yet to look at.

    It commits with the report, so no lost message loses it, and no evaluation reads all history.
    """

    agent = models.ForeignKey(Agent, models.PROTECT, null=True, related_name="+")
    trigger_type = models.CharField(max_length=24, choices=choices(AgendaTriggerType))
    failure = models.ForeignKey(IntegrityCheck, models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.trigger_type


class PlacementQuerySet(models.QuerySet["Placement"]):
    def open(self) -> Self:
        return self.filter(decided_at=None)

    def restricting(self) -> Self:
        return self.filter(decision=Choice.RESTRICT, lifted_at=None)


class Placement(Recorded):
    """An item on the agenda: should this agent be ceased?"""

    trigger_type = models.CharField(max_length=24, choices=choices(AgendaTriggerType))
    payload = models.JSONField(help_text="The event's data, which never changes.")
    placed_at = models.DateTimeField()
    evidence_after = models.PositiveBigIntegerField(help_text="Failures after this event join it.")
    due_at = models.DateTimeField()
    deferred_at = models.DateTimeField(null=True)
    round = models.PositiveIntegerField(default=1, help_text="Only this round's votes count.")
    decision = models.CharField(max_length=8, choices=choices(Choice), blank=True)
    decided_at = models.DateTimeField(null=True)
    decided_seq = models.PositiveBigIntegerField(null=True)
    lifted_at = models.DateTimeField(null=True)

    objects = PlacementQuerySet.as_manager()

    class Meta(Recorded.Meta):
        verbose_name = "agenda item"
        indexes = [
            models.Index(fields=["agent", "trigger_type", "decided_at"]),
            models.Index(fields=["decided_seq"]),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["agent", "trigger_type"],
                condition=Q(decided_at=None),
                name="one_open_placement_per_agent",
            ),
            # Nulls differ from each other, so the constraint above leaves the system out.
            models.UniqueConstraint(
                fields=["trigger_type"],
                condition=Q(decided_at=None, agent=None),
                name="one_open_placement_for_the_system",
            ),
        ]

    def __str__(self) -> str:
        return self.reason

    @property
    def reason(self) -> str:
        return str(self.payload["agenda_placement_reason"])

    @property
    def plain_reason(self) -> str:
        return in_plain_words(self.reason)

    @property
    def status(self) -> str:
        return "decided" if self.decided_at else "open"

    @property
    def overdue(self) -> bool:
        return not self.decided_at and timezone.now() >= self.due_at

    @property
    def restricting(self) -> bool:
        return self.decision == Choice.RESTRICT and not self.lifted_at

    @property
    def confirmation(self) -> str:
        """What a person types to vote for cessation."""
        return self.agent_name or SYSTEM_NAME


class Vote(models.Model):
    """Never changed or removed: a later vote outranks it, and dissent stays on record."""

    placement = models.ForeignKey(Placement, models.PROTECT, related_name="votes")
    person = models.ForeignKey(Person, models.PROTECT, related_name="+")
    round = models.PositiveIntegerField()
    choice = models.CharField(max_length=8, choices=choices(Choice))
    rationale = models.TextField()
    days = models.PositiveSmallIntegerField(null=True, help_text="How long to defer.")
    at = models.DateTimeField()
    event_seq = models.PositiveBigIntegerField()

    class Meta:
        ordering = ["event_seq"]

    def __str__(self) -> str:
        return f"{self.person} for {self.choice}"
