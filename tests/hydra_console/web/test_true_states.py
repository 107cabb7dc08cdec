"""A page shows a record as it is now, and names the people who really decided."""

import pytest

from guardrails.accounts.people import remove_person
from guardrails.approvals import services
from guardrails.autonomy import gate
from guardrails.ledger.labels import SHELL
from tests.support.calls import ok
from tests.support.pages import text_of


@pytest.fixture
def read(browse, admin):
    return lambda path: text_of(browse(admin).get(path))


def test_only_the_approvers_who_counted_are_named(api, admin, person, propose, events, read):
    def approve(who):
        ok(api(who).post(f"approvals/{asked['id']}/approve", digest=asked["digest"]))

    ok(api(admin).post("models/digits/policy", required_approvals=2))
    asked = ok(api(admin).get(f"approvals/{ok(propose('v2'))['approval']}"))
    first, second, third = (person(name, "supervisor") for name in ("first", "second", "third"))
    approve(first)
    remove_person(person=first, actor=SHELL)
    approve(second)
    approve(third)

    assert events("model.promoted")[0].data["approvers"] == ["second", "third"]
    assert ok(api(admin).get(f"approvals/{asked['id']}"))["approvers"] == ["second", "third"]
    assert "approved by second and third." in read("/models/digits/champions")


def test_a_rollback_by_hand_names_who_and_why(api, admin, model, promote, read):
    promote("v2")
    promote("v3")
    ok(api(admin).post("models/digits/rollback", reason="It is too slow."))
    evaluation = model.evaluations.get(candidate="v3")

    history = read("/models/digits/champions")

    assert "when admin rolled v3 back: It is too slow." in history
    assert history.count("approved by") == 2
    assert "Rolled back" in read(f"/evaluations/{evaluation.id}")
    assert "later rolled back" in read(f"/approvals/{evaluation.approval_id}")


def test_a_void_approval_is_called_void_wherever_it_shows(agent, supervisor, read, set_level):
    action = gate.ask(action="promote", actor=agent)
    services.approve(approval=action.approval, digest=action.approval.digest, actor=supervisor)
    paths = ["/approvals", f"/approvals/{action.approval_id}", f"/actions/{action.id}"]
    assert not any("Void" in read(path) for path in paths)

    set_level("LOCKDOWN")

    assert all("Void" in read(path) for path in [*paths, "/agents/trainer/actions"])


@pytest.mark.parametrize(("choice", "fields"), [("defer", {"days": 3}), ("restrict", {})])
def test_votes_that_carried_are_not_said_to_count_no_longer(
    agenda_item, carry, read, choice, fields
):
    carry(agenda_item, choice, **fields)

    assert "no longer counts" not in read(f"/agenda/{agenda_item['id']}")


def test_a_ceased_agent_has_no_live_control(agenda_item, carry, browse, admin):
    carry(agenda_item, "cease", confirm="trainer")

    tabs = ("", "/permissions", "/access")
    page = "".join(browse(admin).get(f"/agents/trainer{tab}").text for tab in tabs)

    assert "disabled" in page
    assert not any(f'<button class="button {tone}">' in page for tone in ("primary", "danger"))
