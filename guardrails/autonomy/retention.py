"""`keep_details_days`: erasing old details."""

from datetime import datetime, timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from guardrails.accounts.models import Agent
from guardrails.approvals.models import Status
from guardrails.autonomy import events
from guardrails.autonomy.models import Action
from guardrails.ledger.background import skipping_on_error
from guardrails.ledger.labels import SYSTEM
from guardrails.ledger.writing import writing

BATCH = 500


def erase_old_details() -> None:
    for agent in Agent.objects.exclude(keep_details_days=None):
        with skipping_on_error(f"erasing old details of {agent.label}"):
            _erase(agent)


def _erase(agent: Agent) -> None:
    not_yet_seen = Q()
    # Finding old actions can be slow, so it is done outside the lock.
    while batch := dict(
        _outdated(agent).filter(not_yet_seen).values_list("pk", "created_at")[:BATCH]
    ):
        not_yet_seen = Q(created_at__gte=max(batch.values()))
        with writing(SYSTEM) as record:
            agent.refresh_from_db()
            still = _outdated(agent).filter(pk__in=batch)
            if count := still.update(details_json="", amended_json=""):
                before = max(filter(None, [_oldest_kept(agent), agent.details_erased_before]))
                agent.details_erased_before = before
                agent.save(update_fields=["details_erased_before"])
                record(
                    events.OldDetailsErased,
                    agent,
                    agent=agent.name,
                    count=count,
                    days=agent.keep_details_days or 0,
                    before=before,
                )


def _oldest_kept(agent: Agent) -> datetime | None:
    days = agent.keep_details_days
    return timezone.now() - timedelta(days=days) if days else None


def _outdated(agent: Agent) -> QuerySet[Action]:
    """Never those of a request that waits, or whose approval may yet be claimed."""
    if not (oldest_kept := _oldest_kept(agent)):
        return agent.actions.none()
    claimable = Q(
        approval__recorded_status=Status.APPROVED,
        approval__decided_at__gte=timezone.now() - timedelta(seconds=agent.claim_window_seconds),
        claimed_at=None,
    )
    old = agent.actions.filter(created_at__lt=oldest_kept).exclude(details_json="")
    in_use = Q(approval__recorded_status=Status.PENDING) | claimable
    return old.exclude(in_use).order_by("created_at")
