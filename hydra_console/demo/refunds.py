"""A refund desk's morning. The orders are made up."""

from importlib.resources import files
from random import Random

from guardrails.accounts.machines import register_agent
from guardrails.accounts.models import Person
from guardrails.approvals.services import reject
from guardrails.autonomy import gate
from guardrails.autonomy.approving import approve
from guardrails.autonomy.rulebooks import attach_rulebook, save_rulebook
from hydra_console.demo.policies import LONG_EXPIRY

REASONS = ("arrived damaged", "never arrived", "wrong size", "charged twice", "not as described")
# By their place in the morning, the requests that are not a small refund to a card.
UNUSUAL: dict[int, dict[str, object]] = {
    3: {"amount": 89},
    6: {"method": "gift"},
    9: {"amount": 74.95, "reason": "changed their mind"},
    13: {"amount": 129.99},
    17: {"amount": 1840},
    20: {"amount": "35 dollars"},
    22: {"amount": 62.45},
    25: {"amount": 215},
}
APPROVED, REJECTED, REQUESTS = 3, 9, 30


def play(admin: Person) -> None:
    agent, _ = register_agent(name="refund-desk", policy=LONG_EXPIRY, actor=admin)
    text = files("hydra_console.demo").joinpath("refunds.yaml").read_text()
    rulebook = save_rulebook(name="refunds", text=text, actor=admin)
    attach_rulebook(agent=agent, rulebook=rulebook, actor=admin)
    chance = Random(7)
    for place in range(REQUESTS):
        details = {
            "amount": chance.randrange(5, 42) + chance.choice([0, 0.25, 0.95]),
            "method": "card",
            "order": f"A-{4100 + 7 * place}",
            "reason": chance.choice(REASONS),
            **UNUSUAL.get(place, {}),
        }
        session = f"ticket-{8200 + place}"
        asked = gate.ask(
            action="refund", details=details, session=session, amendable=True, actor=agent
        )
        if asked.approval and place == APPROVED:
            grant = {"scope": "same", "seconds": 3600, "uses": 1}
            approve(approval=asked.approval, digest=asked.approval.digest, grant=grant, actor=admin)
            gate.claim(action=asked, details=details, actor=agent)
        elif asked.approval and place == REJECTED:
            reject(approval=asked.approval, reason="It is past the 30 days.", actor=admin)
