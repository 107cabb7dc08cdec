from celery import shared_task

from guardrails.ledger.background import Sweep
from hydra_console.oversight import tallies


@shared_task(base=Sweep)
def count_new_events() -> None:
    tallies.count_new_events()
