import time
from itertools import pairwise

import pytest
from django.utils.http import http_date
from standardwebhooks import Webhook, WebhookVerificationError

from guardrails.autonomy.halting import halt
from guardrails.ledger.labels import SHELL
from hydra_console.integrations import tasks
from hydra_console.integrations.models import Channel, Delivery
from hydra_console.integrations.notifications import channels, outbox, sending, webhooks
from hydra_console.output import links
from tests.support.calls import ok
from tests.support.ledger import edit

pytestmark = pytest.mark.usefixtures("channel", "stopped_clock")


@pytest.fixture
def stopped_clock(time_machine):
    """Only `later` moves it, so a slow machine splits no burst."""
    time_machine.move_to(time.time(), tick=False)


@pytest.fixture
def change(api, admin):
    return lambda **fields: ok(api(admin).post("channels/ops", **fields))


def told(listener):
    """The kinds of event in each message that arrived."""
    return [[e["kind"] for e in each.json()["data"]["events"]] for each in listener.received]


def status():
    return Channel.objects.get(name="ops").status


def test_a_request_is_announced_once_signed_and_with_its_link(channel, listener, ask, deliver, log):
    approval = ask()
    deliver()
    deliver()

    (request,) = listener.received
    message = Webhook(channel["secret"]).verify(request.body, request.headers)
    assert request.path == "/hooks/path-secret?key=query-secret"
    assert message["type"] == "approval.requested"
    assert message["data"]["url"] == f"{links.base_url()}/approvals/{approval}"
    assert message["data"]["text"].startswith("trainer asked for approval:")
    assert "promote" in message["data"]["text"]
    assert [(each["status"], each["attempts"]) for each in log()] == [("sent", 1)]
    assert status() == "working"


def test_a_replaced_secret_signs_nothing_more(channel, listener, api, admin):
    secret = ok(api(admin).post("channels/ops/secret"))["secret"]
    ok(api(admin).post("channels/ops/test"))

    (request,) = listener.received
    assert Webhook(secret).verify(request.body, request.headers)["type"] == "test"
    with pytest.raises(WebhookVerificationError):
        Webhook(channel["secret"]).verify(request.body, request.headers)


def test_a_channel_hears_only_of_its_kinds_and_agents(change, listener, ask, deliver, other_agent):
    change(events=["action.pending", "system.halted"], agents=["other"])
    ask()
    ask(other_agent)
    halt(reason="Concerns every agent", actor=SHELL)

    deliver()

    assert told(listener) == [["action.pending", "system.halted"]]
    assert listener.received[0].json()["data"]["events"][0]["agent"] == "other"


def test_a_change_of_kinds_loses_nothing_and_digs_up_nothing(change, listener, ask, deliver):
    ask()
    change(events=["action.pending"])
    deliver()
    assert told(listener) == [["approval.requested"]]


def test_a_new_channel_hears_nothing_of_the_past(api, admin, listen, ask, deliver):
    ask()
    late = listen()
    ok(api(admin).post("channels", name="late", kind="webhook", url=late.url))
    deliver()
    assert not late.received


def test_a_channel_that_is_off_hears_nothing_then_or_later(change, listener, ask, deliver):
    change(enabled=False)
    ask()
    deliver()
    change(enabled=True)
    deliver()
    assert not listener.received


def test_a_burst_is_one_message_led_by_its_most_urgent_event(listener, ask, deliver):
    for _ in range(5):
        ask()
        deliver(seconds=0.5)
    halt(reason="Too many", actor=SHELL)
    deliver()

    assert told(listener) == [["approval.requested"] * 5 + ["system.halted"]]
    message = listener.received[0].json()
    assert message["type"] == "burst"
    assert message["data"]["text"] == "6 events, among them: The shell halted the system: Too many."


def test_a_burst_that_never_pauses_is_sent_all_the_same(listener, ask, deliver):
    for _ in range(22):
        ask()
        deliver(seconds=1)
    assert len(listener.received) == 1


def test_a_full_message_leaves_the_rest_to_the_next(listener, ask, deliver, monkeypatch):
    monkeypatch.setattr(outbox, "MOST_EVENTS", 2)
    for _ in range(3):
        ask()
    deliver()
    deliver()
    assert [len(kinds) for kinds in told(listener)] == [2, 1]


def test_only_a_request_that_still_waits_is_announced_once_more(listener, ask, deliver, approve):
    waiting, decided = ask(), ask()
    deliver()
    ok(approve(decided))

    deliver(seconds=22 * 3600)
    deliver()
    assert len(listener.received) == 1
    for _ in range(4):
        deliver(seconds=1500)

    _, reminder = (each.json() for each in listener.received)
    assert reminder["type"] == "approval.expiring"
    assert reminder["data"]["url"].endswith(waiting)
    assert reminder["data"]["text"].startswith("Still waiting: trainer asked")


def test_one_bad_row_stops_no_other_reminder(listener, ask, deliver, events):
    _, waiting = ask(), ask()
    deliver()
    edit(events("approval.requested")[0].seq, subject="approval:unreadable")

    deliver(seconds=23 * 3600 + 60)
    deliver()

    assert listener.received[-1].json()["type"] == "approval.expiring"
    assert listener.received[-1].json()["data"]["url"].endswith(waiting)


def test_a_short_lived_request_is_recalled_in_its_last_quarter(listener, ask, deliver, api, admin):
    ok(api(admin).post("agents/trainer/policy", approval_expiry_seconds=400))
    ask()
    deliver(seconds=280)
    deliver()
    assert len(listener.received) == 1
    deliver(seconds=20)
    deliver()
    assert len(listener.received) == 2


def test_a_failed_message_is_retried_with_its_id_after_doubling_pauses(listener, ask, deliver):
    listener.reply = (500,)
    ask()
    deliver()
    for _ in range(32):
        deliver(seconds=1)

    times = [int(each.headers["webhook-timestamp"]) for each in listener.received]
    pauses = [after - before for before, after in pairwise(times)]
    assert pauses[:3] == pytest.approx([2, 4, 8], abs=1)
    assert len({each.headers["webhook-id"] for each in listener.received}) == 1


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_heeded(listener, ask, deliver, as_date):
    listener.reply = (429, b"", {"Retry-After": http_date(time.time() + 100) if as_date else "100"})
    ask()
    deliver()
    deliver(seconds=80)
    assert len(listener.received) == 1
    deliver(seconds=30)
    assert len(listener.received) == 2


def test_an_outage_loses_nothing_and_is_told_to_the_other_channels(
    listener, listen, ask, deliver, approve, api, admin, events
):
    other = listen()
    ok(api(admin).post("channels", name="other", kind="webhook", url=other.url))
    listener.reply = None
    ok(approve(ask()))
    deliver()
    assert (len(other.received), status()) == (1, "retrying")
    for _ in range(4):
        ask()
        deliver(seconds=20)
    assert status() == "failing"
    assert sum(kinds.count("channel.failing") for kinds in told(other)) == 1

    listener.reply, listener.received = (204,), []
    deliver(seconds=300)
    deliver()

    assert told(listener) == [["approval.requested"], ["approval.requested"] * 4]
    assert listener.received[0].json()["data"]["text"].startswith("Already approved: ")
    assert (status(), len(events("channel.recovered"))) == ("working", 1)


def test_a_crash_after_sending_repeats_the_same_message(
    listener, ask, deliver, monkeypatch, log, caplog
):
    ask()
    with monkeypatch.context() as patch:
        patch.setattr(sending, "_succeeded", lambda *_: 1 / 0)
        deliver()
    assert "ZeroDivisionError" in caplog.text
    ask()

    deliver()
    assert len(listener.received) == 1, "The dead worker's turn has not lapsed yet."
    deliver(seconds=60)
    deliver()

    first, repeat, _ = listener.received
    assert (first.headers["webhook-id"], first.body) == (repeat.headers["webhook-id"], repeat.body)
    assert [each["status"] for each in log()] == ["sent", "sent"]


def test_a_fault_of_the_consoles_own_is_loud_too(ask, deliver, monkeypatch, caplog):
    monkeypatch.setattr(sending, "compose", lambda _: 1 / 0)
    ask()
    for _ in range(4):
        deliver(seconds=20)
    assert status() == "failing"
    assert "ZeroDivisionError" in caplog.text


def test_a_task_that_runs_twice_at_once_sends_once(listener, ask, deliver, monkeypatch):
    def send_and_be_run_again(channel, message):
        monkeypatch.undo()
        tasks.send_next(channel.pk)
        return sending.SENDERS["webhook"](channel, message)

    monkeypatch.setitem(sending.SENDERS, "webhook", send_and_be_run_again)
    ask()
    deliver()
    assert len(listener.received) == 1


def test_a_message_that_is_itself_refused_does_not_block_the_next(listener, ask, deliver, log):
    listener.reply = (413,)
    ask()
    for _ in range(5):
        deliver(seconds=300)
    listener.reply = (200,)
    ask()
    deliver(seconds=300)

    assert [(each["status"], each["attempts"]) for each in log()] == [("failed", 5), ("sent", 1)]


def test_gone_switches_the_channel_off_until_it_has_a_new_url(
    listener, listen, ask, deliver, change, events
):
    listener.reply = (410,)
    ask()
    deliver()
    deliver(seconds=600)
    assert (len(listener.received), status()) == (1, "off")
    assert events("channel.failing")[0].data["switched_off"]

    moved = listen()
    assert change(url=moved.url, enabled=True)["failing_since"] is None
    deliver()
    assert told(moved) == [["approval.requested"]]


def test_a_test_that_arrives_ends_the_pause(listener, ask, deliver, api, admin):
    listener.reply = (503, b"", {"Retry-After": "3000"})
    ask()
    deliver()
    failed = ok(api(admin).post("channels/ops/test"))
    assert failed["status"] == "failed"
    assert failed["outcome"] == f"{listener.url} answered 503 Service Unavailable."

    listener.reply, listener.received = (200,), []
    assert ok(api(admin).post("channels/ops/test"))["status"] == "sent"
    deliver()
    assert told(listener) == [[], ["approval.requested"]]


def test_what_an_old_destination_says_is_no_news_about_the_new(
    listener, listen, ask, deliver, monkeypatch
):
    def send_and_move(channel, message):
        channels.change_channel(channel=Channel.objects.get(), url=listen().url, actor=SHELL)
        return webhooks.send(channel, message)

    listener.reply = (410,)
    monkeypatch.setitem(sending.SENDERS, "webhook", send_and_move)
    ask()
    deliver()
    assert (len(listener.received), status()) == (1, "untried")


def test_a_channel_removed_in_mid_send_stays_removed(ask, deliver, monkeypatch):
    def remove(channel, _):
        channels.remove_channel(channel=Channel.objects.get(), actor=SHELL)
        return "Sent."

    monkeypatch.setitem(sending.SENDERS, "webhook", remove)
    ask()
    deliver()
    assert (Channel.objects.count(), Delivery.objects.count()) == (0, 0)


def test_the_log_forgets_only_what_has_ended(listener, ask, deliver, later, api, admin, log):
    ok(api(admin).post("channels/ops/test"))
    ok(api(admin).post("agents/trainer/policy", approval_expiry_seconds=60 * 86400))
    ask()  # sent, but its reminder is to come
    deliver()
    listener.reply = (500,)
    halt(reason="Waits", actor=SHELL)
    deliver()

    later(days=31)
    tasks.forget_old_deliveries()

    assert [(each["status"], len(each["events"])) for each in log()] == [
        ("sent", 1),
        ("waiting", 1),
    ]


def test_only_a_channel_that_opts_in_gets_titles(change, listener, api, agent, deliver, log):
    for titles in (False, True):
        change(titles=titles)
        ok(api(agent).post("actions", action="experiment", details={"rate": "steep"}))
        deliver()

    assert [b"rate steep" in request.body for request in listener.received] == [False, True]
    assert "steep" not in str(log())
