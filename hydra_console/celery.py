"""The Celery app, and what the scheduler runs."""

import os

from celery import Celery, signals

QUEUE_NAMES = ("default", "audits")

# Each task, and the seconds between its runs. All are safe to run twice, late or at once.
SCHEDULE = {
    "conclave.tasks.evaluate_triggers": 2,
    "guardrails.approvals.tasks.expire_lapsed": 5,
    "guardrails.approvals.tasks.find_approvers": 2,
    "guardrails.autonomy.tasks.end_lapsed_grants": 5,
    "guardrails.autonomy.tasks.end_lapsed_overrides": 5,
    "guardrails.autonomy.tasks.erase_old_details": 3600,
    "guardrails.autonomy.tasks.record_requested_halts": 2,
    "guardrails.playbooks.tasks.tend_runs": 5,
    "guardrails.promotions.tasks.forget_old_readings": 3600,
    "guardrails.promotions.tasks.notice_silence": 2,
    "guardrails.verification.tasks.verify_when_due": 5,
    "hydra_console.api.tasks.forget_old_answers": 3600,
    "hydra_console.health.tasks.forget_ended_sessions": 3600,
    "hydra_console.health.tasks.beat": 5,
    "hydra_console.integrations.tasks.forget_old_deliveries": 3600,
    "hydra_console.integrations.tasks.notify": 1,
    "hydra_console.integrations.tasks.sync_aliases": 1,
    "hydra_console.oversight.tasks.count_new_events": 10,
}

# Django's checks belong to `check`; here they would only slow every worker's start.
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")
app = Celery("hydra_console")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.conf.beat_schedule = {
    # A round that no worker took is dropped, since the next one does its work.
    task: {"task": task, "schedule": seconds, "options": {"expires": max(seconds, 30)}}
    for task, seconds in SCHEDULE.items()
}
app.autodiscover_tasks()
app.set_default()


@signals.setup_logging.connect
def keep_logging(**_: object) -> None:
    """With this connected, Celery leaves the logging of the settings as it is."""
