"""Sweeps only find work. Each channel and registry gets its own task, so none delays another."""

from celery import shared_task

from guardrails.ledger.background import Sweep, skipping_on_error, wake
from hydra_console.integrations import turns
from hydra_console.integrations.mlflow import syncing
from hydra_console.integrations.models import Channel, Registry
from hydra_console.integrations.notifications import outbox, sending


@shared_task(base=Sweep)
def notify() -> None:
    outbox.gather()
    outbox.remind()
    for pk in set(sending.due_deliveries().values_list("channel", flat=True)):
        with skipping_on_error(f"sending to channel {pk}"):
            if not turns.is_busy(Channel.objects.get(pk=pk)):
                wake(send_next, pk)


@shared_task(base=Sweep)
def send_next(channel_id: int) -> None:
    if channel := Channel.objects.filter(pk=channel_id).first():
        sending.send_next(channel)


@shared_task(base=Sweep)
def forget_old_deliveries() -> None:
    outbox.forget_old_deliveries()


@shared_task(base=Sweep)
def sync_aliases() -> None:
    syncing.follow_champions()
    for registry in Registry.objects.filter(pk__in=syncing.due_links().values("registry")):
        if not turns.is_busy(registry):
            wake(sync_registry, registry.pk)


@shared_task(base=Sweep)
def sync_registry(registry_id: int) -> None:
    if registry := Registry.objects.filter(pk=registry_id).first():
        syncing.sync_registry(registry)
