import json
import pkgutil
import re
from importlib import import_module

import pytest
from django.db import transaction
from django.forms import CharField
from django.test import Client
from django.urls import URLResolver

from guardrails.autonomy.halting import halt
from guardrails.ledger.labels import SHELL
from guardrails.ledger.models import Event
from hydra_console.narration import sentence
from hydra_console.web.urls import urlpatterns
from tests.hydra_console.api.roles import World
from tests.hydra_console.web import roles
from tests.hydra_console.web.roles.teams import OWNERS_ONLY, REFUSED_WHEN_SENT
from tests.support.pages import MARKUP, text_of, with_password
from tests.support.teams import own_every_agent

ROWS = [
    row
    for module in pkgutil.iter_modules(roles.__path__)
    for row in import_module(f"{roles.__name__}.{module.name}").TABLE
]
PAGES = [row for row in ROWS if isinstance(row, roles.Page)]
FORMS = [row for row in ROWS if isinstance(row, roles.Form)]
DEAD_BUTTON = re.compile(r"<button[^>]* disabled")


@pytest.fixture
def world(request):
    return World(request)


@pytest.fixture
def cast(world, browse):
    people = {name: with_password(getattr(world, name)) for name in sorted(roles.PEOPLE)}
    return {name: browse(person) for name, person in people.items()}


def address(row, world):
    given = row.given(world) if callable(row.given) else row.given
    return "/" + re.sub("<.*?>", str(given), row.route)


def sender(form, world):
    url = address(form, world)
    body = form.body(world) if callable(form.body) else form.body

    def send(client, **changed):
        for value in body.values():
            if hasattr(value, "seek"):
                value.seek(0)
        return client.post(url, body | changed)

    return url, send


def routes(patterns, prefix=""):
    for each in patterns:
        pattern = prefix + str(each.pattern)
        yield from (
            routes(each.url_patterns, pattern) if isinstance(each, URLResolver) else [pattern]
        )


def test_every_page_and_form_is_in_the_table():
    assert set(routes(urlpatterns)) == {row.route for row in ROWS}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: f"/{page.route}")
def test_a_page_is_read_by_its_roles_and_changes_nothing(page, world, cast):
    url = address(page, world)
    recorded = Event.objects.count()

    assert Client().get(url).url.startswith("/sign-in?next=")
    for name, client in cast.items():
        assert client.get(url).status_code == (200 if name in page.who else 403), name
    assert cast["admin"].post(url).status_code == 405
    assert Event.objects.count() == recorded

    own_every_agent(world.supervisor)
    is_refused = page.route in OWNERS_ONLY or "supervisor" not in page.who
    assert world.browse(world.outsider).get(url).status_code == (403 if is_refused else 200)


@pytest.mark.parametrize("form", FORMS, ids=lambda form: f"/{form.route}")
def test_a_form_serves_its_roles_and_tells_the_others_why_not(form, world, cast, outsider):
    url, send = sender(form, world)
    recorded = Event.objects.count()

    assert send(Client()).url.startswith("/sign-in?next=")
    for name in sorted(roles.PEOPLE - form.who):
        assert DEAD_BUTTON.search(cast[name].get(url).text), name
        assert send(cast[name]).status_code == 403, name
    assert Event.objects.count() == recorded
    for name in sorted(form.who):
        with transaction.atomic():
            assert not DEAD_BUTTON.search(cast[name].get(url).text), name
            response = send(cast[name])
            assert response.status_code in (200, 302), (name, response.context["form"].errors)
            for event in Event.objects.all():
                assert sentence(json.loads(event.body))
            transaction.set_rollback(True)

    if form.who == roles.SUPERVISORS:
        own_every_agent(world.supervisor)
        other, is_refused = world.browse(outsider), form.route in OWNERS_ONLY
        assert bool(DEAD_BUTTON.search(other.get(url).text)) == is_refused
        is_refused |= form.route in REFUSED_WHEN_SENT
        assert send(other).status_code in ((403,) if is_refused else (200, 302))


@pytest.mark.parametrize("form", FORMS, ids=lambda form: f"/{form.route}")
def test_a_halt_stops_every_form_but_those_that_make_things_safer(form, world, cast):
    url, send = sender(form, world)
    halt(reason="A drill", actor=SHELL)
    client = cast[min(form.who)]

    assert bool(DEAD_BUTTON.search(client.get(url).text)) != form.under_halt
    if form.under_halt:
        assert send(client).status_code in (200, 302)
    else:
        assert 'role="alert">The system is halted: A drill' in (refused := send(client)).text
        assert "CT-11" not in text_of(refused, 503)


@pytest.mark.parametrize("form", FORMS, ids=lambda form: f"/{form.route}")
def test_markup_typed_into_any_field_stays_text(form, world, cast):
    url, send = sender(form, world)
    client = cast[min(form.who)]
    fields = client.get(url).context["form"].fields
    assert not fields.keys() & {"id", "url", "title", "button", "tone"}, "They hide the form's own."

    for name in (name for name, field in fields.items() if isinstance(field, CharField)):
        with transaction.atomic():
            response = send(client, **{name: MARKUP})
            shown = client.get(response.url) if response.status_code == 302 else response
            assert shown.status_code < 500, name
            assert "<img id" not in shown.text, name
            transaction.set_rollback(True)
