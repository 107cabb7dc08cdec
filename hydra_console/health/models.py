from datetime import timedelta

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
