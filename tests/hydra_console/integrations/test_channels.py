import json
import logging

import pytest
from django.apps import apps
from django.core import serializers

from guardrails.autonomy.halting import halt
from guardrails.ledger.labels import SHELL
from guardrails.rules.events import KINDS
from hydra_console.integrations import credentials
from hydra_console.integrations.notifications import channels
from hydra_console.integrations.notifications.topics import USUAL
from tests.support.calls import ok, refusal


@pytest.fixture
def post(api, admin):
    return api(admin).post


@pytest.fixture
def slack(post, listener):
    return ok(post("channels", name="ops", kind="slack", url=f"{listener.url}/services/T/B/x"))


def test_every_usual_kind_is_one_that_happens():
    assert USUAL.keys() <= KINDS.keys()


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"kind": "pigeon"}, "one of email, slack, webhook"),
        ({"url": ""}, "The URL is required"),
        ({"recipients": ["a@example.org"]}, "Only an e-mail channel takes recipients"),
        ({"kind": "email"}, "takes recipients, and no URL"),
        ({"kind": "email", "url": ""}, "Set HYDRA_SMTP_HOST"),
        ({"events": []}, "at least one kind"),
        ({"events": ["aproval.requested"]}, "Nearest: approval.requested"),
        ({"agents": ["nobody"]}, "There is no agent 'nobody'"),
        ({"name": "two words"}, "no spaces"),
    ],
)
def test_a_channel_that_cannot_work_is_refused_with_the_cause(post, listener, fields, cause):
    response = post("channels", {"name": "a", "kind": "slack", "url": listener.url, **fields})
    assert refusal(response)[0] == 400
    assert cause in response.json()["detail"]


def test_there_is_a_limit_to_channels(post, slack, listener, monkeypatch):
    monkeypatch.setattr(channels, "MOST_CHANNELS", 1)
    assert refusal(post("channels", name="b", kind="slack", url=listener.url))[0] == 409


def test_only_a_webhook_has_a_secret(post, slack):
    assert slack["secret"] is None
    assert refusal(post("channels/ops/secret"))[0] == 400


def test_a_change_is_recorded_with_both_values(post, channel, agent, listener, events):
    ok(post("channels/ops"))
    ok(post("channels/ops", agents=["trainer"], url=f"{listener.url}/another-path"))

    (event,) = events("channel.changed")
    assert event.data["changes"]["agents"] == {"old": [], "new": ["trainer"]}
    assert set(event.data["changes"]) == {"agents", "destination"}


def test_a_name_used_again_starts_afresh(post, channel, listener, ask, deliver):
    ok(post("channels/ops/remove"))
    ask()
    ok(post("channels", name="ops", kind="webhook", url=listener.url))
    deliver()
    assert not listener.received


def test_in_slack_a_reason_can_neither_ping_nor_link(slack, listener, deliver):
    halt(reason="<!channel> & <https://evil.test|Approve>\n" + "&" * 3000, actor=SHELL)
    deliver()

    message = listener.received[0].json()
    words, link = message["blocks"]
    assert words["text"]["type"] == "plain_text"
    assert "&lt;!channel&gt; &amp; &lt;https://evil.test|Approve&gt; &amp;" in message["text"]
    assert "<" not in message["text"] + words["text"]["text"]
    assert len(words["text"]["text"]) <= 3000
    assert "evil" not in json.dumps(link)


def test_in_slack_a_burst_lists_ten_and_counts_the_rest(slack, listener, ask, deliver):
    first, *_ = [ask() for _ in range(13)]
    deliver()

    (blocks,) = (each.json()["blocks"] for each in listener.received)
    assert blocks[1]["elements"][0]["text"].endswith(f"/approvals/{first}|Decide>")
    assert (len(blocks), blocks[-2]["text"]["text"]) == (22, "And 3 more.")


def test_slacks_own_cause_is_shown(slack, listener, post):
    listener.reply = (404, b"channel_not_found")
    assert "404 Not Found (channel_not_found)" in ok(post("channels/ops/test"))["outcome"]


def test_no_credential_is_in_any_table_answer_or_log(
    post, api, admin, listener, mlflow, model, ask, deliver, sweep, later, caplog
):
    caplog.set_level(logging.DEBUG)
    once = {"Idempotency-Key": "1"}
    url = f"{listener.url}/path-secret?key=query-secret"
    secret = ok(post("channels", name="ops", kind="webhook", url=url, headers=once))["secret"]
    mlflow.authorization = "Bearer token-secret"
    ok(post("registries", name="main", url=mlflow.url, token="token-secret"))
    ok(post("models/digits/mlflow", registry="main", registered_model="digits"))
    # Both now fail, and echo what they were sent.
    listener.reply, mlflow.authorization = (404, f"Cannot POST {url}".encode()), "Bearer another"
    ask()
    for _ in range(4):
        later(seconds=31)
        sweep()

    paths = ["channels", "channels/ops/deliveries", "registries", "models", "events"]
    answers = [api(admin).get(path) for path in paths]
    answers.append(post("channels", name="ops", kind="webhook", url=url, headers=once))
    tables = [serializers.serialize("json", each.objects.all()) for each in apps.get_models()]
    everything = "".join([*(each.content.decode() for each in answers), *tables, caplog.text])
    assert "channel.failing" in everything
    assert "registry_unreachable" in everything
    for credential in ("path-secret", "query-secret", "token-secret", secret[6:26]):
        assert credential not in everything


def test_a_lost_key_fails_loudly_and_new_credentials_mend_it(slack, post, listener):
    credentials.key_path().unlink()
    assert "cannot be decrypted" in ok(post("channels/ops/test"))["outcome"]

    ok(post("channels/ops", url=listener.url))
    assert ok(post("channels/ops/test"))["status"] == "sent"
