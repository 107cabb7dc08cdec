from guardrails.autonomy import gate
from tests.hydra_console.web.roles import SUPERVISORS, Form, Page


def call(world):
    return gate.ask(action="observe", session="s-1", actor=world.agent).id


TABLE = [
    Page("sessions/<uuid:id>", call),
    Form("sessions/<uuid:id>/stop", SUPERVISORS, call, {"reason": "It loops."}, True),
]
