from guardrails.accounts.models import Actor
from guardrails.accounts.roles import SUPERVISORS, deciders
from guardrails.approvals.events import ApprovalApproved
from guardrails.approvals.kinds import kind_of, related_paths
from guardrails.approvals.models import Approval, ApprovalQuerySet, Status
from guardrails.approvals.operations import APPROVE
from guardrails.ledger.labels import name_in
from guardrails.ledger.queries import events_about


def all_approvals() -> ApprovalQuerySet:
    """Requests with all that a list shows of them, in a fixed number of queries."""
    approvals = Approval.objects.select_related("agent", *related_paths())
    return approvals.prefetch_related("endorsements__person")


def approvers(approval: Approval) -> list[str]:
    """Who has said yes. While it waits, someone who has lost the right no longer counts."""
    ended = approval.recorded_status != Status.PENDING
    people = [endorsement.person for endorsement in approval.endorsements.all()]
    # Of several, some may have lost the right before the last one came. The event leaves them out.
    several = approval.recorded_status == Status.APPROVED and len(people) > 1
    if several and (approved := events_about(approval).of(ApprovalApproved).first()):
        return approved.read(ApprovalApproved).approvers
    return [p.name for p in people if ended or (p.is_active and p.role in SUPERVISORS.roles)]


def required_approvals(approval: Approval) -> int:
    if approval.recorded_status == Status.APPROVED:
        return len(approvers(approval))
    return kind_of(approval).required_approvals(approval)


def approval_objection(approval: Approval, actor: Actor) -> str | None:
    """Why `actor` is not one who may approve this. Amendments, grants and "mine" ask here too."""
    if objection := APPROVE.denial_reason(actor, approval):
        return objection
    if approval.requested_by == actor.label:
        others = deciders().exclude(name__in=[actor.name, *approvers(approval)])
        if others.exists():
            return "Nobody approves their own request while another person could."
    return None


def sole_approver_objection(approval: Approval, actor: Actor) -> str | None:
    """Why `actor`'s yes alone would not approve this, as things stand now."""
    if objection := approval_objection(approval, actor):
        return objection
    needed = kind_of(approval).required_approvals(approval)
    return f"It needs {needed} approvals." if needed > 1 else None


def comments(approval: Approval) -> list[str]:
    """What its approvers wrote, in their order."""
    return [each.comment for each in approval.endorsements.all() if each.comment]


def shown_status(approval: Approval) -> str:
    return kind_of(approval).shown_status(approval)


def ending(approval: Approval) -> str:
    """How an ended request ended, in a sentence for whoever came too late."""
    if approval.status == Status.EXPIRED or approval.decided_at is None:
        return f"This request expired at {approval.expires_at:%Y-%m-%d %H:%M:%S %Z}."
    when = f"{approval.decided_at:%Y-%m-%d %H:%M:%S %Z}"
    if approval.status == Status.STALE:
        return f"This request went stale at {when}: {approval.reason}"
    said = f": {approval.reason}" if approval.reason else "."
    who = name_in(approval.decided_by)
    return f"This request was {shown_status(approval)} by {who} at {when}{said}"
