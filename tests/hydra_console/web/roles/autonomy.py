from guardrails.autonomy import gate
from guardrails.autonomy.levels import set_action_minimum
from guardrails.ledger.labels import SHELL
from tests.hydra_console.web.roles import ADMIN, SUPERVISORS, Form, Page

POLICY = {"required_approvals": 2, "approval_expiry_seconds": 60, "claim_window_seconds": 60}
LOWER = {"level": "LOCKDOWN", "reason": "A test"}
RAISE = {"level": "AUTONOMOUS", "reason": "A test", "confirm": "on"}
RULE = {"action": "deploy", "minimum": "ALWAYS_ASK"}


def agent(world):
    return world.agent


def agent_with_a_rule(world):
    return set_action_minimum(agent=world.agent, action="deploy", minimum=None, actor=SHELL)


def action(world):
    return gate.ask(action="experiment", details={"rate": 0.1}, actor=world.agent).id


TABLE = [
    Page("agents"),
    Form("agents/-new", ADMIN, body={"name": "new", "level": "SUPERVISED"}),
    Page("agents/<str:name>", agent),
    Page("agents/<str:name>/permissions", agent),
    Page("agents/<str:name>/record", agent),
    Page("agents/<str:name>/access", agent),
    Page("agents/<str:name>/actions", agent),
    Form("agents/<str:name>/actions/set", ADMIN, agent, RULE),
    Form("agents/<str:name>/actions/remove", ADMIN, agent_with_a_rule, RULE),
    Form("agents/<str:name>/keys", ADMIN, agent),
    Form("agents/<str:name>/lower", SUPERVISORS, agent, LOWER, under_halt=True),
    Form("agents/<str:name>/raise", ADMIN, agent, RAISE),
    Form("agents/<str:name>/policy", ADMIN, agent, POLICY),
    Page("actions/<uuid:id>", action),
    Form("actions/<uuid:id>/erase", ADMIN, action, {"reason": "A secret"}),
    Page("ledger"),
    Page("ledger/<int:seq>", "1"),
]
