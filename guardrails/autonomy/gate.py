"""The action gate: an agent asks, perhaps waits for people, and claims what they approved."""

import hashlib
import json
from datetime import timedelta
from typing import Any, cast

from django.db.models import QuerySet
from django.utils import timezone

from guardrails.accounts.models import Actor, Agent, Team
from guardrails.approvals.events import ApprovalApproved
from guardrails.approvals.kinds import Kind
from guardrails.approvals.models import Approval, Status
from guardrails.approvals.queries import approvers, ending
from guardrails.approvals.referrals import announce
from guardrails.approvals.services import make_stale, open_request
from guardrails.autonomy import events, grants
from guardrails.autonomy.compiled import TO_RULEBOOK, most_approvals, rulebook_of, rules_name_teams
from guardrails.autonomy.judging import Question, asking_again
from guardrails.autonomy.models import Action, Grant
from guardrails.autonomy.operations import ASK, CLAIM, ERASE_DETAILS
from guardrails.autonomy.queries import effective_level, interruption
from guardrails.autonomy.sessions import LONGEST_SESSION
from guardrails.autonomy.titles import plain_summary
from guardrails.ledger.models import Event
from guardrails.ledger.prepared import Prepared, insert_one
from guardrails.ledger.queries import events_about, time_lost_after
from guardrails.ledger.vouching import require_as_recorded
from guardrails.ledger.writing import Recorder
from guardrails.refusals import ConflictError, LimitError
from guardrails.rules import chain
from guardrails.rules.autonomy import Answer, AutonomyLevel
from guardrails.rules.identifiers import time_ordered_id
from guardrails.rules.rulebooks.judging import Judgement
from guardrails.rules.text import require_line, require_text
from guardrails.rules.verifying import sha256

LARGEST_DETAILS = 64 * 1024  # bytes of canonical JSON
ANSWERS: dict[Answer, type[events.ActionAnswered]] = {
    Answer.ALLOWED: events.ActionAllowed,
    Answer.PENDING: events.ActionPending,
    Answer.DENIED: events.ActionDenied,
}
QUOTED_IF_SET = ("session", "amendable", "rule", "rulebook", "rulebook_version")


def ask(
    *,
    action: str,
    details: Any = None,
    session: str = "",
    amendable: bool = False,
    actor: Actor,
) -> Action:
    """Answer `allowed`, `pending` or `denied`. Every answer is recorded, a denial too."""
    with ASK.writing(actor, actor) as record:
        [agent] = _agent(cast(Agent, actor).pk)
        name = require_line(action, "The action")
        details_json = canonical_details(details).text.decode()
        session = require_line(session, "The session", longest=LONGEST_SESSION, optional=True)
        # Rules judge the details as they are stored, so that judging again gives the same answer.
        question = Question(agent, name, json.loads(details_json), session)
        decision, rulebook = question.judge(), question.rulebook
        asked = Action(
            id=time_ordered_id(),
            agent=agent,
            name=name,
            details_json=details_json,
            details_digest=hashlib.sha256(details_json.encode()).hexdigest(),
            answer=decision.answer,
            reason=decision.reason,
            level=question.call.level,
            created_at=record.now,
            session=session,
            amendable=amendable,
            rule=decision.rule or "",
            rulebook=rulebook.name if rulebook else "",
            rulebook_version=rulebook.version if rulebook else None,
        )
        if session and decision.answer is Answer.PENDING and (open_one := _still_open(asked)):
            return open_one
        optional = {name: getattr(asked, name) for name in QUOTED_IF_SET}
        if decision.answer is Answer.PENDING and (grant := _grant_for(asked, decision, record)):
            optional["grant"] = grant.id
        if asked.answer == Answer.ALLOWED:
            optional |= question.apply(decision, record)
        record(
            ANSWERS[Answer(asked.answer)],
            asked,
            **_about(asked),
            level=question.call.level,
            reason=asked.reason,
            **_those_set(optional),
        )
        if asked.grant:
            grants.count_use(asked.grant, record)
        if asked.answer == Answer.PENDING:
            asked.approval = open_request(
                ActionKind.name,
                agent,
                record,
                summary=plain_summary(asked),
                request={"id": asked.id, "action": name, "details_digest": asked.details_digest},
            )
        insert_one(asked)
        if asked.approval:
            announce(asked.approval, record)
        return asked


def claim(*, action: Action, details: Any = None, actor: Actor) -> Action:
    """Use an approval up. It quotes what was asked, and may then act on `final_details`."""
    with CLAIM.writing(actor, action) as record:
        action.refresh_from_db()
        approval = _require_approved(action)
        _require_as_recorded(action, approval)
        claimed_digest = _digest(details)
        if claimed_digest != action.details_digest:
            record(events.ClaimMismatch, action, **_about(action), claimed_digest=claimed_digest)
            raise record.keeping(
                ConflictError(
                    "These are not the details that were approved. This is an integrity failure.",
                    code="details_mismatch",
                )
            )
        if action.claimed_at:
            raise ConflictError("This approval has been claimed already.", code="already_claimed")
        if reason := voidness(action):
            raise ConflictError(f"The approval is void. {reason} Ask again.", code="void")
        question = asking_again(action)
        # A budget caps only what is allowed unasked.
        applied = _those_set(question.apply(question.judge(), record, spend=False))
        action.claimed_at = record.now
        action.save()
        record(events.ActionClaimed, action, **_about(action), approval=approval.id, **applied)
    return action


def erase_details(*, action: Action, reason: str, actor: Actor) -> Action:
    """Forget details that should never have been sent. Their digest stays in the ledger."""
    with ERASE_DETAILS.writing(actor, action) as record:
        reason = require_text(reason, "A reason")
        action.refresh_from_db()
        action.details_json = action.amended_json = ""
        action.save()
        record(events.DetailsErased, action, **_about(action), reason=reason)
        waiting = Approval.objects.waiting().filter(action=action)
        make_stale(waiting, record, reason="Its details were erased, so nobody can judge it.")
    action.refresh_from_db()
    return action


def voidness(action: Action) -> str | None:
    """Why a permission that was once given, by the gate or by people, no longer holds."""
    agent, approval = action.agent, action.approval
    given = _permitting_event(action)
    if reason := interruption(agent, level=action.level, since=given.seq):
        return reason
    if action.details_erased and rulebook_of(agent):
        return "Its details were erased, so the rulebook cannot judge it."
    if action.details_erased and action.amended_digest:
        return "The details that were approved have been erased."
    if action.grant and (ended := grants.end_reason(action.grant)) not in (None, grants.USED_UP):
        return f"Its grant has ended. {ended}"
    now = asking_again(action).judge()
    if now.answer is Answer.DENIED or not (approval or action.grant or now.allowed):
        return now.reason
    if approval and now.approvals > len(approvers(approval)):
        return f"It now needs {now.approvals} approvals: {now.reason}"
    for name, needed in now.teams.items():
        members = Team.objects.get(name=name).members
        if approval and members.filter(name__in=approvers(approval)).count() < needed:
            return f"It now needs {needed} of the team {name}: {now.reason}"
    window = agent.claim_window_seconds
    waited = timezone.now() - given.at + time_lost_after(given.seq)
    if approval and waited > timedelta(seconds=window):
        return f"It had to be claimed within {window:,} seconds of its approval."
    return None


class ActionKind(Kind):
    name = "action"
    related = (f"action__agent__{TO_RULEBOOK}",)

    def required_approvals(self, approval: Approval) -> int:
        action, own = approval.action, approval.agent.required_approvals
        # A list asks this for each row, and judging takes a few queries.
        if action.details_erased or most_approvals(action.agent, action.name) <= own:
            return own
        return max(own, asking_again(action).judge().approvals)

    def rule_teams(self, approval: Approval) -> dict[str, int] | None:
        action = approval.action
        if not rules_name_teams(action.agent):
            return {}
        return None if action.details_erased else asking_again(action).teams()

    def rebuild(self, approval: Approval) -> dict[str, Any]:
        action = approval.action
        _require_as_recorded(action, approval)
        return {
            "id": action.id,
            "action": action.name,
            "details_digest": sha256(action.details_json),
        }

    def approval_data(self, approval: Approval) -> dict[str, Any]:
        return {"level": effective_level(approval.agent)}

    def staleness(self, approval: Approval) -> str | None:
        now = asking_again(approval.action).judge()
        return now.reason if now.answer is Answer.DENIED else None

    def take_effect(self, approval: Approval, record: Recorder) -> None:
        approval.action.level = effective_level(approval.agent)
        approval.action.save()

    def refused(self, approval: Approval, record: Recorder) -> None:
        if approval.status == Status.REJECTED and approval.agent.grants.filter(ended_at=None):
            action = approval.action
            for grant in grants.covering(action, asking_again(action).judge(), record):
                grants.end(grant, "A request that it covers was rejected.", record)


@Prepared
def _agent(pk: int) -> QuerySet[Agent]:
    return Agent.objects.filter(pk=pk).select_related(TO_RULEBOOK).order_by()


def _still_open(asked: Action) -> Action | None:
    """The session's earlier request for the same, if it waits or can still be claimed."""
    fields = ("agent", "session", "name", "details_digest", "amendable")
    same = Action.objects.filter(**{name: getattr(asked, name) for name in fields})
    earlier = same.filter(answer=Answer.PENDING).exclude(details_json="").first()
    if earlier is None or earlier.status not in (Status.PENDING, Status.APPROVED):
        return None
    return None if earlier.status == Status.APPROVED and voidness(earlier) else earlier


def _grant_for(asked: Action, decision: Judgement, record: Recorder) -> Grant | None:
    """If a grant covers what would have to wait, make it allowed."""
    if grant := next(grants.covering(asked, decision, record), None):
        asked.grant, asked.answer = grant, Answer.ALLOWED
        asked.reason = (
            f"'{asked.name}' at {AutonomyLevel(asked.level).name} is allowed by "
            f"{grant.given_by.name}'s grant of {grant}."
        )
    return grant


def _permitting_event(action: Action) -> Event:
    approved = action.approval and events_about(action.approval).of(ApprovalApproved).first()
    return approved or events_about(action).earliest("seq")


def _require_approved(action: Action) -> Approval:
    approval = action.approval
    if approval is None:
        raise ConflictError(f"There is no approval to claim: {action.reason}", code="no_approval")
    if approval.status == Status.PENDING:
        raise ConflictError("This request is still waiting for a person.", code=Status.PENDING)
    if approval.status != Status.APPROVED:
        raise ConflictError(ending(approval), code=approval.status)
    return approval


def _require_as_recorded(action: Action, approval: Approval) -> None:
    stored = Action.objects.filter(pk=action.pk), Approval.objects.filter(pk=approval.pk)
    require_as_recorded([action, approval], *stored)


def canonical_details(details: Any) -> chain.Canonical:
    """This is slow for long details, so the API calls it before the write lock is taken."""
    text = chain.canonical({} if details is None else details)
    if len(text) > LARGEST_DETAILS:
        raise LimitError(f"Details may take {LARGEST_DETAILS:,} bytes at most, not {len(text):,}.")
    return chain.Canonical(text)


def _digest(details: Any) -> str:
    return chain.digest({} if details is None else details)


def _those_set(fields: dict[str, Any]) -> dict[str, Any]:
    """Most calls have no session or rule, and their events stay as short as without them."""
    return {name: value for name, value in fields.items() if value}


def _about(action: Action) -> dict[str, Any]:
    return {
        "agent": action.agent.name,
        "action": action.name,
        "details_digest": action.details_digest,
    }
