"""Approving an action with other details, or together with a grant."""

from collections.abc import Mapping
from typing import Any, cast

from guardrails.accounts.models import Actor, Person
from guardrails.approvals import services
from guardrails.approvals.models import Approval
from guardrails.approvals.operations import APPROVE
from guardrails.approvals.queries import approvers, sole_approver_objection
from guardrails.autonomy import events, grants
from guardrails.autonomy.gate import ActionKind, canonical_details
from guardrails.autonomy.judging import asking_again
from guardrails.ledger.writing import Recorder
from guardrails.refusals import ConflictError, InvalidError
from guardrails.rules.autonomy import Answer
from guardrails.rules.text import require_text
from guardrails.rules.verifying import sha256


def approve(
    *,
    approval: Approval,
    digest: str,
    comment: str = "",
    details: Any = None,
    grant: Mapping[str, Any] | None = None,
    actor: Actor,
) -> Approval:
    """As `approvals.services.approve`. If `details` or `grant` is refused, nothing is approved."""
    APPROVE.require(actor, approval)
    if (details is not None or grant is not None) and approval.kind != ActionKind.name:
        raise InvalidError("Only an action can be amended or granted.")
    if details is not None and grant is not None:
        raise InvalidError("Give `details` or `grant`, and not both.")
    if details is not None and not isinstance(details, Mapping):
        raise InvalidError("The new details must be a JSON object.")
    amended_json = None if details is None else canonical_details(details).text.decode()
    terms = None if grant is None else grants.Terms(**grant)
    with APPROVE.writing(actor, approval) as record:
        comment = require_text(comment, "The comment", optional=True)
        services.require_approvable(approval, digest, actor, record)
        if amended_json and amended_json != approval.action.details_json:
            _amend(approval, amended_json, actor, record)
        services.endorse(approval, comment, actor, record)
        if terms:
            grants.give(approval, terms, cast(Person, actor), record)
    return approval


def amendment_objection(approval: Approval, actor: Actor) -> str | None:
    """Why `actor` may not change this request's details, whatever the new ones are."""
    if not approval.action.amendable:
        return "The agent did not offer to take other details. Reject it, and say what to ask for."
    if objection := sole_approver_objection(approval, actor):
        return f"Only someone whose yes would suffice may change the details. {objection}"
    if set(approvers(approval)) - {actor.name}:
        return "Someone else has approved these details, so they cannot be changed."
    return None


def _amend(approval: Approval, amended_json: str, actor: Actor, record: Recorder) -> None:
    if objection := amendment_objection(approval, actor):
        raise ConflictError(objection, code="not_amendable")
    action = approval.action
    action.amended_json, action.amended_digest = amended_json, sha256(amended_json)
    # From here on, whatever judges the request judges the new details.
    judgement = asking_again(action).judge()
    if judgement.answer is Answer.DENIED or judgement.is_unevaluable:
        objection = judgement.reason
    if objection := objection or sole_approver_objection(approval, actor):
        raise ConflictError(
            f"You cannot approve the new details, so nothing was done. {objection}",
            code="amendment_refused",
        )
    action.save()
    record(
        events.ActionAmended,
        action,
        agent=action.agent.name,
        action=action.name,
        details_digest=action.details_digest,
        amended_digest=action.amended_digest,
    )
