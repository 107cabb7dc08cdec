from guardrails.autonomy.rulebooks import save_rulebook
from guardrails.ledger.labels import SHELL
from guardrails.rules.verifying import sha256
from tests.hydra_console.web.roles import ADMIN, PEOPLE, Form, Page

TEXT = {"text": "default: deny", "reviewed": sha256("None default: deny")}


def rulebook(world):
    return save_rulebook(name="desk", text="default: ask", actor=SHELL)


TABLE = [
    Page("rulebooks"),
    Form("rulebooks/-new", ADMIN, body={"name": "new", "replaces": 0, **TEXT}),
    Page("rulebooks/<str:name>", rulebook),
    Page("rulebooks/<str:name>/versions", rulebook),
    Form("rulebooks/<str:name>/edit", ADMIN, rulebook, {"replaces": 1, **TEXT}),
    Form("rulebooks/<str:name>/follow", ADMIN, rulebook, lambda w: {"agent": w.agent.name}),
    Form(
        "rulebooks/<str:name>/try", PEOPLE, rulebook, {"action": "a", "level": "SUPERVISED"}, True
    ),
    Form(
        "agents/<str:name>/rulebook", ADMIN, lambda w: w.agent, lambda w: {"rulebook": rulebook(w)}
    ),
]
