from django.db.models import Max, Q

from conclave import events
from conclave.deriving import FREQUENT_RAISES
from conclave.models import Alert, IntegrityCheck, Placement, Vote
from conclave.rules import REVIEW_PERIOD, Choice
from guardrails.ledger.labels import SYSTEM, name_in
from guardrails.ledger.replay import UNKNOWN, Entry, Rows, replays
from guardrails.ledger.tables import NEVER, Table


def _evidence_offset(item: Placement) -> int:
    """How far `evidence_after` is from the failure that placed the item, or else its own event."""
    failures = IntegrityCheck.objects.filter(id__in=item.payload.get("failure_event_ids") or [])
    placed_by: int = failures.aggregate(last=Max("event_seq", default=item.event_seq - 1))["last"]
    return item.evidence_after - placed_by


CHECK_FIELDS = ("kind", "description", "occurred_at")
ALERT_FIELDS = ("kind", "description", "raised_at")
ITEM_FIELDS = ("agent", "trigger_type")

CHECKS = Table(IntegrityCheck, live=NEVER)
ALERTS = Table(Alert, live=Q(resolved_at=None))
ITEMS = Table(Placement, read={"evidence_after": _evidence_offset})
Table(Vote, key="event_seq")


@replays
def _checked(event: Entry[events.CheckRecorded], rows: Rows) -> None:
    rows.add(
        IntegrityCheck,
        event.name,
        **event.quote("agent", *CHECK_FIELDS, "source", "source_seq"),
        passed=isinstance(event.data, events.IntegrityPassed),
        event_seq=event.seq,
        recorded_at=event.at,
        reported_by=event.actor,
    )


@replays
def _alert_raised(event: Entry[events.AlertRaised], rows: Rows) -> None:
    raised = event.quote("agent", *ALERT_FIELDS, "lapses_at")
    if (event.actor, event.data.kind) == (SYSTEM.label, FREQUENT_RAISES):
        raised["lapses_at"] = event.data.lapses_at or UNKNOWN
    rows.add(Alert, event.name, **raised, event_seq=event.seq, raised_by=event.actor)


@replays
def _alert_prolonged(event: Entry[events.AlertProlonged], rows: Rows) -> None:
    rows.change(Alert, event.name, lapses_at=event.data.lapses_at)


@replays
def _alert_resolved(event: Entry[events.AlertResolved], rows: Rows) -> None:
    resolved = {"resolved_by": event.actor, "resolution": event.data.reason}
    rows.change(Alert, event.name, resolved_at=event.data.resolved_at, **resolved)


@replays
def _placed(event: Entry[events.ItemPlaced], rows: Rows) -> None:
    rows.add(
        Placement,
        event.name,
        **event.quote(*ITEM_FIELDS),
        event_seq=event.seq,
        payload=event.signed_data,
        placed_at=event.at,
        evidence_after=0,
        due_at=event.at + REVIEW_PERIOD,
    )


@replays
def _voted(event: Entry[events.ItemVoted], rows: Rows) -> None:
    rows.add(
        Vote,
        event.seq,
        **event.quote("choice", "rationale", "days"),
        placement=event.name,
        person=name_in(event.actor),
        round=rows.get(Placement, event.name)["round"],
        at=event.at,
    )


@replays
def _deferred(event: Entry[events.ItemDeferred], rows: Rows) -> None:
    round_ = rows.get(Placement, event.name)["round"] + 1
    rows.change(Placement, event.name, deferred_at=event.at, due_at=event.data.due_at, round=round_)


@replays
def _decided(event: Entry[events.ItemDecided], rows: Rows) -> None:
    round_ = rows.get(Placement, event.name)["round"] + (event.data.decision == Choice.RESTRICT)
    decided = {"decision": event.data.decision, "decided_at": event.at, "decided_seq": event.seq}
    rows.change(Placement, event.name, **decided, round=round_)


@replays
def _lifted(event: Entry[events.RestrictionLifted], rows: Rows) -> None:
    rows.change(Placement, event.name, lifted_at=event.at)
