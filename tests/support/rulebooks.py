import pytest
import yaml

from tests.support.calls import ok

REFUNDS = """\
default: ask
rules:
  - name: small refunds
    action: refund
    when: details.amount > 0 && details.amount <= 50
    then: allow
    budget: {sum: details.amount, limit: 100, seconds: 3600}
  - name: large refunds
    action: refund
    when: details.amount > 1000
    then: ask
    approvals: 2
  - {name: no gift cards, action: refund, when: "details.method == 'gift'", then: deny}
titles:
  refund: "Refund ${amount}"
tests:
  - {action: refund, details: {amount: 20, method: card}, expect: allow}
"""

BROWSING = """\
rules:
  - {name: reading the web, action: fetch, mark: web}
  - {name: everyday, action: [fetch, send], then: allow}
  - {name: sending after the web, action: send, when: "'web' in session.marks", then: ask}
"""


def card(amount):
    return {"amount": amount, "method": "card"}


def text_with(*rules, **rest):
    """A rulebook's text. By default a rule is about `act`, and is named by its position."""
    named = [{"name": f"r{at}", "action": "act", **rule} for at, rule in enumerate(rules)]
    return yaml.safe_dump({"rules": named, **rest})


@pytest.fixture
def follow(api, admin, agent):
    """Save a text as the rulebook `desk`, and make an agent follow it."""

    def save(text, follower=agent):
        saved = ok(api(admin).post("rulebooks", name="desk", text=text))
        ok(api(admin).post(f"agents/{follower.name}/rulebook", rulebook="desk"))
        return saved

    return save
