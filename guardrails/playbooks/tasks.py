from itertools import islice

from celery import shared_task

from guardrails.ledger.background import Sweep
from guardrails.playbooks import engine, progress, runs
from guardrails.playbooks.claims import claim
from guardrails.playbooks.models import Run

# A run that queues behind busy workers looks lost too. Waking them all would flood the broker.
WOKEN_AT_ONCE = 4


@shared_task(base=Sweep)
def advance(run_id: str) -> None:
    engine.advance(run_id)


@shared_task(base=Sweep)
def tend_runs() -> None:
    """Stop the runs that may not go on, and wake those whose message or worker was lost."""
    runs.stop_due_runs()
    oldest_first = Run.objects.working().only("id").order_by("woken_seq")
    for run in islice(filter(_is_unattended, oldest_first), WOKEN_AT_ONCE):
        progress.call_worker(run)


def _is_unattended(run: Run) -> bool:
    with claim(run.id) as is_ours:
        return is_ours
