"""One failure after a commit, or of one row, harms nothing else."""

from django.test import TestCase

from guardrails.approvals.models import Approval
from guardrails.approvals.tasks import expire_lapsed
from guardrails.autonomy import gate
from guardrails.autonomy.events import ActionAllowed, ResumeVoted
from guardrails.ledger.background import wake
from guardrails.ledger.following import follow
from guardrails.ledger.labels import SYSTEM
from guardrails.ledger.models import Event, Head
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


def test_an_event_whose_handler_fails_holds_up_no_other_and_is_tried_again(agent, caplog):
    for _ in range(3):
        gate.ask(action="observe", actor=agent)
    first, second, third = Event.objects.of(ActionAllowed).values_list("seq", flat=True)
    broken = {second}

    def handle(event, record):
        record(ResumeVoted, SYSTEM, reason=str(event.seq))
        if event.seq in broken:
            raise ValueError("A bad row")

    def handled_after_two_rounds():
        for _ in range(2):
            follow("test", [ActionAllowed.KIND], handle)
        return [int(event.data["reason"]) for event in Event.objects.of(ResumeVoted)]

    assert handled_after_two_rounds() == [first, third]
    assert caplog.text.count(f"event {second}, for test") == 1
    broken.clear()
    assert handled_after_two_rounds() == [first, third, second]
    assert Head.objects.get().seq == Event.objects.count()
