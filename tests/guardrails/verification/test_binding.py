"""What takes effect is what was approved, whatever is edited in the database while it waits."""

import pytest
from django.utils import timezone

from guardrails.accounts.machines import change_agent_policy
from guardrails.approvals.models import Approval, Endorsement
from guardrails.autonomy import gate
from guardrails.autonomy.models import Action
from guardrails.ledger.labels import SHELL
from guardrails.playbooks.models import Attempt, Run
from guardrails.promotions.models import Evaluation
from guardrails.verification.examination import examine
from guardrails.verification.services import rotate_ledger_key
from tests.support.calls import ok, refusal
from tests.support.ledger import edit

ALTERED = (409, "record_altered")


def reported():
    return " ".join(fault.message for fault in examine().faults)


@pytest.fixture
def action(agent):
    return gate.ask(action="promote", details={"amount": 9000}, actor=agent)


def test_a_candidate_that_nobody_evaluated_is_not_promoted(model, propose, approve):
    approval = ok(propose("v2"))["approval"]
    Evaluation.objects.update(candidate="v666")

    answer = approve(approval)

    assert refusal(answer) == ALTERED
    assert "differ from the request in candidate" in answer.text
    assert "candidate is v666 in the database, but v2" in reported()
    assert model.reigns.count() == 1


def test_an_inserted_endorsement_is_no_second_person(agent, admin, action, approve):
    change_agent_policy(agent=agent, policy={"required_approvals": 2}, actor=SHELL)
    Endorsement.objects.create(approval=action.approval, person=admin, at=timezone.now())

    assert refusal(approve(action.approval_id)) == ALTERED
    assert f"endorsement:{action.approval_id} admin is in the database" in reported()


def test_details_that_were_made_to_look_harmless_are_not_approved(action, approve):
    Action.objects.update(details_json='{"amount":9}')

    assert refusal(approve(action.approval_id)) == ALTERED
    assert "details_json is" in reported()


def test_a_request_that_is_marked_approved_cannot_be_claimed(api, agent, action):
    Approval.objects.update(recorded_status="approved", decided_at=timezone.now())

    assert refusal(api(agent).post(f"actions/{action.id}/claim", details=action.details)) == ALTERED


def test_a_claim_that_was_wiped_cannot_be_made_again(api, agent, action, approve):
    ok(approve(action.approval_id))
    gate.claim(action=action, details=action.details, actor=agent)
    Action.objects.update(claimed_at=None)

    assert refusal(api(agent).post(f"actions/{action.id}/claim", details=action.details)) == ALTERED


def test_a_request_outlasts_changes_of_key_but_not_a_forged_event(agent, action, approve, events):
    forged = gate.ask(action="promote", actor=agent)
    rotate_ledger_key(actor=SHELL)
    rotate_ledger_key(actor=SHELL)
    edit(events("approval.requested")[1].seq, signature=events("approval.requested")[0].signature)

    assert ok(approve(action.approval_id))["status"] == "approved"
    assert refusal(approve(forged.approval_id)) == ALTERED


def test_another_patch_is_not_started_and_another_tree_is_not_sealed(loop, admin):
    run = loop.register("SUPERVISED").start(loop.careful)
    Run.objects.update(patch=loop.careless.encode())
    assert refusal(loop.decide(run, admin)) == ALTERED

    Run.objects.update(patch=loop.careful.encode())
    run = loop.approve(run, admin)
    Attempt.objects.update(tree="0" * 40)
    assert refusal(loop.decide(run, admin)) == ALTERED
