from django.db.models import Q

from guardrails.approvals import events
from guardrails.approvals.models import Approval, Endorsement, Referral, Status
from guardrails.ledger.labels import name_in
from guardrails.ledger.replay import Entry, Rows, replays
from guardrails.ledger.tables import Table

# For a table whose rows are live as long as their `approval` waits.
WHILE_IT_WAITS = Q(approval__recorded_status=Status.PENDING)

Table(Approval, live=Q(recorded_status=Status.PENDING))
Table(Endorsement, key=["approval", "person"], live=WHILE_IT_WAITS)
Table(Referral, key=["approval", "team"], live=WHILE_IT_WAITS)


@replays
def _requested(event: Entry[events.ApprovalRequested], rows: Rows) -> None:
    asked = event.quote("kind", "agent", "summary", "request", "digest", "expires_at")
    rows.add(Approval, event.name, **asked, requested_by=event.actor, created_at=event.at)


@replays
def _endorsed(event: Entry[events.ApprovalEndorsed | events.ApprovalApproved], rows: Rows) -> None:
    """Someone who approves twice has one endorsement, with their first comment."""
    person, earlier = name_in(event.actor), rows.get(Approval, event.name).get("endorsers", [])
    if person not in earlier:
        rows.change(Approval, event.name, endorsers=[*earlier, person])
        rows.add(Endorsement, (event.name, person), comment=event.data.comment, at=event.at)


@replays
def _team_asked(event: Entry[events.TeamAsked], rows: Rows) -> None:
    is_escalation = isinstance(event.data, events.ApprovalEscalated)
    rows.add(Referral, (event.name, event.data.team), is_escalation=is_escalation, at=event.at)


@replays
def _too_few(event: Entry[events.TooFewApprovers], rows: Rows) -> None:
    rows.change(Approval, event.name, shortage=event.data.shortage)


@replays
def _enough(event: Entry[events.EnoughApprovers], rows: Rows) -> None:
    rows.change(Approval, event.name, shortage="")


@replays
def _ended(event: Entry[events.ApprovalEnded], rows: Rows) -> None:
    ending = {"decided_by": event.actor, "decided_at": event.at, "reason": event.data.reason}
    status = event.data.KIND.removeprefix("approval.")
    rows.change(Approval, event.name, recorded_status=status, **ending)
