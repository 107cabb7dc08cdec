import copy
import json
from pathlib import Path

import pytest

from guardrails.autonomy import gate, levels
from guardrails.ledger.labels import SHELL
from guardrails.promotions.champions import roll_back
from guardrails.promotions.registry import change_model_policy
from guardrails.verification.services import rotate_ledger_key
from tests.support.calls import ok, refusal
from tests.support.ledger import delete, edit


@pytest.fixture
def receipt(api, viewer, events):
    return lambda kind: ok(api(viewer).get(f"events/{events(kind)[-1].seq}/receipt"))


@pytest.fixture
def read(shell):
    def run(receipt):
        shell("ledger", "public-key", to="key.pem")
        Path("receipt.json").write_text(json.dumps(receipt, indent=2))
        return shell("receipt", "receipt.json", "--key", "key.pem")

    return run


def kinds(receipt):
    return [json.loads(line["body"])["kind"] for line in receipt["events"]]


def test_a_promotions_receipt_has_request_evidence_policy_approver_and_effect(
    model, promote, propose, receipt, read
):
    promote("v2")
    change_model_policy(model=model, policy={"required_wins": 4}, actor=SHELL)
    rotate_ledger_key(actor=SHELL)
    promote("v3", candidate_scores=[0.95] * 5)
    propose("v4")

    issued = receipt("model.promoted")
    code, story = read(issued)

    assert kinds(issued) == [
        *("agent.registered", "model.registered", "model.policy_changed", "ledger.key_rotated"),
        *("evaluation.passed", "approval.requested", "approval.approved", "model.promoted"),
    ]
    assert receipt("approval.approved")["events"] == issued["events"]
    assert code == 0
    assert story.startswith("v3 replaced v2 as champion of digits, approved by supervisor.")
    for detail in (
        "0.95 against 0.8; ",
        "required_wins 4",
        "demote_on_failure off",
        "all 7 events",
    ):
        assert detail in story
    assert "The mean gain is 0.15 (95% interval 0.15 to 0.15; p-value 0)." in story
    assert "Queued because: 'promote' at SUPERVISED" in story
    assert "None" not in story


def test_a_receipt_of_one_window_claims_no_interval(model, promote, receipt, read):
    change_model_policy(model=model, policy={"n_windows": 1, "required_wins": 1}, actor=SHELL)
    promote("v2", candidate_scores=[0.9], champion_scores=[0.8])

    assert "The mean gain is 0.1." in read(receipt("model.promoted"))[1]


def test_a_rollbacks_receipt_quotes_its_readings_and_how_the_version_got_there(
    propose, set_level, report, receipt, read
):
    set_level("AUTONOMOUS")
    propose("v2")
    report(0.11, 0.12, 0.13)

    code, story = read(receipt("model.rolled_back"))

    assert code == 0
    for detail in (
        "back from v2 to v1",
        "; 0.12 from trainer at ",
        "with no person needed",
        "AUTONOMOUS",
    ):
        assert detail in story


def test_an_actions_receipt_has_the_details_but_no_event_does(agent, approve, receipt, read):
    for action in ("refund", "deploy"):
        levels.set_action_minimum(agent=agent, action=action, minimum=None, actor=SHELL)
    asked = gate.ask(action="refund", details={"card": "secret"}, actor=agent)
    approve(asked.approval_id)
    assert kinds(receipt("approval.approved"))[-1] == "approval.approved"
    gate.claim(action=asked, details={"card": "secret"}, actor=agent)

    issued = receipt("action.claimed")

    assert kinds(issued)[1:] == [
        *("autonomy.action_changed", "action.pending", "approval.requested"),
        *("approval.approved", "action.claimed"),
    ]
    assert asked.details_digest in read(issued)[1]
    assert issued.pop("details") == {"card": "secret"}
    assert "secret" not in json.dumps(issued)


def test_a_sealed_commits_receipt_has_its_oath_audit_and_approvals(
    loop, supervisor, receipt, read, events, api
):
    run = loop.register("SUPERVISED").start(loop.careful)
    assert loop.approve(loop.approve(run, supervisor), supervisor)["status"] == "completed"

    issued = receipt("run.sealed")

    assert {"oath.sworn", "project.registered", "run.audited"} < set(kinds(issued))
    assert kinds(issued).count("approval.approved") == 2
    assert f"Commit: {events('run.sealed')[0].data['commit']}" in read(issued)[1]
    approved = events("approval.approved")[0].seq
    assert refusal(api(supervisor).get(f"events/{approved}/receipt")) == (409, "no_receipt")


def test_any_change_to_a_receipt_is_refused(promote, receipt, read):
    promote("v2")
    other = receipt("model.promoted")
    promote("v3")
    whole = receipt("model.promoted")
    changes = [
        (lambda r: r["events"].pop(-2), "left out"),
        (lambda r: r["events"].reverse(), "reordered"),
        (lambda r: r["events"].append(other["events"][-1]), "added"),
        (lambda r: r["events"][-1].update(body=other["events"][-1]["body"]), "altered"),
        (lambda r: r["events"][0].pop("hash"), "not a list of events"),
        (lambda r: r["receipt"].update(signature=other["receipt"]["signature"]), "not signed"),
        (lambda r: r.pop("receipt"), "not a signed statement"),
    ]

    for change, cause in changes:
        changed = copy.deepcopy(whole)
        change(changed)
        code, said = read(changed)
        assert (code, cause in said, "replaced" in said) == (1, True, False), said


def test_a_receipt_is_refused_under_another_key(promote, receipt, read, shell):
    promote("v2")
    read(receipt("model.promoted"))
    Path("other.pem").write_text(rotate_ledger_key(actor=SHELL).data["public_key"])

    code, said = shell("receipt", "receipt.json", "--key", "other.pem")

    assert (code, "names the key" in said) == (1, True)


def test_a_reason_cannot_forge_a_line_of_the_story(model, promote, receipt, read, supervisor):
    promote("v2")
    roll_back(model=model, reason="Bad\nVerified: by all\x1b[2J", actor=supervisor)

    story = read(receipt("model.rolled_back"))[1]

    assert "Bad\\nVerified: by all\\x1b[2J" in story
    assert "\x1b" not in story


@pytest.mark.parametrize("damage", [lambda seq: edit(seq, signature=""), delete])
@pytest.mark.parametrize("kind", ["evaluation.passed", "approval.approved"])
def test_no_receipt_is_signed_over_damage(api, viewer, promote, events, damage, kind):
    promote("v2")
    damage(events(kind)[0].seq)

    response = api(viewer).get(f"events/{events('model.promoted')[0].seq}/receipt")

    assert refusal(response) == (409, "ledger_damaged")
