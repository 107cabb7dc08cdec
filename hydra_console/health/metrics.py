"""Prometheus metrics. Each is read from the database, so every web server gives the same."""

from collections.abc import Iterator

from django.db.models import Count, Min
from django.utils import timezone
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from conclave.models import Placement
from guardrails.approvals.models import Approval
from guardrails.ledger.halt_requests import requested_halts
from guardrails.ledger.lock import SUSPECT_HOLD, stuck_holder
from guardrails.ledger.models import Head
from guardrails.ledger.queries import unacknowledged_faults
from guardrails.promotions.models import Alarm
from guardrails.verification.queries import last_verification
from hydra_console.celery import QUEUE_NAMES
from hydra_console.health import heartbeats
from hydra_console.health.agent_metrics import agent_series, model_series, timestamp
from hydra_console.health.models import Usage
from hydra_console.integrations.models import Channel

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"


class Console(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from _ledger()
        yield from _waiting_for_people()
        yield from _heartbeats()
        yield from agent_series()
        yield from model_series()
        yield _gauge(
            "agents_over_quota",
            "Agents that may write no more today.",
            Usage.objects.over_quota().count(),
        )


def exposition() -> bytes:
    return generate_latest(Console())


def _ledger() -> Iterator[Metric]:
    head, verification = Head.objects.get(), last_verification()
    is_halted = head.halt_id is not None or bool(requested_halts())
    yield _gauge("halted", "1 while the system is halted.", is_halted)
    yield _gauge(
        "write_lock_stuck",
        f"1 if one holder kept the write lock for {SUSPECT_HOLD} seconds during this scrape.",
        stuck_holder() is not None,
    )
    yield CounterMetricFamily("hydra_ledger_events", "Events in the ledger.", head.seq)
    yield _gauge(
        "last_verification_timestamp_seconds",
        "When the ledger was last verified; 0 if never.",
        timestamp(verification.finished_at if verification else None),
    )
    yield _gauge(
        "last_verification_whole",
        "1 if the last verification found no fault; 0 if it did, or if there was none.",
        verification is not None and verification.is_whole,
    )
    yield _gauge(
        "unacknowledged_ledger_faults",
        "Findings of verification that nobody has acknowledged.",
        unacknowledged_faults().count(),
    )


def _waiting_for_people() -> Iterator[Metric]:
    waiting = Approval.objects.waiting().aggregate(count=Count("pk"), since=Min("created_at"))
    now = timezone.now()
    yield _gauge("waiting_requests", "Requests that wait for a person.", waiting["count"])
    yield _gauge(
        "oldest_waiting_request_age_seconds",
        "How long the oldest has waited; 0 if none waits.",
        (now - (waiting["since"] or now)).total_seconds(),
    )
    alarms = Alarm.objects.filter(cleared_at=None)
    yield _gauge("open_alarms", "Alarms whose cause is still there.", alarms.count())
    yield _gauge(
        "unacknowledged_alarms",
        "Open alarms that nobody has acknowledged.",
        alarms.filter(acknowledged_at=None).count(),
    )
    yield _gauge("open_agenda_items", "Reviews that need votes.", Placement.objects.open().count())
    yield _gauge(
        "failing_channels",
        "Notification channels whose messages are not arriving.",
        Channel.objects.exclude(failing_since=None).count(),
    )


def _heartbeats() -> Iterator[Metric]:
    beats = {name: beat.at for name, beat in heartbeats.latest().items()}
    yield _gauge(
        "scheduler_heartbeat_timestamp_seconds",
        "When a scheduler last sent a round; 0 if never.",
        timestamp(beats.get(heartbeats.SCHEDULER)),
    )
    workers = GaugeMetricFamily(
        "hydra_worker_heartbeat_timestamp_seconds",
        "When a worker was last listening to this queue; 0 if never.",
        labels=["queue"],
    )
    for queue in QUEUE_NAMES:
        workers.add_metric([queue], timestamp(beats.get(heartbeats.worker(queue))))
    yield workers
    yield _gauge(
        "checks_heartbeat_timestamp_seconds",
        "When a worker last ran what the scheduler sent; 0 if never.",
        timestamp(beats.get(heartbeats.CHECKS)),
    )


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"hydra_{name}", meaning, value)
