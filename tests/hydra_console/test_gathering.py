"""Requests that are answered together get what each would have got alone, with less work."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from django.core import signals
from django.db import close_old_connections, connection
from django.test import RequestFactory
from django.test.utils import CaptureQueriesContext

from guardrails.accounts.keys import issue_key, revoke_key
from guardrails.autonomy import halting
from guardrails.autonomy.models import Action
from guardrails.ledger.labels import SHELL
from hydra_console.server import gathering, lanes, writes


class HeldLane:
    """Runs each job at once, on the test's connection, and ends it when told to."""

    def __init__(self):
        self.may_end = asyncio.Event()

    def run(self, job, *arguments):
        result = job(*arguments)

        async def end():
            await self.may_end.wait()
            return result

        return asyncio.ensure_future(end())


@pytest.fixture
def issued(agent, model, monkeypatch):
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    for signal in (signals.request_started, signals.request_finished):
        signal.disconnect(close_old_connections)  # as Django's own test client does
    yield issue_key(owner=agent, actor=SHELL)
    for signal in (signals.request_started, signals.request_finished):
        signal.connect(close_old_connections)


def poll(issued, lane):
    headers = {"Authorization": f"Bearer {issued.secret}"}
    request = RequestFactory().get("/api/v1/models/digits", headers=headers)
    return gathering.reply_to(request.environ, lane)


def run(coroutine):
    """On a thread of its own, since Chromium's tests leave a loop running on this one."""
    own = connection._connections["default"]

    async def on_own_connection():
        connection._connections["default"] = own
        return await coroutine

    own.inc_thread_sharing()
    with ThreadPoolExecutor(1) as pool:
        outcome = pool.submit(asyncio.run, on_own_connection())
    own.dec_thread_sharing()
    return outcome.result()


def test_ten_polls_together_take_as_many_statements_as_one(issued):
    async def statements(polls):
        lane = HeldLane()
        lane.may_end.set()
        with CaptureQueriesContext(connection) as made:
            replies = await asyncio.gather(*(poll(issued, lane) for _ in range(polls)))
        assert {reply.status for reply in replies} == {200}
        assert len({dict(reply.headers)["X-Request-ID"] for reply in replies}) == polls
        return len(made)

    run(statements(1))  # renders the answer

    assert run(statements(10)) == run(statements(1)) > 0


def test_a_poll_that_comes_after_a_revocation_does_not_join_an_earlier_reading(issued):
    async def statuses():
        lane = HeldLane()
        lane.may_end.set()
        await poll(issued, lane)
        lane.may_end.clear()
        earlier = poll(issued, lane)
        await asyncio.sleep(0)  # its rows are read now
        revoke_key(key=issued.key, actor=SHELL)
        later = poll(issued, lane)
        lane.may_end.set()
        return (await earlier).status, (await later).status

    assert run(statuses()) == (200, 401)


def post(secret, path="actions", body=None, **headers):
    headers["Authorization"] = f"Bearer {secret}"
    body = {"action": "observe"} if body is None else body
    return (
        RequestFactory().post(f"/api/v1/{path}", body, "application/json", headers=headers).environ
    )


def test_a_poll_that_comes_while_others_are_answered_is_left_for_the_next_reading(issued):
    headers = {"Authorization": f"Bearer {issued.secret}"}

    def polls():
        yield RequestFactory().get("/api/v1/models/digits", headers=headers).environ
        yield RequestFactory().get("/api/v1/models/digits", headers=headers).environ
        revoke_key(key=issued.key, actor=SHELL)
        yield RequestFactory().get("/api/v1/models/digits", headers=headers).environ

    assert gathering._replies_to_polls(polls())[-1].status == 401


def test_writes_together_each_get_their_own_answer(issued):
    replies = writes.replies_to(
        [
            post(issued.secret, body={"action": "observe", "details": {"n": 1}}),
            post(issued.secret, body={"acton": "observe"}),
            post("hydra_a_unknown"),
            post(issued.secret, "models/digits/readings", {"value": 0.9}),
            post(issued.secret, "models/missing/readings", {"value": 0.9}),
            post(issued.secret, body={"action": "unheard-of", "details": {"n": 2}}),
        ]
    )

    assert [reply.status for reply in replies] == [201, 400, 401, 200, 404, 403]
    assert [json.loads(replies[n].unsent)["details"] for n in (0, 5)] == [{"n": 1}, {"n": 2}]
    assert len({dict(reply.headers)["X-Request-ID"] for reply in replies}) == 6
    assert Action.objects.count() == 2


@pytest.mark.parametrize("charset", ["unknown''%41", "utf-8''%00"])
def test_a_header_that_django_cannot_read_fails_no_other_request(issued, charset):
    unreadable = post("none") | {"CONTENT_TYPE": f"application/json; charset*={charset}"}

    replies = writes.replies_to([post(issued.secret), unreadable, post(issued.secret)])

    assert [reply.status for reply in replies] == [201, 400, 201]
    assert "Content-Type" in json.loads(replies[1].unsent)["detail"]


def test_requests_do_not_queue_behind_a_group_that_is_stalled(issued):
    async def later_status():
        stalled, free = HeldLane(), HeldLane()
        free.may_end.set()
        await poll(issued, free)
        lane = SimpleNamespace(run=stalled.run)
        earlier = poll(issued, lane)
        await asyncio.sleep(0)
        lane.run = free.run
        later = await asyncio.wait_for(poll(issued, lane), 30)
        assert not earlier.done()
        stalled.may_end.set()
        return (await earlier).status, later.status

    assert run(later_status()) == (200, 200)


def test_a_group_that_waits_for_a_thread_is_not_queued_again(issued, monkeypatch):
    monkeypatch.setattr(gathering, "STALLED_SECONDS", 0.001)

    async def jobs_queued():
        free, jobs = HeldLane(), []
        free.may_end.set()
        await poll(issued, free)

        async def when_free(job, *arguments):
            await asyncio.sleep(0.05)
            return job(*arguments)

        def run_late(*job):
            jobs.append(job)
            return asyncio.ensure_future(when_free(*job))

        await asyncio.sleep(0.01)
        assert (await poll(issued, SimpleNamespace(run=run_late))).status == 200
        return len(jobs)

    assert run(jobs_queued()) == 1


def test_a_repeat_beside_its_first_request_does_nothing(issued):
    keys = ["one", "two", "one"]

    replies = writes.replies_to(post(issued.secret, **{"Idempotency-Key": key}) for key in keys)

    first, second, repeat = (json.loads(reply.unsent)["id"] for reply in replies)
    assert first == repeat != second
    assert Action.objects.count() == 2


@pytest.mark.parametrize("stop", ["revoke", "halt"])
def test_a_write_that_was_read_before_a_stop_gets_no_yes_after_it(issued, admin, stop):
    def asks():
        yield post(issued.secret)
        if stop == "revoke":
            revoke_key(key=issued.key, actor=SHELL)
        else:
            halting.halt(reason="A drill.", actor=admin)
        yield post(issued.secret)

    statuses = [reply.status for reply in writes.replies_to(asks())]

    assert statuses == [401 if stop == "revoke" else 503] * 2
    assert not Action.objects.exists()


def test_ten_asks_together_take_as_many_statements_as_one(issued):
    def statements(asks):
        with CaptureQueriesContext(connection) as made:
            replies = writes.replies_to(post(issued.secret) for _ in range(asks))
        assert [reply.status for reply in replies] == [201] * asks
        return len(made)

    statements(1)  # reads the agent's quota

    assert statements(10) == statements(1)


def test_a_crowd_of_writes_is_answered_in_order_and_a_few_at_a_time(issued, monkeypatch):
    own, sizes = connection._connections["default"], []

    def on_own_connection(job, environs):
        connection._connections["default"] = own
        sizes.append(len(replies := job(environs)))
        return replies

    monkeypatch.setattr(gathering, "STALLED_SECONDS", None)
    monkeypatch.setattr(lanes, "_run", lambda job, arguments: on_own_connection(job, *arguments))
    monkeypatch.setattr(lanes.AGENTS, "_threads", None)  # the loop's own, which end with it

    async def ask_all():
        asks = (post(issued.secret, body={"action": "observe", "details": n}) for n in range(40))
        return await asyncio.gather(*(gathering.reply_to(ask, lanes.AGENTS) for ask in asks))

    assert [json.loads(reply.unsent)["details"] for reply in run(ask_all())] == list(range(40))
    assert sizes == [16, 16, 8]
