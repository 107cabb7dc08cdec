from datetime import timedelta
from urllib.parse import quote

from django.db import models
from django.utils import timezone

from guardrails.accounts.models import Named
from guardrails.promotions.models import GovernedModel, Reign

# A confirmation older than this proves nothing about what is served now.
TRUSTED_FOR = timedelta(minutes=2)


class Registry(Named):
    """An MLflow server."""

    class Authentication(models.TextChoices):
        NONE = "none"
        BEARER = "bearer"
        BASIC = "basic"

    url = models.TextField()
    workspace = models.TextField(blank=True, default="")
    authentication = models.CharField(max_length=6, choices=Authentication)
    encrypted_authorization = models.TextField(blank=True)

    class Meta(Named.Meta):
        verbose_name_plural = "registries"


class Link(models.Model):
    """The alias that serving reads, which must point at a model's champion."""

    class Status(models.TextChoices):
        APPLYING = "applying"
        CONFIRMED = "confirmed"
        DRIFTED = "drifted"
        UNKNOWN = "unknown"

    model = models.OneToOneField(GovernedModel, models.PROTECT, related_name="mlflow_link")
    registry = models.ForeignKey(Registry, models.PROTECT, related_name="links")
    registered_model = models.TextField()
    alias = models.TextField()
    # One spelling only, or a quarantined "7" could come back as "v7".
    prefix = models.CharField(max_length=1, blank=True, help_text="Before a version's number.")

    applied = models.ForeignKey(Reign, models.PROTECT, null=True, related_name="+")
    found = models.TextField(blank=True, help_text="The alias's version when last read.")
    checked_at = models.DateTimeField()
    drifted = models.BooleanField(default=False)
    fingerprints = models.JSONField(default=dict, help_text="Of each version that has reigned.")
    in_doubt = models.JSONField(
        default=dict, help_text="Versions whose write went unanswered, and until when it may land."
    )

    due_at = models.DateTimeField(db_index=True)
    failures = models.PositiveIntegerField(default=0)
    problem = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["registry", "registered_model", "alias"], name="one_model_per_alias"
            )
        ]

    def __str__(self) -> str:
        return f"{self.registered_model}@{self.alias}"

    @property
    def is_applying(self) -> bool:
        return self.applied_id != self.model.current_reign_id

    @property
    def status(self) -> Status:
        """Worked out on reading, so that it is true with no worker running."""
        if self.is_applying:
            return self.Status.APPLYING
        if self.drifted:
            return self.Status.DRIFTED
        fresh = timezone.now() - self.checked_at < TRUSTED_FOR
        return self.Status.CONFIRMED if fresh and not self.failures else self.Status.UNKNOWN

    @property
    def page_in_mlflow(self) -> str:
        page = f"{self.registry.url}/#/models/{quote(self.registered_model, safe='')}"
        return f"{page}?workspace={workspace}" if (workspace := self.registry.workspace) else page
