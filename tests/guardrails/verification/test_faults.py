"""From the scheduled verification to resuming, and the ledger's keys."""

import pytest

from conclave.models import IntegrityCheck
from guardrails.accounts.models import Agent
from guardrails.ledger import keys, signing
from guardrails.ledger.labels import SHELL
from guardrails.ledger.models import Event, Head
from guardrails.ledger.queries import current_halt
from guardrails.refusals import SetupError
from guardrails.rules import verifying
from guardrails.verification import tasks
from guardrails.verification.examination import Examination, examine
from guardrails.verification.queries import last_verification
from guardrails.verification.services import rotate_ledger_key, verify
from tests.support.calls import ok, refusal
from tests.support.ledger import delete, edit, write_notes


@pytest.fixture
def resume(api, admin, supervisor):
    def run():
        for finding in ok(api(admin).get("ledger/faults"))["results"]:
            if not finding["acknowledgement"]:
                ok(api(admin).post(f"ledger/faults/{finding['seq']}/acknowledge", reason="Seen"))
        ok(api(admin).post("halt/resume", reason="Go on"))
        assert not ok(api(supervisor).post("halt/resume", reason="Go on"))["halted"]

    return run


def test_the_schedule_halts_on_a_fault_and_the_conclave_counts_it_once(agent, sweep, later):
    sweep()
    assert last_verification().is_whole
    edit(2, body="{}")

    for _ in range(3):
        later(minutes=5)
        sweep()

    assert "Event 2 has been altered" in current_halt().reason
    assert Event.objects.filter(kind="ledger.fault_found").count() == 1


def test_a_fault_is_one_integrity_failure_of_the_system(fault, resume, sweep, later):
    resume()
    for _ in range(2):
        later(minutes=5)
        sweep()

    assert list(IntegrityCheck.objects.values_list("agent", "passed")) == [(None, False)]


def test_verification_rests_until_it_is_due_or_asked_for(api, supervisor, sweep):
    sweep()
    first = last_verification().finished_at
    sweep()
    assert last_verification().finished_at == first

    assert api(supervisor).post("ledger/verify").status_code == 202
    with tasks.running:
        sweep()
    assert last_verification().finished_at == first
    sweep()
    assert last_verification().finished_at > first


def test_an_empty_ledger_is_not_begun_by_verifying_it(sweep, api):
    sweep()

    assert last_verification() is None
    assert examine().faults == []
    assert not Event.objects.exists()


def test_a_ledger_that_was_emptied_is_not_taken_for_a_new_one(agent, sweep, events):
    delete(*Event.objects.values_list("seq", flat=True))

    sweep()

    assert "are missing" in events("system.halted")[0].data["reason"]


def test_a_lost_head_row_is_a_fault_and_no_crash(agent):
    Head.objects.all().delete()

    assert [fault.code for fault in examine().faults] == ["head", "state"]


def test_nobody_resumes_before_the_fault_is_acknowledged(api, admin, fault):
    assert refusal(api(admin).post("halt/resume", reason="Go")) == (409, "fault_unacknowledged")

    route = f"ledger/faults/{fault.seq}/acknowledge"
    assert refusal(api(admin).post(route, reason=" "))[0] == 400
    assert refusal(api(admin).post("ledger/faults/1/acknowledge", reason="Seen"))[0] == 404
    assert ok(api(admin).post(route, reason="Seen"))["acknowledgement"]
    assert refusal(api(admin).post(route, reason="Seen")) == (409, "acknowledged")
    assert not ok(api(admin).post("halt/resume", reason="Go"))["halted"]


def test_an_acknowledged_fault_is_still_reported_and_hides_no_other(api, admin, resume, fault):
    resume()
    verify()
    assert current_halt() is None
    report = ok(api(admin).get("ledger"))["verification"]
    assert (report["whole"], report["faults"][0]["code"]) == (False, "signature")

    second = write_notes(2)[0]
    edit(second.seq, body="{}")
    verify()

    assert f"Event {second.seq} " in current_halt().reason
    assert len(ok(api(admin).get("ledger/faults"))["results"]) == 2


def test_an_edit_that_was_undone_halts_again_when_it_is_made_again(agent, resume, events):
    Agent.objects.update(standing_level=3)
    verify()
    resume()
    Agent.objects.update(standing_level=1)
    assert verify().is_whole

    Agent.objects.update(standing_level=3)
    verify()

    assert current_halt()
    assert (len(events("ledger.fault_found")), len(events("ledger.fault_cleared"))) == (2, 1)


def test_a_flood_of_faults_is_one_event_and_one_more_is_still_noticed(db, events, monkeypatch):
    monkeypatch.setattr(verifying, "MOST_FAULTS", 2)
    *many, last, _ = write_notes(7)
    for event in many:
        edit(event.seq, signature="")
    assert verify().faults[-1]["message"] == "There are 3 more faults."
    verify()
    assert len(events("ledger.fault_found")) == 1

    edit(last.seq, signature="")
    verify()
    assert len(events("ledger.fault_found")) == 2


def test_writes_during_a_verification_are_no_false_alarm(agent, set_level):
    examination = Examination()
    examination.read()
    set_level("AUTONOMOUS")
    rotate_ledger_key(actor=SHELL)

    examination.conclude(Head.objects.get())

    assert examination.faults == []


def test_after_a_rotation_the_first_key_verifies_all_and_the_old_file_may_go(api, admin):
    before = ok(api(admin).get("ledger"))
    after = ok(api(admin).post("ledger/rotate-key"))
    keys.key_path(before["key_id"]).unlink()
    write_notes(1)

    assert before["present_key"] == after["first_key"] != after["present_key"]
    assert examine(key=signing.first_key()).faults == []


def test_a_missing_key_is_a_refusal_and_no_new_key_is_made(api, admin, sweep, caplog, settings):
    client = api(admin)
    keys.key_path(Head.objects.get().key_id).unlink()
    files = set(settings.HYDRA_KEYS.iterdir())

    for response in (client.post("ledger/rotate-key"), client.post("agents", name="new")):
        assert refusal(response)[1] == "key_missing"
    assert refusal(client.get("ledger/checkpoint"))[1] == "key_missing"
    assert "Restore it from a backup" in ok(client.get("ledger"))["key_problem"]
    with pytest.raises(SetupError):
        examine()
    sweep()

    assert "The ledger cannot be verified" in caplog.text
    assert last_verification() is None
    assert set(settings.HYDRA_KEYS.iterdir()) == files
