from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone
from rest_framework import serializers

from guardrails.accounts.roles import EVERYONE
from guardrails.approvals import queries, services
from guardrails.approvals.models import Approval, Status
from guardrails.approvals.operations import APPROVE, REJECT, WITHDRAW
from guardrails.approvals.teams import deciding_teams, escalates_at
from guardrails.autonomy import approving
from guardrails.autonomy.contents import request_title
from guardrails.autonomy.gate import canonical_details
from hydra_console.api.endpoints import Route, endpoint, find, reader
from hydra_console.api.fields import (
    Input,
    Integer,
    OrNull,
    Output,
    Reason,
    Stateless,
    Text,
    Time,
    Who,
)
from hydra_console.api.paging import Paging
from hydra_console.api.polling import Polled
from hydra_console.api.waiting import Wait, hold_while_pending
from hydra_console.output import links


class ApprovalOut(Stateless):
    id = serializers.UUIDField()
    kind = Text()
    agent = Text(source="agent.name")
    status = serializers.ChoiceField(Status.values)
    summary = Text()
    title = serializers.SerializerMethodField(help_text="Made from an action's details.")
    request = serializers.JSONField(help_text="What is asked, and its evidence.")
    digest = Text(help_text="Quote this to approve.")
    url = serializers.SerializerMethodField()
    requested_by = Who()
    created_at = Time()
    expires_at = Time()
    approvers = serializers.SerializerMethodField()
    comments = serializers.SerializerMethodField(help_text="Of its approvers.")
    required_approvals = serializers.SerializerMethodField()
    teams = serializers.SerializerMethodField(
        help_text="Those that may decide it now, if only some may."
    )
    warning = OrNull(help_text="That too few people could approve it.")
    decided_by = Who()
    decided_at = Time(allow_null=True)
    reason = Text(help_text="Why it was rejected, withdrawn or went stale.")

    def get_title(self, approval: Approval) -> str:
        return request_title(reader.get(), approval)

    def get_comments(self, approval: Approval) -> list[str]:
        return queries.comments(approval)

    def get_teams(self, approval: Approval) -> list[str]:
        is_waiting = approval.status == Status.PENDING
        return [team.name for team in deciding_teams(approval)] if is_waiting else []

    def get_url(self, approval: Approval) -> str:
        return links.page_url(approval.label)

    def get_approvers(self, approval: Approval) -> list[str]:
        return queries.approvers(approval)

    def get_required_approvals(self, approval: Approval) -> int:
        return queries.required_approvals(approval)


class ApprovalFilter(Paging):
    status = serializers.ChoiceField(Status.values, required=False, allow_blank=True)
    kind = Text(required=False)
    agent = Text(required=False)


class GrantIn(Input):
    scope = Text(help_text="`same` details, or whatever only this `rule` asks about.")
    seconds = Integer(help_text="A day at most.")
    uses = Integer(required=False, help_text="Besides this request. Without it, any number.")


class ApproveIn(Input):
    digest = Text()
    comment = Text(required=False, help_text="The agent receives it.")
    details = serializers.JSONField(required=False, help_text="In place of an amendable action's.")
    grant = GrantIn(required=False, help_text="Allow repeats of an action too.")

    def validate_details(self, details: Any) -> Any:
        canonical_details(details)  # refuses long ones before the write lock is taken
        return details


class RejectSeveralIn(Reason):
    approvals = serializers.ListField(
        child=serializers.UUIDField(), max_length=services.MOST_REJECTED
    )


class RejectedOut(Output):
    rejected = serializers.ListField(child=serializers.UUIDField())


class WithdrawIn(Input):
    reason = Text(required=False)


class Approvals(Route):
    @endpoint(query=ApprovalFilter, answer=ApprovalOut)
    def get(self, status: str = "", kind: str = "", agent: str = "") -> QuerySet[Approval]:
        """List requests for a person, newest first."""
        approvals = queries.all_approvals()
        approvals = approvals.with_status(status) if status else approvals
        wanted = {"kind": kind, "agent__name": agent}
        approvals = approvals.filter(**{field: value for field, value in wanted.items() if value})
        return EVERYONE.narrow(self.actor, approvals)


class OneApproval(Polled):
    @endpoint(query=Wait, answer=ApprovalOut)
    def get(self, id: UUID, wait: float = 0) -> Approval:
        """Read a request. While it waits, `Retry-After` says when to ask again."""
        approval = find(Approval.objects.select_related("agent"), id=id)
        EVERYONE.require(self.actor, "read a request", agent=approval.agent)
        self.true_until = approval.expires_at
        if (escalation := escalates_at(approval)) and escalation > timezone.now():
            self.true_until = min(escalation, approval.expires_at)
        hold_while_pending(self.request, approval, wait)
        return approval


class Approve(Route):
    @endpoint(performs=APPROVE, body=ApproveIn, answer=ApprovalOut)
    def post(self, id: UUID, **fields: Any) -> Approval:
        """Approve a request. It stays pending until enough people have."""
        return approving.approve(approval=find(Approval, id=id), **fields, actor=self.actor)


class Reject(Route):
    @endpoint(performs=REJECT, body=Reason, answer=ApprovalOut)
    def post(self, id: UUID, reason: str) -> Approval:
        """Reject a request. The agent receives the reason."""
        return services.reject(approval=find(Approval, id=id), reason=reason, actor=self.actor)


class RejectSeveral(Route):
    @endpoint(performs=REJECT, body=RejectSeveralIn, answer=RejectedOut)
    def post(self, approvals: list[UUID], reason: str) -> dict[str, Any]:
        """Reject several requests for one reason. Those that have ended are left as they are."""
        found = [find(Approval, id=each) for each in approvals]
        rejected = services.reject_several(approvals=found, reason=reason, actor=self.actor)
        return {"rejected": [each.id for each in rejected]}


class Withdraw(Route):
    @endpoint(performs=WITHDRAW, body=WithdrawIn, answer=ApprovalOut)
    def post(self, id: UUID, **fields: Any) -> Approval:
        """Withdraw your own request."""
        return services.withdraw(approval=find(Approval, id=id), **fields, actor=self.actor)
