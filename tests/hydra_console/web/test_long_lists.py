"""A page asks the database the same few questions, however much there is to show."""

import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from guardrails.accounts import keys, machines, people
from guardrails.autonomy import gate
from guardrails.autonomy.levels import override_level
from guardrails.ledger.labels import SHELL
from guardrails.ledger.models import Event
from guardrails.promotions.readings import Report, report_readings
from guardrails.promotions.registry import register_model
from hydra_console.web.paging import paged

PATHS = [
    "/",
    "/agents",
    "/agents/trainer",
    "/agents/trainer/access",
    "/agents/trainer/actions",
    "/approvals",
    "/ledger",
    "/models",
    "/models/digits",
    "/models/digits/champions",
    "/models/digits/readings",
    "/settings/monitors",
    "/settings/people",
]


@pytest.fixture
def grow(agent, promote, report, later):
    def add_one_of_everything(name):
        other, _ = machines.register_agent(name=name, actor=SHELL)
        machines.register_monitor(name=name, actor=SHELL)
        people.add_person(name=name, role="viewer", actor=SHELL)
        keys.issue_key(owner=agent, actor=SHELL)
        override_level(agent=agent, level=agent.level, reason=name, actor=SHELL)
        for asker in (agent, other):
            gate.ask(action="experiment", actor=asker)
        first = {"champion": "v1", "baseline": 1, "policy": {"expected_interval_seconds": 1}}
        model = register_model(name=name, agent=agent, **first, actor=SHELL)
        report_readings(model=model, reports=[Report(0.0)] * 3, actor=agent)
        promote(name)
        report(0.9)
        later(seconds=5)

    return add_one_of_everything


def queries(client, path):
    with CaptureQueriesContext(connection) as captured:
        assert client.get(path).status_code == 200
    return [query["sql"] for query in captured]


def test_more_rows_cost_no_more_queries(browse, admin, grow):
    client = browse(admin)
    grow("first"), grow("second")
    few = {path: len(queries(client, path)) for path in PATHS}

    grow("third"), grow("fourth")

    assert {path: len(queries(client, path)) for path in PATHS} == few


def test_no_page_counts_or_reads_all_events_or_readings(browse, admin, grow):
    grow("first")
    asked = [sql for path in PATHS for sql in queries(browse(admin), path)]

    large = [sql for sql in asked if re.search('FROM "(ledger_event|promotions_reading)"', sql)]

    assert large
    assert [sql for sql in large if " LIMIT " not in sql] == []


def test_an_address_with_a_page_number_still_leads_to_that_page(rf, agent):
    for _ in range(4):
        gate.ask(action="observe", actor=agent)
    events = Event.objects.order_by("seq")

    second = paged(rf.get("/?page=2"), events, size=2)

    assert second.rows == list(events[2:4])
    assert paged(rf.get(f"/{second.previous}"), events, size=2).rows == list(events[:2])
    assert paged(rf.get(f"/{second.next}"), events, size=2).rows == list(events[4:6])
