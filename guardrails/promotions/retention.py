"""Deleting readings that are older than their model's policy keeps."""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from guardrails.ledger.background import skipping_on_error
from guardrails.ledger.labels import SYSTEM
from guardrails.ledger.writing import writing
from guardrails.promotions import events
from guardrails.promotions.champions import MOST_QUOTED
from guardrails.promotions.models import GovernedModel, Reading

# Readings deleted under one hold of the ledger's lock.
BATCH = 10_000


def forget_old_readings() -> None:
    for model in GovernedModel.objects.exclude(keep_readings_days=None):
        with skipping_on_error(f"forgetting readings of {model.label}"):
            while _outdated(model).exists():
                with writing(SYSTEM) as record:
                    model.refresh_from_db()
                    count, _ = Reading.objects.filter(pk__in=_outdated(model)[:BATCH]).delete()
                    record(
                        events.ReadingsForgotten,
                        model,
                        agent=model.agent.name,
                        count=count,
                        days=model.keep_readings_days,
                    )


def _outdated(model: GovernedModel) -> QuerySet[Reading]:
    """Never the newest counted ones, which a rollback may yet have to quote."""
    if model.keep_readings_days is None:
        return model.readings.none()
    counted = model.readings.filter(counted=True).order_by("-at")
    quotable = counted.values_list("at", flat=True)[:MOST_QUOTED]
    oldest_kept = timezone.now() - timedelta(days=model.keep_readings_days)
    return model.readings.filter(at__lt=min([oldest_kept, *quotable])).order_by("at")
