"""One failure after a commit, or of one row, harms nothing else."""

from django.test import TestCase

from guardrails.approvals.models import Approval
from guardrails.approvals.tasks import expire_lapsed
from guardrails.autonomy import gate
from guardrails.ledger.background import wake
from guardrails.ledger.labels import SYSTEM
from guardrails.ledger.writing import writing


def test_a_failure_to_wake_a_worker_is_no_failure_of_the_write(db, monkeypatch, caplog):
    sent = []

    def send(arguments, retry):
        sent.append(1 / arguments[0])

    monkeypatch.setattr(expire_lapsed, "apply_async", send)
    with TestCase.captureOnCommitCallbacks(execute=True), writing(SYSTEM):
        wake(expire_lapsed, 0)
        wake(expire_lapsed, 1)

    assert sent == [1]
    assert "division by zero" in caplog.text


def test_a_bad_row_holds_up_no_other_and_is_logged_once(agent, later, caplog):
    asked = [gate.ask(action="promote", actor=agent).approval_id for _ in range(3)]
    Approval.objects.filter(pk=asked[1]).update(kind="unknown")
    later(days=2)

    expire_lapsed()
    expire_lapsed()

    statuses = [Approval.objects.get(pk=pk).recorded_status for pk in asked]
    assert statuses == ["expired", "pending", "expired"]
    assert caplog.text.count(f"expiring approval:{asked[1]}") == 1
