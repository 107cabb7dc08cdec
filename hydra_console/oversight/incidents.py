"""The events that mean something went wrong."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import reduce
from operator import or_

from django.db.models import F, Q

from conclave.events import AlertRaised, IntegrityFailed, ItemPlaced
from guardrails.approvals.events import ApprovalExpired
from guardrails.autonomy import events as autonomy
from guardrails.autonomy.models import Override
from guardrails.ledger.events import FaultFound
from guardrails.ledger.models import Event, EventQuerySet
from guardrails.promotions.events import AlarmRaised, ModelRolledBack
from guardrails.rules.autonomy import AutonomyLevel
from guardrails.rules.events import EventData

MOST_RECENT = 20  # of one kind, that `recent` reads


@dataclass(frozen=True)
class Incident:
    """A kind of incident."""

    name: str
    plural: str
    event: type[EventData]
    lowered_to: Q | None = None  # for an override, which is an incident only if it lowers

    def matches(self) -> Q:
        if self.lowered_to is None:
            return Q(kind=self.event.KIND)
        lowered = Override.objects.filter(self.lowered_to, level__lt=F("previous"))
        return Q(seq__in=lowered.values("event_seq"))


LOCKDOWN = Q(level=AutonomyLevel.LOCKDOWN)

# The gravest first.
INCIDENTS = [
    Incident("ledger fault", "ledger faults", FaultFound),
    Incident("halt", "halts", autonomy.SystemHalted),
    Incident("ceased agent", "ceased agents", autonomy.AgentCeased),
    Incident("lockdown", "lockdowns", autonomy.LevelOverridden, LOCKDOWN),
    Incident("rollback", "rollbacks", ModelRolledBack),
    Incident("review by the Conclave", "reviews by the Conclave", ItemPlaced),
    Incident("stopped session", "stopped sessions", autonomy.SessionStopped),
    Incident("lowered level", "lowered levels", autonomy.LevelOverridden, ~LOCKDOWN),
    Incident("alarm", "alarms", AlarmRaised),
    Incident("integrity failure", "integrity failures", IntegrityFailed),
    Incident("alert", "alerts", AlertRaised),
    Incident("unanswered request", "unanswered requests", ApprovalExpired),
]


def among(events: EventQuerySet) -> EventQuerySet:
    return events.filter(reduce(or_, (incident.matches() for incident in INCIDENTS)))


def incident_of(event: Event) -> Incident:
    """For an event that `among` or `recent` found."""
    first, *others = (incident for incident in INCIDENTS if event.is_a(incident.event))
    is_lockdown = event.data.get("level") == AutonomyLevel.LOCKDOWN.name
    return others[0] if others and not is_lockdown else first


def recent(since: datetime) -> Iterator[tuple[Incident, list[Event]]]:
    """Each kind that has happened, with its newest events. Each kind has its own limit."""
    newest = (
        Event.objects.filter(incident.matches()).order_by("-seq").values("seq")[:MOST_RECENT]
        for incident in INCIDENTS
    )
    found = Event.objects.filter(reduce(or_, (Q(seq__in=seqs) for seqs in newest)), at__gte=since)
    events: dict[Incident, list[Event]] = {incident: [] for incident in INCIDENTS}
    for event in sorted(found.order_by(), key=lambda event: -event.seq):
        events[incident_of(event)].append(event)
    return ((incident, own) for incident, own in events.items() if own)
