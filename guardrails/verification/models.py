from datetime import timedelta

from django.db import models
from django.utils import timezone

from guardrails.accounts.models import Monitor


class Verification(models.Model):
    """The single row that says how the last verification went, and when the next is due."""

    due_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)
    took = models.DurationField(default=timedelta)
    seq = models.PositiveBigIntegerField(default=0, help_text="The last event that it saw.")
    hash = models.CharField(max_length=64, blank=True)
    reread_at = models.DateTimeField(null=True, help_text="When the last whole reading began.")
    reread_seq = models.PositiveBigIntegerField(default=0, help_text="How far the next one is.")
    faults = models.JSONField(default=list, help_text="Each has a code, a seq and a message.")

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_verification")]

    def __str__(self) -> str:
        return f"verification through #{self.seq}"

    @property
    def is_whole(self) -> bool:
        return not self.faults


class SavedExamination(models.Model):
    """Where verification goes on from. Without a good signature it starts again at event 1."""

    name = models.TextField(primary_key=True)
    body = models.TextField()
    key_id = models.CharField(max_length=16)
    signature = models.CharField(max_length=88)

    def __str__(self) -> str:
        return self.name


class Witness(models.Model):
    """The last checkpoint that a monitor's outside witness has countersigned."""

    monitor = models.OneToOneField(Monitor, models.PROTECT, related_name="witness")
    key_id = models.CharField(max_length=16)
    public_key = models.TextField()
    seq = models.PositiveBigIntegerField()
    hash = models.CharField(max_length=64)
    countersignature = models.JSONField()
    at = models.DateTimeField()

    class Meta:
        ordering = ["-seq"]
        verbose_name_plural = "witnesses"

    def __str__(self) -> str:
        return self.monitor.name
