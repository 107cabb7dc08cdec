from datetime import timedelta

import pytest
from django.utils import timezone

from guardrails.autonomy import gate
from hydra_console.oversight import tallies
from hydra_console.oversight.tallies import ALL_AGENTS, Counts, count_new_events
from tests.support.calls import ok
from tests.support.pages import text_of


@pytest.fixture
def observe(agent):
    return lambda times: [gate.ask(action="observe", actor=agent) for _ in range(times)]


def allowed(counts):
    """Every way to read the same figure."""
    since = timezone.now() - timedelta(days=1)
    return {
        counts.by_agent(["trainer"])["trainer"].allowed,
        counts.by_agent([ALL_AGENTS], since)[ALL_AGENTS].allowed,
        counts.over_time("trainer", [since])[0].allowed,
    }


def test_an_event_counts_once_whether_a_worker_comes_before_during_or_after(observe, monkeypatch):
    monkeypatch.setattr(tallies, "BATCH", 2)
    observe(3)
    read_first = Counts()
    assert allowed(read_first) == {3}

    count_new_events()
    assert allowed(read_first) == allowed(Counts()) == {3}

    observe(2)
    count_new_events()
    count_new_events()
    assert allowed(Counts()) == {5}


def test_the_slower_of_two_workers_stores_nothing(observe, monkeypatch):
    observe(2)
    prepare = tallies._tallies_with

    def overtaken(events):
        monkeypatch.setattr(tallies, "_tallies_with", prepare)
        count_new_events()
        return prepare(events)

    monkeypatch.setattr(tallies, "_tallies_with", overtaken)
    count_new_events()

    assert allowed(Counts()) == {2}


def test_the_overview_says_when_it_is_behind(observe, browse, viewer, monkeypatch, sweep):
    monkeypatch.setattr(tallies, "MOST_UNCOUNTED", 1)
    observe(3)
    assert "not up to date" in text_of(browse(viewer).get("/overview"))

    sweep()

    text = text_of(browse(viewer).get("/overview?days=1"))
    assert "Calls allowed3" in text
    assert "not up to date" not in text


def test_an_agents_overview_has_its_time_to_decide(
    agent, other_agent, approve, later, browse, viewer
):
    asked = gate.ask(action="experiment", actor=agent)
    later(minutes=10)
    ok(approve(asked.approval_id))

    def read(name):
        return text_of(browse(viewer).get("/overview", {"agent": name}))

    assert "Mean time to decide10 minutes" in read("trainer")
    assert "Last heard from: 10 minutes ago" in read("trainer")
    assert "Last heard from: never" in read("other")
    assert "Nothing was asked" in read("other")
