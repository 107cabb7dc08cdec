"""Amendments, and what becomes of details: in receipts, and when they are old."""

import pytest

from guardrails.accounts.machines import change_agent_policy
from guardrails.autonomy import retention
from guardrails.autonomy.models import Action
from guardrails.ledger import signing
from guardrails.ledger.labels import SHELL
from guardrails.ledger.models import Event
from guardrails.ledger.writing import writing
from guardrails.refusals import InvalidError
from guardrails.rules.receipts import read_receipt
from guardrails.verification.examination import examine
from hydra_console.narration.stories import tell_story
from tests.support.calls import ok, refusal
from tests.support.rulebooks import REFUNDS, card


@pytest.fixture
def ask(follow, api, agent):
    follow(REFUNDS)
    return lambda amount, **more: ok(
        api(agent).post("actions", action="refund", details=card(amount), **more)
    )


@pytest.fixture
def amend(api, supervisor):
    def send(asked, details, **more):
        route = f"approvals/{asked['approval']}"
        digest = ok(api(supervisor).get(route))["digest"]
        return api(supervisor).post(f"{route}/approve", digest=digest, details=details, **more)

    return send


@pytest.fixture
def claim(api, agent):
    return lambda asked, **more: api(agent).post(
        f"actions/{asked['id']}/claim", details=asked["details"], **more
    )


def test_the_claim_quotes_what_was_asked_and_gets_what_was_approved(ask, amend, claim):
    asked = ask(300, amendable=True)

    approval = ok(amend(asked, card(123.45), comment="Less the postage"))

    assert (approval["title"], approval["comments"]) == ("Refund $123.45", ["Less the postage"])
    for _retry in range(2):
        claimed = ok(claim(asked, headers={"Idempotency-Key": "k"}))
        assert (claimed["details"], claimed["comments"]) == (card(123.45), ["Less the postage"])
    assert not Event.objects.filter(body__contains="123.45").exists()
    assert examine().faults == []


@pytest.mark.parametrize(
    ("amount", "offered", "new", "code"),
    [
        (300, False, card(60), "not_amendable"),
        (3000, True, card(60), "not_amendable"),
        (300, True, card(3000), "amendment_refused"),
        (300, True, {"amount": 60, "method": "gift"}, "amendment_refused"),
        (300, True, {"amount": 60}, "amendment_refused"),
    ],
)
def test_a_refused_amendment_approves_nothing(ask, amend, events, amount, offered, new, code):
    assert refusal(amend(ask(amount, amendable=offered), new)) == (409, code)
    assert not events("approval.approved") + events("approval.endorsed")
    assert Action.objects.get().final_details == card(amount)


def test_a_receipt_holds_the_details_until_they_are_erased(
    ask, amend, claim, api, admin, monitor, events
):
    asked = ask(300, amendable=True)
    ok(amend(asked, card(60)))
    route = f"events/{events('approval.approved')[0].seq}/receipt"

    receipt = ok(api(admin).get(route))

    told = "\n".join(tell_story(read_receipt(receipt, signing.first_key())))
    assert 'approved, match their signed digest: {"amount": 60' in told
    with pytest.raises(InvalidError, match="does not match the digest"):
        read_receipt({**receipt, "details": card(60)}, signing.first_key())
    assert set(ok(api(monitor).get(route))) == {"receipt", "events"}
    ok(api(admin).post(f"actions/{asked['id']}/erase", reason="A secret"))
    assert set(ok(api(admin).get(route))) == {"receipt", "events"}
    assert refusal(claim(asked)) == (409, "void")


def test_old_details_are_erased_unless_a_request_needs_them(ask, amend, agent, later, monkeypatch):
    monkeypatch.setattr(retention, "BATCH", 1)
    month = 30 * 86400
    policy = {"keep_details_days": 7, "approval_expiry_seconds": month}
    change_agent_policy(agent=agent, policy=policy, actor=SHELL)
    _allowed, lapsed, claimable, _waiting = (ask(n, amendable=True) for n in (5, 101, 102, 103))
    ok(amend(lapsed, card(60)))
    later(days=8)
    ok(amend(claimable, None))
    young = ask(6)

    retention.erase_old_details()

    kept = [each.final_details for each in Action.objects.order_by("created_at")]
    assert kept == [None, None, card(102), card(103), card(6)]
    assert examine().faults == []
    with writing(SHELL):
        Action.objects.filter(id=young["id"]).update(details_json="")
    assert examine().faults
