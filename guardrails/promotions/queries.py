from collections.abc import Iterable
from datetime import datetime, timedelta
from enum import StrEnum

from django.db.models import Prefetch, Q, QuerySet
from django.utils import timezone

from guardrails.accounts.roles import INDEPENDENT_REPORTERS, REPORTERS, Circle
from guardrails.ledger.models import Halt
from guardrails.ledger.prepared import Prepared
from guardrails.ledger.queries import time_halted
from guardrails.promotions.models import Alarm, GovernedModel, Reign
from guardrails.rules.plain_words import named


class Health(StrEnum):
    HEALTHY = "healthy"
    DEGRADED = "degraded"
    NO_DATA = "no_data"


def all_models() -> QuerySet[GovernedModel]:
    """Models with their agent, champion and `open_alarms`, in a fixed number of queries."""
    alarms = Prefetch("alarms", Alarm.objects.filter(cleared_at=None), to_attr="open_alarms")
    return GovernedModel.objects.select_related("agent", "current_reign").prefetch_related(alarms)


@Prepared
def open_alarms(model_id: int) -> QuerySet[Alarm]:
    return Alarm.objects.filter(model=model_id, cleared_at=None)


def reporters(model: GovernedModel) -> Circle:
    """Who may send this model's scores and readings."""
    return INDEPENDENT_REPORTERS if model.independent_reports_only else REPORTERS


def health(model: GovernedModel, halts: Iterable[Halt] | None = None) -> Health:
    """Silence is never healthy, whether or not a worker has noticed it."""
    if is_silent(model, halts):
        return Health.NO_DATA
    if model.degraded_streak:
        return Health.DEGRADED
    return Health.HEALTHY if model.healthy_streak else Health.NO_DATA


def is_silent(model: GovernedModel, halts: Iterable[Halt] | None = None) -> bool:
    """Whether a reading is overdue. Nobody can report under a halt, so that time is left out."""
    now, due = timezone.now(), next_reading_due(model)
    if due is None or now <= due:
        return False
    return now - due > time_halted(model.listening_since, now, halts)


def next_reading_due(model: GovernedModel) -> datetime | None:
    if model.expected_interval_seconds is None:
        return None
    return model.listening_since + timedelta(seconds=model.expected_interval_seconds)


def reigns_at(model: GovernedModel, moment: datetime) -> QuerySet[Reign]:
    """Who was champion at `moment`: one reign, or none before the model was registered."""
    return model.reigns.filter(Q(ended_at=None) | Q(ended_at__gt=moment), began_at__lte=moment)


def fallback(model: GovernedModel) -> Reign | None:
    """The champion that a rollback would restore, passing over any found bad since it reigned."""
    bad = [model.reign, *model.reigns.filter(rolled_back=True)]
    reign = model.reign.fallback
    while reign and any(
        each.event_seq > reign.event_seq and _is(each, reign.version, reign.digest) for each in bad
    ):
        reign = reign.fallback
    return reign


def quarantine(model: GovernedModel, version: str, digest: str) -> str | None:
    """Why this candidate needs a person at every level, if it may be one that was rolled back."""
    rolled_back = list(model.reigns.filter(rolled_back=True))
    verdict = f"{named(version, first=True)} is quarantined"
    if same := next((each for each in rolled_back if _is(each, version, digest)), None):
        if same.version == version:
            return f"{verdict}: it was rolled back before."
        return f"{verdict}: it has the digest of {same}, which was rolled back."
    if not digest and (known := next((each for each in rolled_back if each.digest), None)):
        return f"{verdict}: with no digest it may be {known}, which was rolled back."
    return None


def _is(reign: Reign, version: str, digest: str) -> bool:
    return reign.version == version or (bool(digest) and reign.digest.lower() == digest.lower())
