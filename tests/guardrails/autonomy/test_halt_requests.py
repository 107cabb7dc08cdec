"""A halt binds from the moment that it is asked for, and is recorded once."""

import pytest

from guardrails.autonomy import gate, halting, tasks
from guardrails.autonomy.events import SystemHalted
from guardrails.ledger.errors import SystemHaltedError
from guardrails.ledger.halt_requests import HaltRequest, requested_halts
from guardrails.ledger.labels import SYSTEM
from guardrails.ledger.models import Head
from guardrails.ledger.writing import writing
from guardrails.refusals import ForbiddenError
from tests.support.calls import ok, refusal


@pytest.fixture
def asked(admin, agent):
    """What a process leaves that was killed while its halt waited for the lock. Not yet saved."""
    request = HaltRequest(admin.label, "It is loose", Head.objects.get().seq)
    yield request
    request.forget()


def test_no_yes_is_given_and_everyone_is_told(asked, agent, admin, api, client, events):
    caller = api(agent)
    client.force_login(admin)
    asked.save()

    assert refusal(caller.post("actions", action="observe")) == (503, "system_halted")
    with pytest.raises(SystemHaltedError, match="It is loose"):
        gate.ask(action="observe", actor=agent)
    assert ok(caller.get("halt"))["halted"]
    assert "waiting to be recorded" in client.get("/").text
    assert not events("system.halted")


def test_the_write_that_the_halt_waits_for_is_undone(asked, events):
    def write_meanwhile():
        with writing(SYSTEM) as record:
            record(SystemHalted, SYSTEM, reason="Any event")
            asked.save()

    with pytest.raises(SystemHaltedError):
        write_meanwhile()

    assert not events("system.halted")


def test_a_sweep_records_it_once_though_its_file_outlives_the_commit(asked, events):
    for _ in range(2):
        asked.save()
        tasks.record_requested_halts()

    assert [event.actor for event in events("system.halted")] == ["person:admin"]
    assert not requested_halts()


def test_people_can_resume_from_it_with_no_worker(asked, admin, agent):
    asked.save()

    assert halting.vote_to_resume(reason="Caught", actor=admin).ended_at
    assert gate.ask(action="observe", actor=agent).answer == "allowed"


def test_someone_who_may_not_halt_leaves_no_request(agent):
    with pytest.raises(ForbiddenError):
        halting.halt(reason="Mischief", actor=agent)

    assert not requested_halts()
