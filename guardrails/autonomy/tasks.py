from celery import shared_task

from guardrails.autonomy import grants, halting, levels, retention
from guardrails.ledger.background import Sweep


@shared_task(base=Sweep)
def end_lapsed_overrides() -> None:
    levels.end_lapsed_overrides()


@shared_task(base=Sweep)
def record_requested_halts() -> None:
    halting.record_requested_halts()


@shared_task(base=Sweep)
def end_lapsed_grants() -> None:
    grants.end_lapsed_grants()


@shared_task(base=Sweep)
def erase_old_details() -> None:
    retention.erase_old_details()
