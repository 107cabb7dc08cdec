"""The pages as a person reads them, through Django's client."""

import html
import re

import pytest
from django.test import Client, TestCase
from django.utils.html import strip_tags

from guardrails.accounts.events import PasswordChanged
from guardrails.ledger.tables import fingerprints
from guardrails.ledger.writing import writing
from tests.support.browser import PASSWORD

MARKUP = "\"'></textarea><img id=injected src=/x>{{7*7}}"


class Visitor(Client):
    def request(self, **request):
        with TestCase.captureOnCommitCallbacks(execute=True):
            return super().request(**request)


@pytest.fixture
def browse(db):
    """`browse(supervisor).get("/agents")`, or `.post("/halt/begin", {"reason": "A drill"})`."""

    def signed_in_as(person):
        client = Visitor()
        client.force_login(person, "django.contrib.auth.backends.ModelBackend")
        return client

    return signed_in_as


def with_password(person):
    person.set_password(PASSWORD)
    with writing(person, during_halt=True) as record:
        person.save()
        record(PasswordChanged, person, fingerprints=fingerprints(person))
    return person


def text_of(response, status=200):
    """What a page says, without its markup and with single spaces."""
    assert response.status_code == status, strip_tags(response.text)
    return re.sub(r"\s+", " ", html.unescape(strip_tags(response.text)))


def filled_in(client, url):
    """What a browser would send for the form at `url`, if nothing were typed."""
    values = {field.name: field.value() for field in client.get(url).context["form"]}
    return {name: v for name, v in values.items() if v is not None and v is not False}
