"""A form never undoes a change that it did not show, and asks about a likely slip."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from conclave.models import Alert
from guardrails.playbooks.constitution import current_constitution
from guardrails.playbooks.models import Project
from hydra_console.integrations.models import Channel
from tests.support.calls import ok
from tests.support.pages import filled_in, text_of

AMEND = "/settings/constitution/amend"


@pytest.fixture
def client(browse, admin):
    return browse(admin)


def test_the_second_amendment_is_refused_with_the_first_shown_and_nothing_typed_is_lost(client):
    drawn = {**filled_in(client, AMEND), "reason": "Clearer."}
    client.post(AMEND, {**drawn, "text": f"{drawn['text']}\r\nNever lie."})

    refused = client.post(AMEND, {**drawn, "text": f"{drawn['text']}\r\nNever hide."})

    assert "+Never lie." in text_of(refused, 400)
    assert "Never lie." in current_constitution().text
    client.post(AMEND, {field.name: field.value() for field in refused.context["form"]})
    assert current_constitution().text.strip().endswith("Never hide.")


def test_two_edits_of_a_channel_are_merged(client, listener, agent):
    new = {"name": "a", "address": listener.url, "events": "system.halted"}
    client.post("/settings/new-channel/webhook", new)
    url = "/settings/channels/a/change"
    drawn = filled_in(client, url)

    client.post(url, {**drawn, "agents": [agent.pk], "other_events": ["action.denied"]})
    client.post(url, {**drawn, "events": ["alarm.raised"]})

    channel = Channel.objects.get()
    assert (channel.events, [*channel.agents.all()]) == (["alarm.raised", "action.denied"], [agent])


def test_two_edits_of_a_project_are_merged(client, loop):
    loop.register(engineer={"kind": "command", "command": "true"})
    url = "/projects/calculator/set-up"
    drawn = filled_in(client, url)

    client.post(url, {**drawn, "command-network": "on"})
    client.post(url, {**drawn, "command-command": "false"})

    engineer = Project.objects.get().engineer
    assert (engineer["network"], "false" in engineer["command"]) == (True, True)


def test_one_setting_changed_by_two_people_is_refused(client, agent, api, admin):
    url = "/agents/trainer/policy"
    drawn = filled_in(client, url)
    ok(api(admin).post("agents/trainer/policy", required_approvals=3))

    refused = client.post(url, {**drawn, "required_approvals": 2})

    assert "Someone else changed this" in text_of(refused, 400)
    assert "- was " in refused.text
    assert "+ now " in refused.text


def test_a_threshold_of_ten_is_saved_only_once_it_is_meant(client, model):
    url = "/models/digits/policy"
    typed = {**filled_in(client, url), "degradation_threshold": 10}

    asked = client.post(url, typed)
    model.refresh_from_db()
    assert "For 10%, type 0.1" in text_of(asked, 400)
    assert model.degradation_threshold == 0.15

    client.post(url, {**typed, "meant": asked.context["doubt"]})
    model.refresh_from_db()
    assert model.degradation_threshold == 10


def test_an_alert_from_the_year_26_is_asked_about(client, agent):
    typed = {"agent": "trainer", "kind": "drift", "raised_at": "0026-03-01T10:00"}

    assert "in the year 26" in text_of(client.post("/agenda/alerts/raise", typed), 400)
    assert not Alert.objects.exists()


def test_an_upload_recovers_once_it_has_said_that_the_champion_changed(client, model, promote):
    def upload(champion):
        scores = SimpleUploadedFile("scores.csv", b"candidate,champion\n" + b"0.5,0.9\n" * 5)
        return client.post(url, {"candidate": "v3", "champion": champion, "file": scores})

    url = client.get("/models/digits").context["upload"].url
    promote("v2")

    refused = upload("v1")

    assert "The champion of digits is v2" in text_of(refused, 409)
    assert upload(refused.context["form"]["champion"].value()).status_code == 302
