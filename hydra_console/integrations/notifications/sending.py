"""Sending what is due: each channel's messages in order, until they have been taken."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from django.db.models import QuerySet
from django.utils import timezone

from guardrails.accounts.models import Actor
from guardrails.ledger.labels import SYSTEM
from guardrails.ledger.writing import Recorder, writing
from hydra_console.integrations import events, turns
from hydra_console.integrations.access import RemovedError, reread
from hydra_console.integrations.errors import ContactError, GoneError, MessageRefusedError
from hydra_console.integrations.models import Channel, Delivery
from hydra_console.integrations.notifications import mail, slack, webhooks
from hydra_console.integrations.notifications.messages import Message, compose, trial_message
from hydra_console.integrations.operations import TEST_CHANNEL

logger = logging.getLogger(__name__)

SENDERS = {
    Channel.Kind.EMAIL.value: mail.send,
    Channel.Kind.SLACK.value: slack.send,
    Channel.Kind.WEBHOOK.value: webhooks.send,
}
# A message that is itself refused this often is given up, or it would block all that follow.
MOST_REFUSALS = 5


def due_deliveries() -> QuerySet[Delivery]:
    now = timezone.now()
    due = Delivery.objects.filter(status=Delivery.Status.WAITING, due_at__lte=now)
    return due.filter(channel__enabled=True).exclude(channel__retry_at__gt=now)


def send_next(channel: Channel) -> None:
    """One message a round, which is about as many as Slack takes."""
    with turns.turn_with(channel) as turn, suppress(RemovedError):
        if turn and (delivery := _begin(channel)):
            with turn.kept():
                _attempt(delivery, compose)


def send_test(*, channel: Channel, actor: Actor) -> Delivery:
    """Send a message now, and try it once. If it arrives, those that wait follow at once."""
    TEST_CHANNEL.require(actor)
    now = timezone.now()
    delivery = Delivery(channel=channel, created_at=now, due_at=now, attempted_at=now, attempts=1)
    _attempt(delivery, partial(trial_message, actor=actor), is_last=True)
    return delivery


def _begin(channel: Channel) -> Delivery | None:
    """Counting the attempt first closes the message, so a repeat after a crash is the same one."""
    with writing(SYSTEM, during_halt=True) as record:
        if delivery := due_deliveries().filter(channel=channel).order_by("created_at").first():
            delivery.attempts, delivery.attempted_at = delivery.attempts + 1, record.now
            delivery.save()
    return delivery


def _send(delivery: Delivery, write: Callable[[Delivery], Message]) -> ContactError | None:
    try:
        message = write(delivery)
        delivery.summary = message.logged
        delivery.outcome = SENDERS[delivery.channel.kind](delivery.channel, message)
    except ContactError as error:
        return error
    except Exception:
        # Or a fault of our own would leave the channel silent, and looking healthy.
        logger.exception("A message to the channel %s failed.", delivery.channel)
        return MessageRefusedError("The console failed to send this. Its log has the cause.")
    return None


def _attempt(
    delivery: Delivery, write: Callable[[Delivery], Message], *, is_last: bool = False
) -> None:
    channel, failure = delivery.channel, _send(delivery, write)
    used = channel.encrypted_url, channel.recipients
    with writing(SYSTEM, during_halt=True) as record:
        reread(channel)
        if failure is None:
            delivery.status = Delivery.Status.SENT
            _succeeded(channel, record)
        else:
            delivery.outcome = str(failure)
            delivery.refusals += isinstance(failure, MessageRefusedError)
            if is_last or delivery.refusals >= MOST_REFUSALS:
                delivery.status = Delivery.Status.FAILED
            # What an old destination said is no news about a new one.
            if used == (channel.encrypted_url, channel.recipients):
                _failed(channel, failure, record)
        delivery.save()
        channel.save()


def _succeeded(channel: Channel, record: Recorder) -> None:
    if channel.failing_since and channel.enabled:
        record(events.ChannelRecovered, channel)
        channel.failing_since = None
    channel.failures, channel.problem, channel.retry_at = 0, "", None
    channel.delivered_at = record.now


def _failed(channel: Channel, failure: ContactError, record: Recorder) -> None:
    channel.failures, channel.problem = channel.failures + 1, str(failure)
    channel.retry_at = record.now + turns.pause_after(channel.failures, failure.retry_after)
    if not channel.enabled:
        return
    is_gone = isinstance(failure, GoneError)
    if is_gone or (channel.failures >= turns.FAILURES_BEFORE_ALARM and not channel.failing_since):
        channel.enabled = not is_gone
        channel.failing_since = channel.failing_since or record.now
        record(events.ChannelFailing, channel, problem=channel.problem, switched_off=is_gone)
