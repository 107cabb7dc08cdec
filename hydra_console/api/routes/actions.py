from datetime import UTC
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.response import Response

from guardrails.accounts.roles import PEOPLE_AND_AGENT
from guardrails.approvals.models import Status
from guardrails.approvals.queries import comments, ending
from guardrails.autonomy import gate, sessions
from guardrails.autonomy.compiled import TO_RULEBOOK
from guardrails.autonomy.contents import contents_for
from guardrails.autonomy.models import Action
from guardrails.autonomy.operations import ASK, CLAIM, ERASE_DETAILS
from guardrails.ledger.queries import refuse_if_halted
from guardrails.refusals import ConflictError
from guardrails.rules import chain
from guardrails.rules.autonomy import Answer
from hydra_console.api.endpoints import Route, endpoint, find, reader, rendered
from hydra_console.api.fields import Boolean, Flat, Input, OrNull, Reason, Text, Time
from hydra_console.api.paging import Paging
from hydra_console.api.polling import Polled
from hydra_console.api.problems import problem
from hydra_console.api.waiting import Wait, hold_while_pending


class ActionOut(Flat):
    id = serializers.UUIDField()
    agent = Text(source="agent.name")
    action = Text(source="name")
    status = Text(help_text="allowed, denied, claimed, or the status of its approval.")
    reason = serializers.SerializerMethodField()
    approval = serializers.UUIDField(source="approval_id", allow_null=True)
    details = serializers.SerializerMethodField(
        required=False, help_text="Null if erased or private."
    )
    details_digest = Text()
    created_at = Time(default_timezone=UTC)
    title = serializers.SerializerMethodField(required=False, help_text="Made from the details.")
    session = OrNull()
    amendable = serializers.BooleanField()
    rule = OrNull(help_text="The rule that decided.")
    rulebook = OrNull()
    rulebook_version = serializers.IntegerField(allow_null=True)
    amended = serializers.SerializerMethodField(help_text="Whether an approver changed it.")
    amended_details = serializers.SerializerMethodField(required=False)
    grant = serializers.UUIDField(source="grant_id", allow_null=True, help_text="That allowed it.")
    comments = serializers.SerializerMethodField(help_text="Of its approvers.")

    @extend_schema_field(serializers.JSONField(allow_null=True))
    def get_details(self, action: Action) -> Any:
        return contents_for(reader.get(), action).details

    @extend_schema_field(serializers.JSONField(allow_null=True))
    def get_amended_details(self, action: Action) -> Any:
        return contents_for(reader.get(), action).amended_details

    def get_amended(self, action: Action) -> bool:
        return bool(action.amended_digest)

    def get_comments(self, action: Action) -> list[str]:
        approval = action.approval
        return comments(approval) if approval and approval.status != Status.PENDING else []

    def get_title(self, action: Action) -> str:
        return contents_for(reader.get(), action).title

    def get_reason(self, action: Action) -> str:
        approval = action.approval
        if approval and approval.status != Status.PENDING:
            return ending(approval)
        return f"{action.reason} {approval.shortage}".strip() if approval else action.reason


class AnswerOut(ActionOut):
    """Only asking and claiming can say `allowed`: reading a record never permits anything."""

    allowed = serializers.SerializerMethodField()

    def get_allowed(self, action: Action) -> bool:
        return action.status in (Answer.ALLOWED, "claimed")

    @extend_schema_field(serializers.JSONField(allow_null=True))
    def get_details(self, action: Action) -> Any:
        """What the agent may act on."""
        contents = contents_for(reader.get(), action)
        return contents.final_details if action.claimed_at else contents.details


class ClaimIn(Input):
    details = serializers.JSONField(required=False)

    def validate_details(self, details: Any) -> chain.Canonical:
        return gate.canonical_details(details)


class ActionIn(ClaimIn):
    action = Text()
    session = Text(required=False, help_text="Any text that groups the agent's calls.")
    amendable = Boolean(required=False, help_text="Whether an approver may change the details.")


class ActionFilter(Paging):
    agent = Text(required=False)
    session = Text(required=False)
    q = Text(required=False, help_text="A text in the name or the details, such as a command.")


class Permitting(Route):
    largest_body = 8 * gate.LARGEST_DETAILS  # room for escapes and indentation

    def replay(self, first: Response) -> Response:
        if first.data.get("allowed"):
            refuse_if_halted()
            action = find(Action, id=first.data["id"])
            if reason := gate.voidness(action):
                raise ConflictError(f"That permission has ended. {reason} Ask again.", code="void")
            if action.amendable:  # Details are never stored with an answer, but it must have them.
                first.data["details"] = contents_for(self.actor, action).final_details
        return first


class Actions(Permitting):
    @endpoint(query=ActionFilter, answer=ActionOut)
    def get(self, agent: str = "", session: str = "", q: str = "") -> QuerySet[Action]:
        """List what was asked of the gate, newest first."""
        actions = PEOPLE_AND_AGENT.narrow(self.actor, _actions())
        actions = actions.prefetch_related("approval__endorsements")
        actions = actions.filter(session=session) if session else actions
        actions = sessions.mentioning(actions, q, self.actor) if q else actions
        return actions.filter(agent__name__iexact=agent) if agent else actions

    @endpoint(performs=ASK, body=ActionIn, answer=AnswerOut, status=201, frequent=True)
    def post(self, **fields: Any) -> Response:
        """Ask the gate: 201 is allowed, 202 is waiting for a person, and 403 is denied."""
        action = gate.ask(**fields, actor=self.actor)
        answer = rendered(AnswerOut, action)
        if action.answer == Answer.DENIED:
            return problem(403, "denied", action.reason, **answer)
        return Response(answer, 201 if action.answer == Answer.ALLOWED else 202)


class OneAction(Polled):
    @endpoint(query=Wait, answer=ActionOut)
    def get(self, id: UUID, wait: float = 0) -> Action:
        """Read what became of an action."""
        action = find(_actions(), id=id)
        PEOPLE_AND_AGENT.require(self.actor, "read an action", agent=action.agent)
        self.true_until = action.approval.expires_at if action.approval else None
        hold_while_pending(self.request, action.approval, wait)
        return action


class ActionClaim(Permitting):
    @endpoint(performs=CLAIM, body=ClaimIn, answer=AnswerOut)
    def post(self, id: UUID, **fields: Any) -> Action:
        """Claim an approved action, once. Quote the details that were asked for.

        The answer's `details` are the ones that were approved, which an approver may have amended.
        """
        return gate.claim(action=find(Action, id=id), **fields, actor=self.actor)


class ActionErasure(Route):
    @endpoint(performs=ERASE_DETAILS, body=Reason, answer=ActionOut)
    def post(self, id: UUID, reason: str) -> Action:
        """Erase an action's details. Their digest stays in the ledger."""
        return gate.erase_details(action=find(Action, id=id), reason=reason, actor=self.actor)


def _actions() -> QuerySet[Action]:
    return Action.objects.select_related(f"agent__{TO_RULEBOOK}", "approval")
