"""What one agent may send at once, and in a day."""

import json
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from hydra_console.api import quota
from hydra_console.health.models import Usage
from tests.support.calls import ok, refusal

DENIED = {"action": "launch", "details": "x" * 60_000}


@pytest.fixture(autouse=True)
def _new_process(monkeypatch):
    monkeypatch.setattr(quota, "_counts", {})


@pytest.mark.parametrize(("numbers", "cause"), [(20_000, "Details"), (1_000_000, "body")])
def test_a_large_ask_is_refused_before_the_lock(api, agent, numbers, cause):
    caller, body = api(agent), {"action": "observe", "details": [0.5] * numbers}

    with CaptureQueriesContext(connection) as queries:
        answer = caller.post("actions", json.dumps(body, separators=",:").encode())

    assert refusal(answer) == (413, "too_large")
    assert cause in answer.json()["detail"]
    assert not [query for query in queries if "SAVEPOINT" in query["sql"]]


def test_long_metadata_is_refused_before_the_lock_though_it_has_a_key(api, agent, model):
    caller = api(agent)
    body = {"candidate": "v2", "champion": "v1", "metadata": {"a": [0.5] * 20_000}}

    with CaptureQueriesContext(connection) as queries:
        answer = caller.post("models/digits/evaluations", body, headers={"Idempotency-Key": "1"})

    assert refusal(answer) == (413, "too_large")
    assert not [query for query in queries if "SAVEPOINT" in query["sql"]]


def test_the_largest_details_fit_however_they_are_escaped(api, agent):
    assert ok(api(agent).post("actions", action="observe", details="é" * 32_767))["allowed"]


def test_denied_asks_use_up_one_agents_quota_for_one_day(api, agent, other_agent, admin, settings):
    settings.HYDRA_AGENT_DAILY_MIB = 1

    statuses = [api(agent).post("actions", DENIED).status_code for _ in range(20)]

    assert statuses == [403] * 17 + [429] * 3
    assert ok(api(other_agent).post("actions", action="observe"))["allowed"]
    assert "hydra_agents_over_quota 1.0" in api(admin).get("/metrics").text
    quota._counts.clear()  # as after a restart
    assert refusal(api(agent).post("actions", action="observe")) == (429, "quota_exceeded")
    quota._counts.clear()
    Usage.objects.update(day=timezone.now().date() - timedelta(days=1))
    assert ok(api(agent).post("actions", action="observe"))["allowed"]


def test_what_is_not_stored_is_not_counted(api, agent, admin, settings):
    settings.HYDRA_AGENT_DAILY_MIB = 1
    ok(api(admin).post("halt", reason="A drill"))

    assert {api(agent).post("actions", DENIED).status_code for _ in range(20)} == {503}
