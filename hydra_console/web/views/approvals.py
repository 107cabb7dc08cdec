"""The list of requests, and the page on which one is decided."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from guardrails.approvals import queries, services
from guardrails.approvals.kinds import kind_of
from guardrails.approvals.models import Approval, Status
from guardrails.approvals.operations import APPROVE, REJECT, WITHDRAW
from guardrails.ledger.queries import events_about
from hydra_console.narration import called
from hydra_console.web.commands import curl
from hydra_console.web.decisions import presentation_of
from hydra_console.web.forms import Done, ServiceForm, text_field
from hydra_console.web.inbox import Item, Urgency, Waiting
from hydra_console.web.pages import Request, page
from hydra_console.web.paging import paged

NEARLY_EXPIRED = timedelta(hours=1)


class Answer(ServiceForm[Approval]):
    """A form that ends a request, or helps to."""

    about = Approval

    def objection(self) -> str | None:
        if self.subject.status != Status.PENDING:
            return queries.ending(self.subject)
        return super().objection()

    def done(self, message: str) -> Done:
        return Done(message, to=reverse("approval", args=[self.subject.id]))


class Approve(Answer):
    operation = APPROVE

    digest = forms.CharField(widget=forms.HiddenInput)
    comment = text_field("Comment", required=False)

    def prepare(self) -> None:
        self.initial["digest"] = self.subject.digest

    def button(self) -> str:
        consequence = presentation_of(self.request, self.subject).button()
        return f"Add my approval: {consequence}" if self._others_needed() > 0 else consequence

    def explanation(self) -> str:
        return presentation_of(self.request, self.subject).consequence()

    def objection(self) -> str | None:
        approval = self.subject
        if objection := super().objection() or queries.approval_objection(approval, self.actor):
            return objection
        if self.actor.name in queries.approvers(approval) and self._others_needed() > 0:
            return "You have approved this. It waits for someone else."
        return kind_of(approval).staleness(approval)

    def perform(self, **fields: Any) -> Done:
        approval = services.approve(approval=self.subject, **fields, actor=self.actor)
        if approval.status == Status.PENDING:
            return self.done("Your approval is recorded. The request still needs another.")
        return self.done(f"Approved: {approval.summary}.")

    def _others_needed(self) -> int:
        approvers = {*queries.approvers(self.subject), self.actor.name}
        return queries.required_approvals(self.subject) - len(approvers)


class Reject(Answer):
    operation = REJECT
    tone = "danger"

    reason = text_field("Reason", "The agent receives it.")

    def button(self) -> str:
        return "Reject this request"

    def perform(self, **fields: Any) -> Done:
        services.reject(approval=self.subject, **fields, actor=self.actor)
        return self.done(f"Rejected: {self.subject.summary}.")


class Withdraw(Answer):
    operation = WITHDRAW
    tone = "plain"

    reason = text_field("Reason", required=False)

    def button(self) -> str:
        return "Withdraw my request"

    def objection(self) -> str | None:
        if self.subject.requested_by != self.actor.label:
            return "Only whoever made a request may withdraw it."
        return super().objection()

    def perform(self, **fields: Any) -> Done:
        services.withdraw(approval=self.subject, **fields, actor=self.actor)
        return self.done("Your request is withdrawn.")


@page
def approvals(request: Request) -> HttpResponse:
    status, agent = request.GET.get("status", ""), request.GET.get("agent", "")
    rows = Approval.objects.select_related("agent")
    rows = rows.filter(agent__name__iexact=agent) if agent else rows
    context = {
        "approvals": paged(request, rows.with_status(status) if status in Status.values else rows),
        "statuses": Status.values,
        "status": status,
        "agent": agent,
        "command": curl("actions", {"action": "promote", "details": {"note": "A first try"}}),
    }
    return render(request, "approvals/list.html", context)


@page
def approval(request: Request, id: UUID) -> HttpResponse:
    approval = get_object_or_404(queries.all_approvals(), id=id)
    presentation = presentation_of(request, approval)
    evidence = {"approval": approval, **presentation.context()}
    is_own = approval.requested_by == request.user.label
    context = {
        "approval": approval,
        "evidence": render_to_string(presentation.template, evidence, request),
        "approvers": queries.approvers(approval),
        "required": queries.required_approvals(approval),
        "approve": Approve(request, approval),
        "reject": Reject(request, approval),
        "others": [*presentation.other_answers(), *([Withdraw(request, approval)] * is_own)],
        "events": events_about(approval),
    }
    return render(request, "approvals/decision.html", context)


def waiting_requests() -> Waiting:
    return Waiting(Approval.objects.waiting().order_by("expires_at"), _as_item)


def _as_item(approval: Approval) -> Item:
    is_late = approval.expires_at - timezone.now() < NEARLY_EXPIRED
    return Item(
        kind=approval.kind,
        title=approval.summary,
        detail=f"Asked by {called(approval.requested_by)}",
        url=reverse("approval", args=[approval.id]),
        since=approval.created_at,
        due=approval.expires_at,
        urgency=Urgency.SOON if is_late else Urgency.WAITING,
    )
