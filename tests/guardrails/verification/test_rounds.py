"""A round reads what is new and what is live, and only a part of what is old."""

import json
from datetime import timedelta

import pytest
from django.utils import timezone

from guardrails.accounts.events import AgentRegistered, KeyIssued
from guardrails.accounts.models import Agent, Key
from guardrails.autonomy import gate
from guardrails.autonomy.models import Action
from guardrails.ledger.labels import SHELL
from guardrails.ledger.models import Head
from guardrails.ledger.queries import current_halt
from guardrails.ledger.writing import writing
from guardrails.verification import examination, services
from guardrails.verification.models import SavedExamination, Verification
from guardrails.verification.services import verify, verify_round, verify_when_due
from tests.support.ledger import cut_to, edit
from tests.support.pages import text_of


@pytest.fixture
def long_ledger(agent, monkeypatch):
    """Verified once. Reading it again takes four rounds."""
    monkeypatch.setattr(services, "REREAD", 10)
    monkeypatch.setattr(examination, "BATCH", 5)
    actions = [gate.ask(action="observe", actor=agent) for _ in range(32)]
    assert verify().is_whole
    return actions


def found(verification):
    return " ".join(fault["message"] for fault in verification.faults)


def test_live_state_and_new_events_are_checked_in_the_next_round(long_ledger, agent):
    new = gate.ask(action="observe", actor=agent)
    Action.objects.filter(pk=new.pk).update(name="deploy")
    Agent.objects.update(standing_level=3)
    edit(35, signature="AAAA")

    faults = found(verify_round())

    assert "standing_level is AUTONOMOUS" in faults
    assert "name is deploy" in faults
    assert "Event 35" not in faults  # which is old
    assert current_halt()


def test_what_is_old_is_read_again_and_its_faults_stay_on_record(long_ledger, events):
    Action.objects.filter(pk=long_ledger[20].pk).update(name="deploy")
    edit(8, signature="AAAA")

    rounds = [found(verify_round()) for _ in range(6)]

    assert all("Event 8" in each for each in rounds)
    assert ["name is deploy" in each for each in rounds] == [False] * 3 + [True] * 3
    assert events("ledger.fault_cleared") == []


def test_the_page_says_how_fresh_each_part_is(long_ledger, later, browse, viewer):
    later(hours=2)
    verify_round()

    page = text_of(browse(viewer).get("/ledger/verification"))

    assert "read again 2 hours ago; the next reading is at event 15" in page


def test_a_saved_examination_that_was_edited_is_not_believed(long_ledger):
    Agent.objects.update(standing_level=3)
    saved = SavedExamination.objects.get()
    assert '"standing_level": "SUPERVISED"' in saved.body
    saved.body = saved.body.replace('_level": "SUPERVISED"', '_level": "AUTONOMOUS"')
    saved.save()

    assert "standing_level is AUTONOMOUS" in found(verify_round())


def test_a_tail_that_is_cut_behind_the_saved_examination_is_found(long_ledger):
    cut_to(Head.objects.get().seq - 2)

    assert "history" in [fault["code"] for fault in verify_round().faults]


@pytest.mark.parametrize("jump", [timedelta(hours=-1), timedelta(days=1)])
def test_rounds_go_on_when_the_clock_jumps(long_ledger, time_machine, jump):
    time_machine.move_to(timezone.now() + jump)
    Agent.objects.update(standing_level=3)

    verify_when_due()

    assert current_halt()


def test_rounds_cannot_be_put_off_from_the_database(long_ledger, monkeypatch):
    Agent.objects.update(standing_level=3)
    Verification.objects.update(due_at=timezone.now() + timedelta(seconds=20))
    verify_when_due()
    assert not current_halt()

    monkeypatch.setattr(services, "_last_round", services._last_round - 61)
    verify_when_due()
    assert current_halt()


def test_what_an_older_event_left_out_is_recorded_once(db, events):
    with writing(SHELL) as record:
        agent = Agent.objects.create(name="old", standing_level=1)
        # One setting has been dropped since, and the others have been added.
        record(AgentRegistered, agent, agent="old", level="SUPERVISED", policy={"dropped": 1})
        key = agent.keys.create(prefix="hydra_a_", digest="a" * 64, created_at=record.now)
        record(KeyIssued, agent, agent="old", key=key.id, purpose="")
    assert verify().is_whole

    Key.objects.update(digest="b" * 64)
    SavedExamination.objects.all().delete()

    assert "digest does not match its fingerprint" in found(verify_round())
    [recorded] = events("ledger.state_recorded")
    assert "a" * 64 not in json.dumps(recorded.data)
