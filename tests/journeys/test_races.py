"""Decisions that race, and a restart, against real servers on both stacks."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import redis

from tests.support.calls import ok
from tests.support.promotions import WINNING

needs_production = pytest.mark.needs("postgres", "redis-server")


@pytest.fixture(params=["embedded", pytest.param("production", marks=needs_production)])
def busy(request, idle_console):
    """A console with two web processes, an agent and its model."""
    if request.param == "production":
        idle_console.use_production_stack()
    idle_console.env["HYDRA_WEB_PROCESSES"] = "2"
    console = idle_console.start()
    console.agent = console.api(ok(console.admin.post("agents", name="trainer"))["key"])
    ok(console.admin.post("models", name="digits", agent="trainer", champion="v0", baseline=0.8))
    return console


def at_once(*calls):
    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(lambda call: call(), calls))


def statuses(responses):
    return sorted(response.status_code for response in responses)


def propose(console, candidate):
    champion = ok(console.agent.get("models/digits"))["champion"]
    body = {"candidate": candidate, "champion": champion, **WINNING}
    approval = ok(console.agent.post("models/digits/evaluations", body))["approval"]
    return ok(console.agent.get(f"approvals/{approval}"))


def approving(console, approval):
    route = f"approvals/{approval['id']}/approve"
    return lambda: console.admin.post(route, digest=approval["digest"])


def race_decisions(console, version):
    approval = propose(console, version)

    def reject():
        return console.admin.post(f"approvals/{approval['id']}/reject", reason="No")

    answers = at_once(*[approving(console, approval), reject] * 3)

    assert statuses(answers) == [200, 409, 409, 409, 409, 409]
    events = ok(console.admin.get("events", subject=f"approval:{approval['id']}"))["results"]
    assert len(events) == 2
    approved = ok(console.agent.get(f"approvals/{approval['id']}"))["status"] == "approved"
    assert (ok(console.agent.get("models/digits"))["champion"] == version) == approved


def test_each_race_has_one_winner_and_a_restart_loses_nothing(busy):
    for round in range(1, 6):
        race_decisions(busy, f"v{round}")

    rivals = [propose(busy, version) for version in ("a", "b", "c")]
    assert statuses(at_once(*(approving(busy, rival) for rival in rivals))) == [200, 409, 409]

    key = {"Idempotency-Key": "once"}
    asked = at_once(*[lambda: busy.agent.post("actions", action="promote", headers=key)] * 6)
    [(action, approval)] = {(ok(each)["id"], ok(each)["approval"]) for each in asked}

    busy.stop()
    if busy.redis:
        redis.Redis.from_url(busy.redis.url()).flushall()
    busy.start()

    waiting = ok(busy.agent.get(f"approvals/{approval}"))
    assert waiting["status"] == "pending"
    ok(approving(busy, waiting)())
    claims = at_once(*[lambda: busy.agent.post(f"actions/{action}/claim")] * 6)
    assert statuses(claims) == [200, 409, 409, 409, 409, 409]

    asked = ok(busy.agent.post("actions", action="experiment"))
    waiting = ok(busy.agent.get(f"approvals/{asked['approval']}"))
    grant = {"scope": "same", "seconds": 3600, "uses": 5}
    ok(busy.admin.post(f"approvals/{waiting['id']}/approve", digest=waiting["digest"], grant=grant))
    repeats = at_once(*[lambda: busy.agent.post("actions", action="experiment")] * 16)
    assert statuses(repeats) == [201] * 5 + [202] * 11
