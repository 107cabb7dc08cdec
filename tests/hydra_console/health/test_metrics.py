import re
from pathlib import Path

import pytest
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from guardrails.autonomy.halting import halt
from guardrails.ledger.labels import SHELL
from guardrails.ledger.models import Event
from guardrails.promotions.alarms import acknowledge
from guardrails.promotions.models import Alarm
from guardrails.verification.services import verify
from hydra_console.health import heartbeats
from tests.support.calls import ok


@pytest.fixture
def scrape(api, viewer):
    def read():
        response = api(viewer).get("/metrics")
        assert response["Content-Type"].startswith("text/plain; version=0.0.4")
        return {
            " ".join([sample.name.removeprefix("hydra_"), *sample.labels.values()]): sample.value
            for family in text_string_to_metric_families(response.text)
            for sample in family.samples
        }

    return read


def about_now():
    return pytest.approx(timezone.now().timestamp(), abs=50)


def test_what_has_never_happened_is_zero_and_not_absent(scrape):
    metrics = scrape()

    assert metrics.pop("ledger_events_total") == Event.objects.count()
    assert len(metrics) == 18
    assert set(metrics.values()) == {0}


def test_a_halt_is_reported(scrape):
    halt(reason="A drill", actor=SHELL)

    assert scrape()["halted"] == 1


def test_waiting_requests_age_until_they_expire(scrape, api, agent, later):
    ok(api(agent).post("actions", action="promote"))
    later(hours=10)
    ok(api(agent).post("actions", action="experiment"))

    def waiting():
        metrics = scrape()
        return metrics["waiting_requests"], metrics["oldest_waiting_request_age_seconds"] // 3600

    assert waiting() == (2, 10)
    later(hours=15)
    assert waiting() == (1, 15)


def test_an_acknowledged_alarm_is_still_open(scrape, report, supervisor):
    def alarms():
        metrics = scrape()
        return metrics["open_alarms"], metrics["unacknowledged_alarms"]

    ok(report(0.1, 0.1, 0.1))
    assert alarms() == (1, 1)

    acknowledge(alarm=Alarm.objects.get(), actor=supervisor)
    assert alarms() == (1, 0)


def test_an_agenda_item_is_counted(scrape, api, monitor, agent, sweep):
    for _ in range(3):
        ok(api(monitor).post("integrity/checks", agent=agent.name, passed=False, kind="drill"))
    sweep()

    assert scrape()["open_agenda_items"] == 1


def test_a_channel_that_keeps_failing_is_counted(scrape, api, admin, channel, listener):
    listener.reply = (503, b"")
    for _ in range(3):
        ok(api(admin).post("channels/ops/test"))

    assert scrape()["failing_channels"] == 1


def test_the_last_verification_says_when_and_how_it_went(scrape, viewer):
    verify()
    whole = scrape()
    type(viewer).objects.update(role="admin")
    verify()
    faulty = scrape()

    assert whole["last_verification_timestamp_seconds"] == about_now()
    assert (whole["last_verification_whole"], whole["unacknowledged_ledger_faults"]) == (1, 0)
    assert (faulty["last_verification_whole"], faulty["unacknowledged_ledger_faults"]) == (0, 1)


@pytest.mark.parametrize(
    ("part", "metric"),
    [
        ("scheduler", "scheduler_heartbeat_timestamp_seconds"),
        ("default worker", "worker_heartbeat_timestamp_seconds default"),
        ("audits worker", "worker_heartbeat_timestamp_seconds audits"),
        ("checks", "checks_heartbeat_timestamp_seconds"),
    ],
)
def test_each_heartbeat_is_told_apart(scrape, later, part, metric):
    heartbeats.beat(part)
    later(hours=1)
    heartbeats.beat(part)

    beating = {name: at for name, at in scrape().items() if "heartbeat" in name and at}
    assert beating == {metric: about_now()}


def test_the_sample_alerts_use_only_metrics_that_exist(scrape):
    rules = (Path(__file__).parents[3] / "deploy" / "alerts.yml").read_text()

    used = set(re.findall(r"hydra_(\w+)", rules))

    assert "halted" in used
    assert used <= {name.split()[0] for name in scrape()}


def test_the_oldest_agents_and_models_have_series(
    scrape, api, agent, other_agent, report, monkeypatch
):
    monkeypatch.setattr("hydra_console.health.agent_metrics.MOST_WITH_SERIES", 1)
    ok(api(agent).post("actions", action="experiment"))
    ok(report(0.5))

    metrics = scrape()

    assert metrics["agent_last_heard_timestamp_seconds trainer"] == about_now()
    expected = {
        "agent_level trainer": 1,
        "agent_waiting_requests trainer": 1,
        "agent_events_total trainer action.pending": 1,
        "agent_events_total trainer action.denied": 0,
        "agents_without_series": 1,
        "model_baseline digits": 0.8,
        "model_fitness digits": 0.5,
        "model_degraded_readings digits": 1,
    }
    assert {name: metrics[name] for name in expected} == expected
    assert not [name for name in metrics if "other" in name]
