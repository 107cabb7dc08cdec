import io
import json
import logging

import pytest
from django.db import connection

from guardrails.accounts import people
from guardrails.autonomy.halting import halt
from guardrails.ledger.labels import SHELL
from hydra_console.runtime import logs


@pytest.fixture
def listen(caplog):
    """`listen(logs.JSON)` is a stream of all that is logged from then on."""
    handler = logging.StreamHandler(io.StringIO())

    def formatted_by(formatter):
        handler.setFormatter(formatter())
        return handler.stream

    caplog.set_level(logging.INFO, "hydra_console")
    logging.root.addHandler(handler)
    yield formatted_by
    logging.root.removeHandler(handler)


def lines(stream):
    return [json.loads(line) for line in stream.getvalue().splitlines()]


def test_an_answer_and_its_line_have_the_same_id(client, listen):
    log = listen(logs.JSON)

    ids = [client.get("/healthz?q=private").headers["X-Request-ID"] for _ in range(2)]
    logging.getLogger("hydra_console").info("Between requests")

    first, second, outside = lines(log)
    assert [first["request_id"], second["request_id"]] == ids
    assert ids[0] != ids[1]
    assert (first["method"], first["path"], first["status"]) == ("GET", "/healthz", 200)
    assert "request_id" not in outside
    assert "private" not in log.getvalue()


@pytest.mark.parametrize(
    ("given", "is_kept"),
    [("0f8fad5b-d9cb-469f", True), ("short", False), ("x" * 65, False), ("two words!", False)],
)
def test_a_callers_id_is_kept_if_it_is_a_plain_one(client, given, is_kept):
    answered = client.get("/healthz", headers={"X-Request-ID": given}).headers["X-Request-ID"]

    assert (answered == given) == is_kept


def test_a_refusal_under_a_halt_is_not_logged_as_an_error(api, agent, listen):
    caller = api(agent)
    halt(reason="A drill", actor=SHELL)
    log = listen(logs.JSON)

    assert caller.post("actions", action="observe").status_code == 503

    assert [line["level"] for line in lines(log)] == ["INFO"]


def test_djangos_own_line_about_a_failed_answer_has_the_id(api, agent, listen):
    caller = api(agent)
    log = listen(logs.JSON)

    with connection.execute_wrapper(lambda *_: 1 / 0):
        response = caller.post("actions", action="observe")

    [line] = [line for line in lines(log) if line["logger"] == "django.request"]
    assert line["request_id"] == response.headers["X-Request-ID"]


@pytest.mark.parametrize("formatter", [logs.JSON, logs.Plain])
def test_an_invitation_is_in_no_line_even_when_its_page_fails(
    client, db, listen, formatter, monkeypatch
):
    secret = people.invite_first_admin()
    log = listen(formatter)

    def fail(given):
        raise RuntimeError(f"Could not serve /join/{given}")

    monkeypatch.setattr(people, "find_invitation", fail)
    client.raise_request_exception = False
    response = client.get(f"/join/{secret}")

    assert "RuntimeError: Could not serve /join/[hidden]" in log.getvalue()
    assert log.getvalue().count(response.headers["X-Request-ID"]) == 2
    assert secret not in log.getvalue()


def test_a_path_cannot_start_a_line_of_its_own(client, db, listen):
    log = listen(logs.Plain)

    client.get("/a%0AERROR")

    assert len(log.getvalue().splitlines()) == 1


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("next=%2Fjoin%2Fabc", "next=%2Fjoin%2F[hidden]"),
        ("Bearer hydra_a_ab-c_d failed", "Bearer hydra_a_[hidden] failed"),
        ("redis://:a@b@cache:6379/0", "redis://:[hidden]@cache:6379/0"),
        ("postgresql://hydra:abc@db/x", "postgresql://hydra:[hidden]@db/x"),
        ("/back?code=abc&state=def", "/back?code=[hidden]&state=[hidden]"),
        ("http://db:5432/a@b in hydra_console", "http://db:5432/a@b in hydra_console"),
    ],
)
def test_secrets_are_hidden_and_the_rest_is_kept(text, shown):
    assert logs.redact(text) == shown
