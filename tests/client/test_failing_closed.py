"""Whatever goes wrong between the client and the console, the guarded code does not run."""

import asyncio
import json
import os
import socket
import subprocess
import sys
import time

import pytest

from hydra_client import Client, DeniedError, HaltedError, HydraError, UnavailableError, UsageError
from tests.support.servers import wait_for

YES = {"id": "a1", "allowed": True, "status": "allowed", "reason": "Fine.", "approval": None}
PENDING = {**YES, "allowed": False, "status": "pending", "approval": "r1"}


def approval(status):
    fields = dict.fromkeys(["kind", "summary", "url", "expires_at"], "")
    return 200, {"id": "r1", "status": status, **fields}


def hang(handler):
    handler.server.closing.wait(30)


def hang_up(handler):
    handler.connection.shutdown(socket.SHUT_RDWR)


def trickle(handler):
    handler.wfile.write(b"HTTP/1.1 201 Created\r\nX-Slow: ")
    while not handler.server.closing.wait(0.02):
        handler.wfile.write(b"z")


FAILURES = {
    "hangs": hang,
    "hangs up": hang_up,
    "trickles for ever": trickle,
    "is not HTTP": lambda handler: handler.wfile.write(b"allowed\r\n\r\n"),
    "500": (500, b"Internal Server Error"),
    "500 that says yes": (500, YES),
    "404 that says yes": (404, YES),
    "403 that says yes": (403, {**YES, "code": "denied"}),
    "HTML": (200, b"<html>Sign in to continue</html>"),
    "nothing": (200, b""),
    "true": (200, True),
    "an empty object": (201, {}),
    "a yes cut short": (201, YES, {"Content-Length": 9999}),
    "a yes in quotes": (201, {**YES, "allowed": "false"}),
    "allowed, yet false": (201, {**YES, "allowed": False}),
    "true, yet denied": (201, {**YES, "status": "denied"}),
    "pending on nothing": (202, {**PENDING, "approval": None}),
}


def client_of(server, **options):
    return Client(server.url, "key", **{"timeout": 0.2, "retries": 0, **options})


def act(client, **options):
    with client.guard("deploy", **options):
        return "ran"


def act_async(client):
    async def action():
        async with client.guard("deploy"):
            return "ran"

    return asyncio.run(action())


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(time, "sleep", taken.append)
    return taken


@pytest.mark.parametrize("way", [act, act_async])
def test_a_plain_yes_runs_the_action(scripted, way):
    assert way(client_of(scripted((201, YES)), timeout=10)) == "ran"


@pytest.mark.parametrize("way", [act, act_async])
@pytest.mark.parametrize("failure", FAILURES.values(), ids=FAILURES)
def test_nothing_else_does(scripted, failure, way):
    with pytest.raises(HydraError):
        way(client_of(scripted(failure)))


@pytest.mark.parametrize("failure", ["hangs", "500", "HTML", "allowed, yet false"])
def test_an_approval_is_not_enough_if_the_claim_fails(scripted, failure):
    server = scripted((202, PENDING), approval("approved"), FAILURES[failure])
    client = client_of(server, timeout=10)
    if failure == "hangs":
        client.claim = client_of(server, timeout=1).claim

    with pytest.raises(HydraError):
        act(client)

    assert wait_for(lambda: server.requests[2:])[-1].path == "/api/v1/actions/a1/claim"


@pytest.mark.parametrize("status", ["rejected", "expired", "stale", "withdrawn", "unheard-of"])
def test_only_an_approved_request_is_claimed(scripted, status):
    server = scripted((202, PENDING), approval(status), (200, YES))

    with pytest.raises(DeniedError, match=status):
        act(client_of(server, timeout=10))


def test_a_console_that_is_down_allows_nothing():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        client = Client(f"http://127.0.0.1:{reserved.getsockname()[1]}", "key", retries=0)

        with pytest.raises(UnavailableError, match="No answer from"):
            act(client)


@pytest.mark.parametrize("failure", ["hangs up", "500", "HTML"])
def test_the_gate_command_runs_nothing_either(scripted, tmp_path, failure):
    result = subprocess.run(
        [sys.executable, "-m", "hydra_client", "gate", "deploy", "--", "touch", tmp_path / "ran"],
        env={**os.environ, "HYDRA_URL": scripted(FAILURES[failure]).url, "HYDRA_TOKEN": "key"},
    )

    assert result.returncode == 69
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_the_key_never_follows_a_redirect(scripted, status):
    elsewhere = scripted((201, YES))
    server = scripted((status, YES, {"Location": elsewhere.url}))

    with pytest.raises(UnavailableError, match="redirects to"):
        act(client_of(server, timeout=10))

    assert elsewhere.requests == []


def test_the_key_never_follows_a_link_to_the_next_page(scripted):
    elsewhere = scripted((500, b""))
    server = scripted(
        (200, {"results": [{"seq": 1}], "next": elsewhere.url}),
        (200, {"results": [{"seq": 2}], "next": None}),
    )

    assert list(client_of(server, timeout=10).events()) == [{"seq": 1}, {"seq": 2}]
    assert server.requests[1].path == "/api/v1/events?after=1"
    assert elsewhere.requests == []


def test_a_retry_repeats_its_idempotency_key_and_a_new_call_does_not(scripted, pauses):
    server = scripted(hang_up, (429, {"code": "throttled"}, {"Retry-After": 7}), (201, YES))
    client = client_of(server, timeout=10, retries=2)

    assert act(client) == act(client) == "ran"

    first, second, third, fourth = (each.headers["Idempotency-Key"] for each in server.requests)
    assert first == second == third != fourth
    assert pauses[1] == 7


def test_a_halt_is_not_retried(scripted):
    server = scripted((503, {"code": "system_halted", "detail": "CT-11: System is halted: drill"}))

    with pytest.raises(HaltedError, match="drill"):
        act(client_of(server, timeout=10, retries=2))

    assert len(server.requests) == 1


def test_waiting_backs_off_and_outlasts_a_restart(scripted, pauses):
    waiting = [approval("pending"), hang_up, (502, b"Bad Gateway"), approval("pending")]
    server = scripted((202, PENDING), *waiting, approval("approved"), (200, YES))

    assert act(client_of(server, timeout=10)) == "ran"
    assert len(pauses) == 4
    assert pauses == sorted(set(pauses))


def test_waiting_on_a_console_that_stays_down_ends(scripted):
    server = scripted((202, PENDING), hang_up)

    with pytest.raises(UnavailableError):
        act(client_of(server, timeout=10), timeout=0.1)


def test_a_guard_cancelled_while_it_asks_still_withdraws(scripted):
    async def cancel_while_asking():
        loop = asyncio.get_running_loop()

        def cancel_then_answer(handler):
            loop.call_soon_threadsafe(task.cancel)
            asyncio.run_coroutine_threadsafe(asyncio.sleep(0.01), loop).result()
            handler.answer(202, PENDING)

        server.script.insert(0, cancel_then_answer)
        task = asyncio.create_task(client_of(server, timeout=10).guard("deploy").__aenter__())
        await asyncio.wait([task])
        return task.cancelled()

    server = scripted(approval("pending"))

    assert asyncio.run(cancel_while_asking())
    assert server.requests[-1].path == "/api/v1/approvals/r1/withdraw"


def test_only_a_methods_own_object_is_kept_from_the_approver(scripted):
    server = scripted((201, YES))

    client_of(server, timeout=10).guarded("relabel")(lambda image, cls: None)(7, "cat")

    assert json.loads(server.requests[0].body)["details"] == {"image": 7, "cls": "cat"}


def test_a_name_cannot_change_the_route(scripted):
    server = scripted((404, {"code": "not_found"}))

    with pytest.raises(HydraError):
        Client(f"{server.url}/hydra/api/v1/", "key").model("../halt?x=1")

    assert server.requests[0].path == "/hydra/api/v1/models/..%2Fhalt%3Fx%3D1"


@pytest.mark.parametrize("details", [{"amount": float("nan")}, {"file": object()}])
def test_details_that_cannot_be_shown_to_a_person_are_not_sent(scripted, details):
    server = scripted((201, YES))

    with pytest.raises(UsageError, match="cannot be sent as JSON"):
        act(client_of(server), details=details)

    assert server.requests == []


@pytest.mark.parametrize(
    "url",
    [
        "",
        "console.test",
        "ftp://console.test",
        "http://",
        "http://a..test",
        "http://a:b",
        "http://a:b@c.test",
    ],
)
def test_a_wrong_address_is_refused_before_any_request(url):
    with pytest.raises(UsageError, match="HYDRA_URL"):
        Client(url, "key")


@pytest.mark.parametrize("token", ["", "secret\r\nX-Other: 1"])
def test_a_wrong_key_is_refused_without_being_shown(token):
    with pytest.raises(UsageError, match=r"^Set HYDRA_TOKEN to the agent's key\.$"):
        Client("http://console.test", token)


def test_a_generator_cannot_be_decorated():
    async def stream():
        yield

    with pytest.raises(UsageError, match="generator"):
        Client("http://console.test", "key").guarded("deploy")(stream)
