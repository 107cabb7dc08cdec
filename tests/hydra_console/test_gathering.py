"""Polls that come together share one reading, and never one that is older than they are."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core import signals
from django.db import close_old_connections, connection
from django.test import RequestFactory
from django.test.utils import CaptureQueriesContext

from guardrails.accounts.keys import issue_key, revoke_key
from guardrails.ledger.labels import SHELL
from hydra_console.server import gathering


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
