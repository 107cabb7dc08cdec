from celery import shared_task

from guardrails.approvals import referrals, services
from guardrails.ledger.background import Sweep


@shared_task(base=Sweep)
def expire_lapsed() -> None:
    services.expire_lapsed()


@shared_task(base=Sweep)
def find_approvers() -> None:
    referrals.escalate_overdue()
    referrals.review_after_changes()
