"""The scheduler rests while nothing happens, and no work waits long for that."""

from types import SimpleNamespace

import pytest

from guardrails.ledger.halt_requests import HaltRequest
from guardrails.ledger.labels import SYSTEM
from guardrails.ledger.writing import writing
from hydra_console.celery import app
from hydra_console.cli import scheduling
from hydra_console.health.models import SILENT_AFTER
from hydra_console.integrations.models import Channel, Delivery
from hydra_console.integrations.tasks import notify


@pytest.fixture
def rounds_in(db, later, monkeypatch):
    """For a scheduler that has come to rest: how often it sends a task that is due each second."""
    sent, clock = [], SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(scheduling, "time", clock)

    class Listing(scheduling.Scheduler):
        producer = None

        def apply_entry(self, entry, producer=None):
            sent.append(entry.task)

    scheduler = Listing(app)

    def count(seconds):
        sent.clear()
        for _ in range(seconds):
            clock.now += 1
            later(seconds=1)
            while not scheduler.tick():
                pass
        return sent.count(notify.name)

    count(3 * scheduling.QUIET_SECONDS)
    return count


def test_at_rest_rounds_are_few_but_no_heartbeat_falls_silent(rounds_in):
    assert rounds_in(SILENT_AFTER.seconds) == 3


def test_an_event_ends_the_rest(rounds_in):
    with writing(SYSTEM) as record:
        record("test_a", SYSTEM)

    assert rounds_in(5) == 5


def test_a_halt_that_waits_for_its_event_ends_the_rest(rounds_in):
    request = HaltRequest("person:admin", "A drill.", after_seq=0)
    request.save()
    try:
        assert rounds_in(5) == 5
    finally:
        request.forget()


def test_there_is_no_rest_while_messages_are_due(rounds_in):
    now = app.now()
    channel = Channel.objects.create(name="ops", created_at=now)
    Delivery.objects.create(channel=channel, created_at=now, due_at=now)
    rounds_in(scheduling.RESTING_SECONDS + 1)

    assert rounds_in(60) == 60
