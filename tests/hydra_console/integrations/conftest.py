import json

import pytest
from django.test import TestCase

from guardrails.ledger.models import Event
from hydra_console.integrations.tasks import notify
from hydra_console.narration import sentence
from tests.support.calls import ok


@pytest.fixture
def ask(api, agent):
    """An agent asks for something above its level. Returns the request's id."""
    return lambda by=agent: ok(api(by).post("actions", action="promote"))["approval"]


@pytest.fixture
def deliver(later):
    """Gather what has happened, let the lull (or these `seconds`) pass, and send."""

    def run(seconds=3):
        for pause in (seconds, 0):
            with TestCase.captureOnCommitCallbacks(execute=True):
                notify()
            later(seconds=pause)

    return run


@pytest.fixture
def log(api, viewer):
    """A channel's deliveries, oldest first."""
    return lambda name="ops": ok(api(viewer).get(f"channels/{name}/deliveries"))["results"][::-1]


@pytest.fixture(autouse=True)
def every_event_has_its_sentence(request):
    has_database = "db" in request.fixturenames
    if has_database:
        request.getfixturevalue("db")  # so that it is torn down after this
    yield
    for event in Event.objects.all() if has_database else []:
        assert sentence(json.loads(event.body))
