from datetime import timedelta
from typing import Self

from django.conf import settings
from django.db import models
from django.utils import timezone

SILENT_AFTER = timedelta(seconds=60)


class Heartbeat(models.Model):
    """When a part of the console last showed life. `heartbeats.py` names the parts."""

    name = models.TextField(primary_key=True)
    at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name

    @property
    def is_fresh(self) -> bool:
        return abs(timezone.now() - self.at) < SILENT_AFTER  # the clock may have been set back


class UsageQuerySet(models.QuerySet["Usage"]):
    def over_quota(self) -> Self:
        quota = settings.HYDRA_AGENT_DAILY_MIB * 2**20
        return self.filter(day=timezone.now().date(), size__gte=quota) if quota else self.none()


class Usage(models.Model):
    """How many bytes an agent wrote on the last day, by UTC, on which they were counted."""

    agent = models.TextField(primary_key=True)
    day = models.DateField()
    size = models.PositiveBigIntegerField()

    objects = UsageQuerySet.as_manager()

    def __str__(self) -> str:
        return self.agent
