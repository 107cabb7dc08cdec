from tests.hydra_console.api.roles import AGENTS, PEOPLE, SUPERVISORS, Call
from tests.support.calls import ok
from tests.support.grants import granted


def one_waiting(world):
    asked = ok(world.api(world.agent).post("actions", action="experiment"))
    return {"approvals": [asked["approval"]], "reason": "A test"}


TABLE = [
    Call("GET grants", PEOPLE | AGENTS),
    Call("POST grants/<uuid:id>/revoke", SUPERVISORS, granted, under_halt=True),
    Call("POST approvals/reject", SUPERVISORS, body=one_waiting, under_halt=True),
]
