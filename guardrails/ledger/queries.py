from collections.abc import Iterable
from datetime import datetime, timedelta

from django.db.models import Q

from guardrails.ledger import events
from guardrails.ledger.errors import SystemHaltedError
from guardrails.ledger.halt_requests import refuse_if_halt_requested
from guardrails.ledger.labels import Labelled, name_in
from guardrails.ledger.models import Event, EventQuerySet, Halt

FAULT_FOUND, FAULT_ACKNOWLEDGED = events.FaultFound.KIND, events.FaultAcknowledged.KIND


def current_halt() -> Halt | None:
    return Halt.objects.filter(head__pk=1).first()


def refuse_if_halted() -> None:
    """Halt first, also where parsing or slow work comes before the write."""
    if halt := current_halt():
        raise SystemHaltedError(halt.reason)
    refuse_if_halt_requested()


def time_halted(since: datetime, until: datetime, halts: Iterable[Halt] | None = None) -> timedelta:
    """For a list, pass every halt, read once."""
    if halts is None:
        halts = Halt.objects.filter(Q(ended_at=None) | Q(ended_at__gt=since), began_at__lt=until)
    spans = (min(halt.ended_at or until, until) - max(halt.began_at, since) for halt in halts)
    return sum((span for span in spans if span > timedelta()), timedelta())


def halt_after(seq: int) -> Halt | None:
    """The first halt that was ordered after event `seq`."""
    halted = Event.objects.filter(kind=events.HALTED, seq__gt=seq).first()
    return Halt.objects.filter(pk=name_in(halted.subject)).first() if halted else None


def time_lost_after(seq: int) -> timedelta:
    """How far the clock has been set back, on balance, since event `seq`."""
    jumps = Event.objects.of(events.ClockJumped).filter(seq__gt=seq)
    return timedelta(seconds=max(0, -sum(each.read(events.ClockJumped).seconds for each in jumps)))


def events_about(*subjects: Labelled) -> EventQuerySet:
    return Event.objects.filter(subject__in=[subject.label for subject in subjects])


def search_events(
    *, kind: str = "", actor: str = "", subject: str = "", agent: str = "", text: str = ""
) -> EventQuerySet:
    exact = {"kind": kind, "actor": actor, "subject": subject, "agent": agent}
    found = Event.objects.filter(**{field: value for field, value in exact.items() if value})
    return found.filter(body__icontains=text) if text else found


def key_events() -> EventQuerySet:
    """The events that brought in each signing key."""
    return Event.objects.of(events.LedgerStarted, events.LedgerKeyRotated)


def unacknowledged_faults() -> EventQuerySet:
    acknowledged = Event.objects.of(events.FaultAcknowledged).values("subject")
    return Event.objects.of(events.FaultFound).exclude(subject__in=acknowledged)
