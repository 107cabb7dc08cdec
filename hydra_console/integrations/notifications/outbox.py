"""From the ledger into messages. Each channel has a cursor, which commits with what it gathered."""

from datetime import datetime, timedelta
from functools import partial

from django.utils import timezone

from guardrails.approvals.events import ApprovalRequested
from guardrails.approvals.models import Approval
from guardrails.ledger.background import skipping_on_error
from guardrails.ledger.following import BATCH, follow
from guardrails.ledger.labels import SYSTEM, name_in
from guardrails.ledger.models import Cursor, Event
from guardrails.ledger.writing import Recorder, writing
from hydra_console.integrations.models import Channel, Delivery, Notice
from hydra_console.integrations.notifications.audience import concerns, kinds_for

# A message goes when its events have paused this long, or when it has waited the longest.
LULL = timedelta(seconds=2)
LONGEST_WAIT = timedelta(seconds=20)
MOST_EVENTS = 500  # in one message
REMINDER = timedelta(hours=1)  # before expiry, or a quarter of the request's life if that is less
KEPT_FOR = timedelta(days=30)


def gather() -> None:
    for pk in Channel.objects.filter(enabled=True).values_list("pk", flat=True):
        with skipping_on_error(f"gathering for channel {pk}"):
            channel = Channel.objects.prefetch_related("agents").get(pk=pk)
            follow(channel.label, kinds_for(channel), partial(_offer, channel), during_halt=True)


def catch_up(channel: Channel, record: Recorder) -> None:
    """Gather all that is due under the channel's present choices, before they are changed."""
    cursor, is_new = Cursor.objects.get_or_create(name=channel.label)
    if channel.enabled and not is_new:
        for event in Event.objects.filter(kind__in=kinds_for(channel), seq__gt=cursor.seq):
            _offer(channel, event, record)
    cursor.seq = record.head.seq
    cursor.save()


def remind() -> None:
    """Announce once more each request that is near its expiry and still waits."""
    due = Notice.objects.filter(remind_at__lte=timezone.now())
    pks = list(due.values_list("pk", flat=True))
    for start in range(0, len(pks), BATCH):
        with writing(SYSTEM, during_halt=True) as record:
            for pk in pks[start : start + BATCH]:
                with skipping_on_error(f"the reminder of notice {pk}"), record.savepoint():
                    if notice := due.filter(pk=pk).first():  # read again, under the lock
                        _remind(notice, record)


def forget_old_deliveries() -> None:
    ended = Delivery.objects.exclude(status=Delivery.Status.WAITING)
    old = ended.filter(attempted_at__lt=timezone.now() - KEPT_FOR)
    old.exclude(notices__remind_at__isnull=False).delete()


def _remind(notice: Notice, record: Recorder) -> None:
    notice.remind_at = None
    notice.save()
    channel = notice.delivery.channel
    waiting = Approval.objects.waiting().filter(id=name_in(notice.event.subject))
    if channel.enabled and waiting.exists():
        _delivery_for_next_event(channel, record).notices.create(
            event=notice.event, is_reminder=True
        )


def _offer(channel: Channel, event: Event, record: Recorder) -> None:
    if not concerns(channel, event):
        return
    if Channel.objects.filter(pk=channel.pk, enabled=True).exists():  # read again, under the lock
        _delivery_for_next_event(channel, record).notices.create(
            event=event, remind_at=_reminder_time(event)
        )


def _delivery_for_next_event(channel: Channel, record: Recorder) -> Delivery:
    """Count one more event into the channel's unsent message, or begin a new message."""
    unsent = channel.deliveries.filter(status=Delivery.Status.WAITING, attempts=0)
    delivery = unsent.filter(size__lt=MOST_EVENTS).first() or Delivery(
        channel=channel,
        created_at=timezone.now(),  # not `record.now`, which two full messages could share
    )
    delivery.size += 1
    delivery.due_at = min(record.now + LULL, delivery.created_at + LONGEST_WAIT)
    delivery.save()
    return delivery


def _reminder_time(event: Event) -> datetime | None:
    if not event.is_a(ApprovalRequested):
        return None
    expires_at = event.read(ApprovalRequested).expires_at
    return expires_at - min(REMINDER, (expires_at - event.at) / 4)
