from guardrails.autonomy import gate
from tests.hydra_console.web.roles import SUPERVISORS, Form, Page
from tests.hydra_console.web.roles.approvals import REASON, digest
from tests.support.grants import granted


def amendable(world):
    asked = gate.ask(action="experiment", details={"n": 1}, amendable=True, actor=world.agent)
    return asked.approval_id


def quoting(**fields):
    return lambda world: digest(world) | fields


def one_ticked(world):
    return {"approvals": amendable(world), **REASON}


TABLE = [
    Form("approvals/<uuid:id>/amend", SUPERVISORS, amendable, quoting(detail_0="2")),
    Form("approvals/<uuid:id>/amend-as-json", SUPERVISORS, amendable, quoting(details='{"n": 2}')),
    Form("approvals/<uuid:id>/grant", SUPERVISORS, amendable, quoting(scope="same", seconds=900)),
    Form("approvals/reject", SUPERVISORS, body=one_ticked, under_halt=True),
    Page("grants"),
    Page("grants/<uuid:id>", granted),
    Form("grants/<uuid:id>/revoke", SUPERVISORS, granted, under_halt=True),
]
