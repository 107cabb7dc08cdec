import uuid
from typing import Self

from django.db import models
from django.db.models import Q
from django.utils import timezone

from guardrails.accounts.models import Agent, Person, Team


class Status(models.TextChoices):
    PENDING = "pending"
    APPROVED = "approved"
    REJECTED = "rejected"
    EXPIRED = "expired"
    STALE = "stale"
    WITHDRAWN = "withdrawn"


class ApprovalQuerySet(models.QuerySet["Approval"]):
    def waiting(self) -> Self:
        return self.filter(recorded_status=Status.PENDING, expires_at__gt=timezone.now())

    def lapsed(self) -> Self:
        """Expired by the clock, but not yet in the ledger."""
        return self.filter(recorded_status=Status.PENDING, expires_at__lte=timezone.now())

    def with_status(self, status: str) -> Self:
        if status == Status.PENDING:
            return self.waiting()
        recorded = self.filter(recorded_status=status)
        return recorded | self.lapsed() if status == Status.EXPIRED else recorded


class Approval(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    kind = models.CharField(max_length=16)
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="approvals")
    summary = models.TextField()
    request = models.JSONField(help_text="Exactly what is asked, and its evidence.")
    digest = models.CharField(max_length=64)
    requested_by = models.TextField()
    created_at = models.DateTimeField()
    expires_at = models.DateTimeField()

    recorded_status = models.CharField(max_length=16, choices=Status, default=Status.PENDING)
    decided_by = models.TextField(blank=True)
    decided_at = models.DateTimeField(null=True)
    reason = models.TextField(blank=True)
    shortage = models.TextField(blank=True, help_text="Why too few people could approve it.")

    objects = ApprovalQuerySet.as_manager()

    class Meta:
        ordering = ["-created_at"]
        indexes = [
            models.Index(fields=["created_at"]),
            models.Index(fields=["recorded_status", "expires_at"]),
            models.Index(fields=["recorded_status", "created_at"]),
            models.Index(fields=["agent", "created_at"]),
            models.Index(fields=["agent", "recorded_status", "decided_at"]),
        ]
        constraints = [
            models.CheckConstraint(
                name="approval_is_dated_when_ended",
                condition=Q(recorded_status=Status.PENDING, decided_at=None)
                | (~Q(recorded_status=Status.PENDING) & Q(decided_at__isnull=False)),
            )
        ]

    def __str__(self) -> str:
        return self.summary

    @property
    def label(self) -> str:
        return f"approval:{self.id}"

    @property
    def status(self) -> Status:
        """Expiry is a time checked on use, so it holds with no worker running."""
        if self.recorded_status == Status.PENDING and self.expires_at <= timezone.now():
            return Status.EXPIRED
        return Status(self.recorded_status)

    @property
    def warning(self) -> str:
        return self.shortage if self.status == Status.PENDING else ""


class Endorsement(models.Model):
    """One person's yes, by whatever credential it came."""

    approval = models.ForeignKey(Approval, models.PROTECT, related_name="endorsements")
    person = models.ForeignKey(Person, models.PROTECT, related_name="+")
    comment = models.TextField(blank=True)
    at = models.DateTimeField()

    class Meta:
        ordering = ["at"]
        constraints = [
            models.UniqueConstraint(fields=["approval", "person"], name="one_yes_per_person")
        ]

    def __str__(self) -> str:
        return self.person.name


class Referral(models.Model):
    """A team was asked, by a rule or by escalation. It may read the request from then on."""

    approval = models.ForeignKey(Approval, models.PROTECT, related_name="referrals")
    team = models.ForeignKey(Team, models.PROTECT, related_name="referrals")
    is_escalation = models.BooleanField()
    at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["approval", "team"], name="asked_once")]

    def __str__(self) -> str:
        return self.team.name
