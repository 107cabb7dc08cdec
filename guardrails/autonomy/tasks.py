from celery import shared_task

from guardrails.autonomy import halting, levels
from guardrails.ledger.background import Sweep


@shared_task(base=Sweep)
def end_lapsed_overrides() -> None:
    levels.end_lapsed_overrides()


@shared_task(base=Sweep)
def record_requested_halts() -> None:
    halting.record_requested_halts()
