import uuid

from django.db import models

from guardrails.accounts.models import Agent, Named, Team
from guardrails.ledger.models import Event


class Channel(Named):
    """A destination, and the events that it wants."""

    class Kind(models.TextChoices):
        EMAIL = "email", "E-mail"
        SLACK = "slack", "Slack"
        WEBHOOK = "webhook", "Webhook"

    kind = models.CharField(max_length=7, choices=Kind)
    recipients = models.JSONField(default=list)
    origin = models.TextField(blank=True, help_text="The part of the URL that is no secret.")
    encrypted_url = models.TextField(blank=True)
    encrypted_secret = models.TextField(blank=True)
    events = models.JSONField(default=list)
    agents = models.ManyToManyField(Agent, related_name="+", help_text="None means all.")
    team = models.ForeignKey(Team, models.PROTECT, null=True, related_name="channels")
    enabled = models.BooleanField(default=True)
    titles = models.BooleanField(default=False, help_text="Whether its messages carry titles.")

    failures = models.PositiveIntegerField(default=0)
    problem = models.TextField(blank=True)
    failing_since = models.DateTimeField(null=True)
    retry_at = models.DateTimeField(null=True)
    delivered_at = models.DateTimeField(null=True)

    @property
    def destination(self) -> str:
        return ", ".join(self.recipients) or f"{self.origin}/…"

    @property
    def status(self) -> str:
        """`off`, `failing`, `retrying`, `working`, or `untried` before its first message."""
        if not self.enabled:
            return "off"
        if self.failures:
            return "failing" if self.failing_since else "retrying"
        return "working" if self.delivered_at else "untried"


class Delivery(models.Model):
    """One message to one channel. It takes in events until its first attempt, and none after."""

    class Status(models.TextChoices):
        WAITING = "waiting"
        SENT = "sent"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    channel = models.ForeignKey(Channel, models.CASCADE, related_name="deliveries")
    status = models.CharField(max_length=7, choices=Status, default=Status.WAITING)
    size = models.PositiveIntegerField(default=0, help_text="How many events it tells of.")
    created_at = models.DateTimeField()
    due_at = models.DateTimeField()
    attempts = models.PositiveIntegerField(default=0)
    attempted_at = models.DateTimeField(null=True)
    refusals = models.PositiveIntegerField(default=0, help_text="Of this message in particular.")
    summary = models.TextField(blank=True)
    outcome = models.TextField(blank=True)

    class Meta:
        ordering = ["-created_at"]
        verbose_name_plural = "deliveries"
        indexes = [
            models.Index(fields=["status", "due_at"]),
            models.Index(fields=["channel", "created_at"]),
        ]

    def __str__(self) -> str:
        return self.summary


class Notice(models.Model):
    """One event's place in a message."""

    delivery = models.ForeignKey(Delivery, models.CASCADE, related_name="notices")
    # No constraint: nothing of ours may stand in the way of restoring or checking the ledger.
    event = models.ForeignKey(
        Event, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+"
    )
    is_reminder = models.BooleanField(default=False)
    remind_at = models.DateTimeField(null=True, db_index=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"#{self.event_id}"
