"""A record's state as it is now, which may differ from how it was decided."""

from guardrails.approvals.models import Approval, Status
from guardrails.approvals.queries import shown_status
from guardrails.autonomy import gate
from guardrails.autonomy.models import Action
from guardrails.promotions.models import Evaluation


def present_state(record: Action | Approval | Evaluation) -> str:
    match record:
        case Approval(status=Status.APPROVED, kind=gate.ActionKind.name):
            return "void" if present_state(record.action) == "void" else record.status
        case Approval():
            return shown_status(record)
        case Action(status=Status.APPROVED) if gate.voidness(record):
            return "void"
        case Evaluation(status="promoted") if any(r.rolled_back for r in record.reigns.all()):
            return "rolled_back"
    return record.status
