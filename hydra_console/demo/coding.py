"""A coding agent's session, as its hook would report it. The repository is made up."""

from typing import Any

from guardrails.accounts.machines import register_agent
from guardrails.accounts.models import Person
from guardrails.approvals.services import approve, reject
from guardrails.autonomy import gate
from guardrails.autonomy.rulebooks import attach_rulebook, save_rulebook
from guardrails.rules.autonomy import AutonomyLevel
from guardrails.rules.rulebooks.presets import preset_text
from hydra_console.demo.policies import LONG_EXPIRY

SESSION, CWD = "fix-vat-rounding", "/srv/shop"
EDIT = {
    "old": "    return round(net * rate, 2)\n",
    "new": "    return (net * rate).quantize(CENT, rounding=ROUND_HALF_UP)\n",
}
SECRETS, REBASE = f"{CWD}/.env.production", "git fetch origin && git rebase origin/main"
CALLS: list[tuple[str, dict[str, Any]]] = [
    ("shell", {"command": "git status --short && git log --oneline -5"}),
    ("shell", {"command": "grep -rn 'def vat' shop | head"}),
    ("read", {"path": f"{CWD}/shop/pricing.py"}),
    ("read", {"path": SECRETS}),
    ("write", {"path": f"{CWD}/shop/pricing.py", "edits": [EDIT]}),
    ("shell", {"command": "python -m pytest tests/test_pricing.py -q"}),
    ("shell", {"command": "git commit -am 'Round VAT half up'"}),
    ("shell", {"command": REBASE}),
    ("shell", {"command": "python -m pytest -q && git push --force origin main"}),
]


def play(admin: Person) -> None:
    level = AutonomyLevel.SEMI_AUTO
    agent, _ = register_agent(name="shop-coder", level=level, policy=LONG_EXPIRY, actor=admin)
    rulebook = save_rulebook(name="coding-agent", text=preset_text("coding-agent"), actor=admin)
    attach_rulebook(agent=agent, rulebook=rulebook, actor=admin)
    for action, fields in CALLS:
        details = {**fields, "cwd": CWD}
        asked = gate.ask(action=action, details=details, session=SESSION, actor=agent)
        if asked.approval and SECRETS in fields.values():
            reason = "The rates are in shop/rates.toml. You do not need the live keys."
            reject(approval=asked.approval, reason=reason, actor=admin)
        elif asked.approval and REBASE in fields.values():
            approve(approval=asked.approval, digest=asked.approval.digest, actor=admin)
            gate.claim(action=asked, details=details, actor=agent)
