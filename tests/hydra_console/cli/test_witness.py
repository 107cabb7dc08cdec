"""The witness against the real API, in this process. `journeys/` has it over a socket."""

import json
from functools import partial
from pathlib import Path

import httpx
import pytest
from django.test import Client

from guardrails.accounts import keys
from guardrails.ledger.labels import SHELL
from guardrails.ledger.models import Event, Head
from guardrails.ledger.queries import current_halt
from guardrails.ledger.signing import checkpoint
from guardrails.rules.verifying import sha256
from guardrails.verification.services import rotate_ledger_key
from hydra_console.cli.management.commands import witness as command
from hydra_console.witness import remote
from hydra_console.witness.notebook import Notebook
from tests.support.calls import ok, refusal
from tests.support.ledger import countersigned, cut_to, delete, edit, sign_again, write_notes


@pytest.fixture
def answers():
    """Put a response here, under the last word of a route, to have it sent instead."""
    return {}


@pytest.fixture
def witness(monitor, shell, monkeypatch, answers):
    def serve(request):
        if instead := answers.get(request.url.path.rpartition("/")[2]):
            return instead
        headers = {"Authorization": request.headers["Authorization"]}
        target = request.url.raw_path.decode()
        answer = Client().generic(
            request.method, target, request.content, "application/json", headers=headers
        )
        return httpx.Response(answer.status_code, content=answer.content)

    monkeypatch.setattr(remote, "transport_for", lambda _: httpx.MockTransport(serve))
    monkeypatch.setattr(remote, "PAGE", 3)
    monkeypatch.setenv("HYDRA_URL", "http://127.0.0.1")
    monkeypatch.setenv("HYDRA_TOKEN", keys.issue_key(owner=monitor, actor=SHELL).secret)
    write_notes(6)
    return partial(shell, "witness", "--state", "state")


def test_it_follows_across_a_rotation_and_the_console_says_how_far(witness, api, monitor, shell):
    client = api(monitor)
    assert witness("--once")[0] == 0
    rotate_ledger_key(actor=SHELL)
    last = write_notes(5)[-1]

    code, said = witness("--once")

    assert (code, said.startswith(f"Witnessed through event {last.seq}: {last.hash}")) == (0, True)
    assert ok(client.get("ledger"))["witnessed_through"] == last.seq == Head.objects.get().seq
    assert shell("ledger", "verify", "--checkpoint", "state/head.json")[0] == 0


def fork(more):
    cut_to(7)
    write_notes(more, note="another history")


@pytest.mark.parametrize(
    ("damage", "alarm"),
    [
        (lambda: cut_to(7), "3 missing, from event 8 on"),
        (lambda: fork(3), "Event 10 is not the event that the ledger once had there"),
        (lambda: fork(9), "Event 10 is not the event that the ledger once had there"),
    ],
)
def test_lost_history_is_an_alarm_and_halts_the_console(
    witness, sweep, api, monitor, damage, alarm
):
    witness("--once")
    damage()
    monitor.witness.delete()  # whoever rewrote the ledger has tidied up

    code, said = witness("--once")
    sweep()

    assert (code, alarm in said) == (1, True), said
    assert json.loads(Path("state/alarm.json").read_text())["seen"]
    assert "failed verification" in current_halt().reason
    assert ok(api(monitor).get("ledger"))["witnessed_through"] == 0


@pytest.mark.parametrize(
    ("damage", "alarm"),
    [
        (lambda: edit(12, signature=""), "Event 12 has been altered"),
        (lambda: sign_again(12, data={}), "Event 13 does not continue"),
        (lambda: sign_again(14, data={}), "Event 14 is not the event"),
        (lambda: delete(13, 14), "Events 13 to 14 are missing"),
    ],
)
def test_a_bad_new_event_is_never_countersigned(witness, monitor, damage, alarm):
    witness("--once")
    write_notes(3)
    damage()

    assert alarm in witness("--once")[1]
    assert monitor.witness.seq == 10


def test_an_alarm_stands_until_a_person_starts_over(witness):
    witness("--once")
    assert "no alarm" in witness("--start-over")[1]
    event = write_notes(2)[0]
    edit(event.seq, signature="")
    assert witness("--once")[0] == 1
    edit(event.seq, signature=event.signature)
    assert witness("--once")[0] == 1

    assert witness("--start-over")[0] == witness("--once")[0] == 0
    assert len(list(Path("state").glob("alarm-*.json"))) == 1


def test_a_pinned_key_refuses_another_ledger(witness):
    Path("other.pem").write_text(rotate_ledger_key(actor=SHELL).data["public_key"])

    code, said = witness("--once", "--key", "other.pem")

    assert (code, "Event 1 names the key" in said) == (1, True)


@pytest.mark.parametrize("route", ["checkpoint", "events", "witnesses"])
def test_an_outage_is_neither_an_alarm_nor_a_success(witness, answers, route):
    answers[route] = httpx.Response(502 if route == "witnesses" else 200, html="<h1>Oops</h1>")
    assert witness("--once")[0] == 2

    answers.clear()
    assert witness("--once")[0] == 0


def test_left_running_it_outlasts_an_outage_but_not_a_revoked_key(
    witness, answers, monitor, monkeypatch
):
    def revoke():
        keys.revoke_key(key=monitor.keys.first(), actor=SHELL)

    answers["checkpoint"] = httpx.Response(503)
    between = [revoke, int, int, answers.clear]
    monkeypatch.setattr(command.time, "sleep", lambda _: between.pop()())

    code, said = witness()

    assert (code, said.count("Witnessed through"), said.count("Not witnessed")) == (2, 2, 1)
    assert "answered 401" in said


def test_it_refuses_a_bad_set_up_with_the_cause(witness, monkeypatch):
    witness("--once")
    assert "--every takes" in witness("--every", "nan")[1]
    with Notebook(Path("state")):
        assert "Another witness" in witness("--once")[1]
    Path("state/head.json").write_text("{")
    assert "head.json is damaged" in witness("--once")[1]
    Path("state/witness.pem").unlink()
    assert "witness.pem cannot be read" in witness("--once")[1]
    assert "cannot be used" in witness("--once", "--state", "state/head.json")[1]
    for name in ("HYDRA_TOKEN", "HYDRA_URL"):
        monkeypatch.delenv(name)
        assert f"Set {name}" in witness("--once")[1]


def test_a_monitor_cannot_halt_the_console_with_a_checkpoint_of_its_own(api, monitor, sweep):
    client, real = api(monitor), vars(checkpoint())
    forged = real | {"body": real["body"].replace('"seq":', '"seq":9')}
    forged["hash"] = sha256(forged["body"])
    unsigned = countersigned(real) | {"public_key": countersigned(real)["public_key"]}

    for body in (countersigned(forged), countersigned({}), unsigned):
        assert refusal(client.post("ledger/witnesses", body))[0] == 400
    sweep()

    assert current_halt() is None
    assert not Event.objects.filter(kind="ledger.witness_added").exists()
