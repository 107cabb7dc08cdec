"""A field edited straight in the database is noticed, and ordinary life raises no false alarm."""

from datetime import timedelta
from uuid import uuid4

import pytest
from django.db import connection, transaction
from django.utils import timezone

from conclave.models import Vote
from guardrails.accounts import keys, machines, people
from guardrails.accounts.models import Agent, Key, Person
from guardrails.approvals.models import Approval
from guardrails.autonomy import gate, halting, holds, levels
from guardrails.autonomy.models import Action, Hold
from guardrails.ledger.labels import SHELL
from guardrails.ledger.models import Head
from guardrails.ledger.writing import writing
from guardrails.playbooks import constitution, engine
from guardrails.promotions.registry import change_model_policy, register_model
from guardrails.rules.autonomy import AutonomyLevel
from guardrails.verification import examination
from guardrails.verification.examination import examine
from hydra_console.integrations.notifications import channels
from tests.support.calls import ok

SOON = timezone.now() + timedelta(days=400)


def disagreements():
    return examine().faults


@pytest.fixture
def lived_in(api, agent, other_agent, admin, supervisor, viewer, model, promote, report, approve):
    promote("v2")
    assert ok(report(0.1, 0.1, 0.1))["rolled_back"]
    change_model_policy(model=model, policy={"min_improvement": 0.01}, actor=admin)
    machines.change_agent_policy(agent=agent, policy={"claim_window_seconds": 60}, actor=admin)
    levels.set_action_minimum(agent=agent, action="refund", minimum=None, actor=admin)
    claimed, rejected, _waiting = (gate.ask(action="refund", actor=agent) for _ in range(3))
    ok(approve(claimed.approval_id))
    gate.claim(action=claimed, actor=agent)
    ok(api(supervisor).post(f"approvals/{rejected.approval_id}/reject", reason="No"))
    keys.rotate_key(key=other_agent.keys.first(), actor=admin)
    people.remove_person(person=viewer, actor=admin)
    with writing(SHELL) as record:
        holds.cease(other_agent, record, reason="A test", source=SHELL)
    halting.halt(reason="A drill", actor=SHELL)


def trainer():
    return Agent.objects.filter(name="trainer")


def approvals(status):
    return Approval.objects.filter(kind="action", recorded_status=status)


EDITS = [
    (
        lambda: trainer().update(standing_level=3),
        "trainer: standing_level is AUTONOMOUS in the database, but SUPERVISED in the ledger.",
    ),
    (lambda: trainer().update(standing_level=9), "level is 9 in the database"),
    (lambda: Agent.objects.update(ceased_at=None), "agent:other: ceased_at is not set"),
    (
        lambda: Agent.objects.create(name="ghost", standing_level=3),
        "agent:ghost is in the database",
    ),
    (lambda: trainer().get().action_rules.create(action="promote", minimum=1), "trainer promote"),
    (lambda: Hold.objects.all().delete(), "is in the ledger, but not in the database"),
    (lambda: Person.objects.update(password="x"), "password does not match its fingerprint"),
    (lambda: Key.objects.update(revoked_at=None), "revoked_at is not set"),
    (lambda: Head.objects.update(halt=None), "halt is not set"),
    (lambda: approvals("rejected").update(recorded_status="approved"), "but rejected in the"),
    (
        lambda: approvals("pending").update(recorded_status="approved", decided_at=SOON),
        "status is approved in the database, but pending in the ledger.",
    ),
    (lambda: Action.objects.update(details_json="", claimed_at=None), "details_json is e3b0"),
    (
        lambda: Action.objects.create(
            **Action.objects.values()[0] | {"id": uuid4(), "approval_id": None}
        ),
        "more actions than the ledger does: 1 more",
    ),
]


def test_a_fault_names_its_row_and_column(lived_in, monkeypatch):
    monkeypatch.setattr(examination, "BATCH", 20)
    assert disagreements() == []

    for edit, message in EDITS:
        with transaction.atomic():
            edit()
            assert message in " ".join(fault.message for fault in disagreements())
            transaction.set_rollback(True)


def test_votes_that_defer_restrict_and_lift_agree_and_a_copied_one_does_not(
    conclave, agenda_item, carry
):
    conclave.resolve(conclave.alert(agent=None))
    for choice in ("defer", "restrict", "lift"):
        carry(agenda_item, choice)
    assert disagreements() == []

    Vote.objects.create(**Vote.objects.values()[0] | {"id": None})

    assert "is in the database 2 times" in disagreements()[0].message


def test_a_row_that_cannot_be_read_is_a_fault_and_hides_no_other_table(agent, conclave):
    conclave.alert()
    trainer().update(standing_level=3)
    with connection.cursor() as cursor:
        # Each is a date to its database, and none to Python.
        date = "2026-13-45 00:00:00" if connection.vendor == "sqlite" else "infinity"
        cursor.execute("UPDATE conclave_alert SET raised_at = %s", [date])

    level, unreadable = sorted(fault.message for fault in disagreements())

    assert "holds a value that cannot be read" in unreadable
    assert "level is AUTONOMOUS" in level


def test_what_ends_by_the_clock_is_no_disagreement(agent, set_level, later, sweep):
    gate.ask(action="promote", actor=agent)
    set_level("AUTONOMOUS", until=timezone.now() + timedelta(hours=1))
    assert disagreements() == []

    later(days=2)
    assert disagreements() == []
    sweep()
    assert disagreements() == []


def test_rules_holds_and_roles_that_came_and_went_agree(agent, admin, supervisor):
    for action in ("observe", "refund"):
        levels.set_action_minimum(agent=agent, action=action, minimum=None, actor=admin)
        levels.remove_action(agent=agent, action=action, actor=admin)
    with writing(SHELL) as record:
        hold = holds.place_hold(None, AutonomyLevel.LOCKDOWN, record, reason="x", source=SHELL)
        holds.release_hold(hold, record)
    halting.halt(reason="A drill", actor=SHELL)
    for person in (admin, supervisor):
        halting.vote_to_resume(reason="Over", actor=person)
    people.change_role(person=supervisor, role="viewer", actor=admin)

    assert disagreements() == []


@pytest.mark.parametrize("baseline", [1.2345678901234567e20, 1e21, 5e-324, -0.0, 0.1 + 0.2, 3])
def test_no_spelling_of_a_number_is_a_false_alarm(agent, baseline):
    register_model(name="m", agent=agent, champion="版本 1", baseline=baseline, actor=SHELL)

    assert examine().faults == []


def test_a_run_agrees_at_each_turn_of_its_life(loop, admin, no_worker, monkeypatch):
    monkeypatch.setattr(examination, "BATCH", 7)
    run = loop.register("SUPERVISED", fast_forward=True).start("not a patch", actor=admin)

    loop.repository.git("checkout", "-q", "--detach")

    def comes_to(status):
        assert disagreements() == []
        engine.advance(run["id"])
        assert disagreements() == []
        assert loop.read(run)["status"] == status
        return loop.read(run)

    loop.send(comes_to("needs_patch"), loop.careful)
    ok(loop.decide(comes_to("pending"), admin, "send-back", comment="Again"))
    loop.send(comes_to("needs_patch"), loop.careful)
    loop.approve(comes_to("pending"), admin)
    constitution.amend(text="Do no harm.", reason="Shorter", actor=admin)
    comes_to("needs_oath")
    loop.swear()
    loop.repository.git("branch", "-f", "main", loop.repository.commit({"README.md": "Moved"}))
    loop.approve(comes_to("pending"), admin)
    comes_to("completed")


def test_channels_and_invitations_that_came_and_went_agree(db, listener):
    channel = channels.add_channel(name="c", kind="webhook", url=listener.url, actor=SHELL).channel
    channels.change_channel(channel=channel, url=f"{listener.url}/b", enabled=False, actor=SHELL)
    channels.rotate_secret(channel=channel, actor=SHELL)
    secret = people.invite_first_admin()
    assert disagreements() == []

    channels.remove_channel(channel=channel, actor=SHELL)
    people.accept_invitation(secret=secret, password="long and unusual", name="first")
    assert disagreements() == []
