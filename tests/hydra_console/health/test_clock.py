"""Order comes from the ledger, and scheduled work outlasts a jump of the clock."""

from datetime import timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

from guardrails.approvals.services import approve
from guardrails.autonomy import gate, halting, holds, levels
from guardrails.autonomy.queries import effective_level
from guardrails.ledger.events import ClockJumped
from guardrails.ledger.labels import SYSTEM
from guardrails.ledger.models import Event
from guardrails.ledger.writing import writing
from guardrails.refusals import ConflictError
from guardrails.rules.autonomy import AutonomyLevel
from hydra_console.celery import app
from hydra_console.cli.diagnosis import examine
from hydra_console.cli.scheduling import Scheduler
from hydra_console.health import heartbeats, tasks
from hydra_console.health.clock import ClockWatch
from hydra_console.integrations.models import Lease
from tests.support.pages import text_of


@pytest.fixture
def approved(agent, supervisor):
    def ask_and_approve():
        action = gate.ask(action="promote", actor=agent)
        approve(approval=action.approval, digest=action.approval.digest, actor=supervisor)
        return action

    return ask_and_approve


@pytest.fixture
def beat(db, monkeypatch):
    monkeypatch.setattr(tasks, "clock", ClockWatch())
    tasks.beat()
    return tasks.beat


def halt_and_resume(admin, supervisor):
    halting.halt(reason="A drill.", actor=admin)
    for person in (admin, supervisor):
        halting.vote_to_resume(reason="Over.", actor=person)


def lock_down_and_restore(agent, admin):
    for level in (AutonomyLevel.LOCKDOWN, AutonomyLevel.SUPERVISED):
        levels.override_level(agent=agent, level=level, reason="A drill.", actor=admin)


def hold(agent):
    with writing(SYSTEM) as record:
        return holds.place_hold(agent, AutonomyLevel.LOCKDOWN, record, reason="No.", source=SYSTEM)


def hold_and_release(agent):
    placed = hold(agent)
    with writing(SYSTEM) as record:
        holds.release_hold(placed, record)


@pytest.fixture(params=["halt", "lowered level", "hold"])
def interrupt(request, agent, admin, supervisor):
    return {
        "halt": lambda: halt_and_resume(admin, supervisor),
        "lowered level": lambda: lock_down_and_restore(agent, admin),
        "hold": lambda: hold_and_release(agent),
    }[request.param]


def jumps():
    return [each.read(ClockJumped).seconds for each in Event.objects.of(ClockJumped)]


def test_an_interruption_voids_an_approval_though_the_clock_was_set_back_between(
    approved, interrupt, agent, later
):
    action = approved()
    later(hours=-1)
    interrupt()

    with pytest.raises(ConflictError, match="void"):
        gate.claim(action=action, actor=agent)


def test_an_approval_stands_after_an_interruption_that_is_dated_in_the_future(
    approved, interrupt, agent, later
):
    later(days=1)
    interrupt()
    later(days=-1)

    assert gate.claim(action=approved(), actor=agent).claimed_at


def test_setting_the_clock_back_lifts_no_hold(agent, later):
    hold(agent)
    later(hours=-1)

    assert effective_level(agent) is AutonomyLevel.LOCKDOWN


def test_setting_the_clock_back_does_not_lengthen_the_time_to_claim(approved, beat, agent, later):
    action = approved()
    later(hours=-5)
    beat()
    later(seconds=agent.claim_window_seconds + 10)

    with pytest.raises(ConflictError, match="had to be claimed within"):
        gate.claim(action=action, actor=agent)


@pytest.mark.parametrize(("hours", "words"), [(-1, "back by"), (24, "ahead by")])
def test_a_jump_is_recorded_once_and_shown(beat, later, browse, supervisor, hours, words):
    later(hours=hours)
    beat()
    beat()

    assert jumps() == [pytest.approx(hours * 3600, abs=30)]
    assert "The server's clock jumped" in text_of(browse(supervisor).get("/"))
    [clock] = [finding for finding in examine() if finding.part == "clock"]
    assert (clock.verdict, words in clock.detail) == ("warning", True)


def test_time_that_passed_while_no_worker_ran_is_no_jump(beat, later):
    later(days=1)
    ClockWatch().look()

    assert jumps() == []


def test_a_heartbeat_from_the_future_is_not_fresh(beat, later):
    later(hours=-1)

    assert not heartbeats.latest()[heartbeats.CHECKS].is_fresh


def test_work_that_was_due_in_a_minute_still_is_after_the_clock_is_set_back(beat, later):
    Lease.objects.create(name="x", holder=uuid4(), until=timezone.now() + timedelta(minutes=1))
    later(days=-1)
    beat()

    assert Lease.objects.get().until - timezone.now() < timedelta(seconds=90)


def test_the_scheduler_goes_on_after_the_clock_is_set_back(later):
    sent = []

    class Listing(Scheduler):
        producer = None

        def apply_entry(self, entry, producer=None):
            sent.append(entry.task)

    scheduler = Listing(app)
    scheduler.tick()
    later(hours=-1)
    scheduler.tick()
    later(seconds=6)
    for _ in scheduler.schedule:
        scheduler.tick()

    assert tasks.beat.name in sent
