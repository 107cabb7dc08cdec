"""What an agent has earned lately, for whoever decides how far to trust it."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Case, Count, Exists, OuterRef, QuerySet, Value, When
from django.utils import timezone

from guardrails.accounts.models import Agent
from guardrails.approvals.models import Status
from guardrails.playbooks.models import Attempt
from guardrails.promotions.models import Reign

SPANS = (30, 90)  # days, as the Conclave's own triggers count them


@dataclass(frozen=True)
class Tally:
    """How often one kind of thing went well, and how often badly."""

    good: int
    bad: int

    @property
    def total(self) -> int:
        return self.good + self.bad

    @property
    def rate(self) -> float | None:
        """Nothing to judge by is not a perfect record."""
        return self.good / self.total if self.total else None


@dataclass(frozen=True)
class TrackRecord:
    days: int
    requests: Tally  # approved or rejected; not those left undecided, or sent back
    promotions: Tally  # held or rolled back
    unproven_promotions: int  # neither, as yet
    audits: Tally
    integrity_checks: Tally


def track_records(agent: Agent) -> list[TrackRecord]:
    now = timezone.now()
    return [_track_record(agent, days, now - timedelta(days=days)) for days in SPANS]


def _track_record(agent: Agent, days: int, since: datetime) -> TrackRecord:
    requests = _counts(agent.approvals.filter(decided_at__gte=since), "recorded_status")
    checks = _counts(agent.checks.filter(occurred_at__gte=since), "passed")
    promotions = _counts(_promotions(agent).filter(began_at__gte=since), "outcome")
    attempts = Attempt.objects.filter(run__project__agent=agent, created_at__gte=since)
    audits = _counts(attempts, "passed")
    judged = Attempt.objects.filter(approval__agent=agent, approval__decided_at__gte=since)
    sent_back = judged.exclude(comment="").count()
    return TrackRecord(
        days=days,
        requests=Tally(requests[Status.APPROVED], requests[Status.REJECTED] - sent_back),
        promotions=Tally(promotions["held"], promotions["rolled back"]),
        unproven_promotions=promotions["unproven"],
        audits=Tally(audits[True], audits[False]),
        integrity_checks=Tally(checks[True], checks[False]),
    )


def _promotions(agent: Agent) -> QuerySet[Reign]:
    """Each is judged by all that came of it, in a later reign of the same version too."""
    undone = Reign.objects.filter(evaluation=OuterRef("evaluation"), rolled_back=True)
    outcome = Case(
        When(Exists(undone), then=Value("rolled back")),
        When(evaluation__held_at=None, then=Value("unproven")),
        default=Value("held"),
    )
    promoted = Reign.objects.filter(model__agent=agent, cause=Reign.Cause.PROMOTED)
    return promoted.annotate(outcome=outcome)


def _counts(rows: QuerySet[Any], column: str) -> Counter[Any]:
    return Counter(dict(rows.order_by().values_list(column).annotate(count=Count("*"))))
