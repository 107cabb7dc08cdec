from celery import shared_task
from django.core.management import call_command

from hydra_console.health import heartbeats
from hydra_console.health.clock import ClockWatch

clock = ClockWatch()


@shared_task
def beat() -> None:
    clock.look()
    heartbeats.beat(heartbeats.CHECKS)


@shared_task
def forget_ended_sessions() -> None:
    call_command("clearsessions")
