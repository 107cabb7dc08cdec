import re
from uuid import uuid4

import pytest
from django.db import transaction
from django.urls import URLResolver, get_resolver

from guardrails.autonomy.halting import halt
from guardrails.ledger.labels import SHELL
from guardrails.ledger.models import Event
from hydra_console.api.endpoints import Route
from tests.hydra_console.api import roles
from tests.hydra_console.api.roles.teams import DECIDING, OWNERS_ONLY
from tests.support.calls import refusal
from tests.support.teams import own_every_agent

CALLS = roles.all_calls()
WRITES = [call for call in CALLS if call.route.startswith("POST")]


@pytest.fixture
def prepared(request, api):
    """Set a call's scene, and return a function that makes it as one of the cast, or a stranger."""
    world = roles.World(request)
    callers = {name: api(getattr(world, name)) for name in sorted(roles.EVERYONE)}
    callers["of another team"] = api(world.outsider)
    callers["stranger"] = api("hydra_p_unknown")

    def prepare(call):
        method, path, body = call.made_in(world)
        return lambda name: (
            callers[name].post(path, body, headers=call.headers)
            if method == "POST"
            else callers[name].get(path)
        )

    return prepare


def routes(patterns, prefix="/"):
    for each in patterns:
        pattern = prefix + str(each.pattern)
        if isinstance(each, URLResolver):
            yield from routes(each.url_patterns, pattern)
        elif issubclass(view := getattr(each.callback, "cls", object), Route):
            methods = set(view().allowed_methods) - {"OPTIONS", "HEAD"}
            yield from (f"{method} {pattern.removeprefix('/api/v1/')}" for method in methods)


def test_every_route_is_in_the_table():
    assert set(routes(get_resolver().url_patterns)) == {call.route for call in CALLS}


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call.route)
def test_a_route_serves_its_roles_and_no_others(call, prepared, supervisor):
    send = prepared(call)
    recorded = Event.objects.count()

    assert refusal(send("stranger"))[0] == 401
    for name in sorted(roles.EVERYONE - call.who):
        assert refusal(send(name))[0] == 403, name
    assert Event.objects.count() == recorded
    for name in sorted(call.who):
        with transaction.atomic():
            response = send(name)
            assert response.status_code < 300, (name, response.content)
            transaction.set_rollback(True)

    if "supervisor" in call.who:
        own_every_agent(supervisor)
        for name, refused in (
            ("of another team", OWNERS_ONLY),
            ("admin", DECIDING),
            ("supervisor", ()),
        ):
            with transaction.atomic():
                status = send(name).status_code
                assert status == 403 if call.route in refused else status < 300, (name, status)
                transaction.set_rollback(True)


def test_a_halt_is_answered_before_a_fault_in_the_request(api, admin):
    caller = api(admin)
    halt(reason="A drill", actor=SHELL)

    def status(call):
        path = re.sub("<uuid:.*?>", str(uuid4()), call.route.removeprefix("POST "))
        return caller.post(re.sub("<.*?>", "1", path), misspelt=True).status_code

    expected = {call.route: 400 if call.under_halt else 503 for call in WRITES}
    assert {call.route: status(call) for call in WRITES} == expected
    assert refusal(caller.post(f"runs/{uuid4()}/cancel", reason="x")) == (503, "system_halted")


@pytest.mark.parametrize("call", WRITES, ids=lambda call: call.route)
def test_a_halt_stops_every_write_but_those_that_make_things_safer(call, prepared):
    send = prepared(call)
    halt(reason="A drill", actor=SHELL)

    for name in sorted(call.who):
        with transaction.atomic():
            response = send(name)
            if call.under_halt and name not in roles.AGENTS:
                assert response.status_code < 300, (name, response.content)
            else:
                assert refusal(response) == (503, "system_halted"), name
                assert response.json()["detail"] == "CT-11: System is halted: A drill"
            transaction.set_rollback(True)
