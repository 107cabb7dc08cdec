"""A request is opened once and ends once."""

import uuid
from collections.abc import Collection, Iterable, Mapping
from datetime import timedelta
from typing import Any

from django.core.exceptions import ObjectDoesNotExist

from guardrails.accounts.models import Actor, Agent, Person
from guardrails.approvals import events
from guardrails.approvals.kinds import kind_of
from guardrails.approvals.models import Approval, Status
from guardrails.approvals.operations import APPROVE, REJECT, WITHDRAW
from guardrails.approvals.queries import (
    about,
    approval_objection,
    approvers,
    ending,
    required_approvals,
)
from guardrails.approvals.referrals import refer
from guardrails.ledger.background import skipping_on_error
from guardrails.ledger.labels import SYSTEM
from guardrails.ledger.tables import comparable
from guardrails.ledger.vouching import AlteredError, require_as_recorded
from guardrails.ledger.writing import Recorder, writing
from guardrails.refusals import ConflictError, ForbiddenError, InvalidError, ThrottledError
from guardrails.rules import chain
from guardrails.rules.text import require_text

MOST_WAITING = 1000  # per agent
MOST_REJECTED = 100  # at once
ENDINGS: dict[Status, type[events.ApprovalEnded]] = {
    Status.APPROVED: events.ApprovalApproved,
    Status.REJECTED: events.ApprovalRejected,
    Status.EXPIRED: events.ApprovalExpired,
    Status.STALE: events.ApprovalStale,
    Status.WITHDRAWN: events.ApprovalWithdrawn,
}


def open_request(
    kind: str, agent: Agent, record: Recorder, *, summary: str, request: Mapping[str, Any]
) -> Approval:
    """Queue a request. `request` is exactly what is asked, with its evidence; it is public.

    Call `referrals.announce` once the rows that it is about are stored.
    """
    if agent.approvals.waiting().count() >= MOST_WAITING:
        raise ThrottledError(
            f"{agent.name} has {MOST_WAITING:,} requests waiting already. Withdraw some, or wait.",
            code="queue_full",
        )
    identity = uuid.uuid4()
    approval = agent.approvals.create(
        id=identity,
        kind=kind,
        summary=summary,
        request=chain.plain(request),
        digest=_digest(identity, kind, agent, request),
        requested_by=record.actor.label,
        created_at=record.now,
        expires_at=record.now + timedelta(seconds=agent.approval_expiry_seconds),
    )
    record(
        events.ApprovalRequested,
        approval,
        **about(approval),
        request=request,
        expires_at=approval.expires_at,
    )
    return approval


def approve(*, approval: Approval, digest: str, comment: str = "", actor: Actor) -> Approval:
    """Add one person's yes. The last one needed makes the request take effect."""
    with APPROVE.writing(actor, approval) as record:
        comment = require_text(comment, "The comment", optional=True)
        require_approvable(approval, digest, actor, record)
        endorse(approval, comment, actor, record)
    return approval


def require_approvable(approval: Approval, digest: str, actor: Actor, record: Recorder) -> None:
    require_waiting(approval)
    if digest != approval.digest:
        raise ConflictError(
            "The digest is not this request's, so this is not what you read. Read it again.",
            code="digest_mismatch",
        )
    _require_unaltered(approval)
    if objection := approval_objection(approval, actor):
        raise ForbiddenError(objection, code="own_request")
    if reason := kind_of(approval).staleness(approval):
        end_request(approval, Status.STALE, record.as_system(), reason=reason)
        raise record.keeping(ConflictError(ending(approval), code=Status.STALE))


def endorse(approval: Approval, comment: str, actor: Actor, record: Recorder) -> None:
    """Store one approval, and end the request if it is enough. Call `require_approvable` first."""
    assert isinstance(actor, Person)
    refer(approval, record)  # in case no worker has yet
    _, is_new = approval.endorsements.get_or_create(
        person=actor, defaults={"comment": comment, "at": record.now}
    )
    said: dict[str, Any] = {
        "approvers": approvers(approval),
        "comment": comment,
        "self_approved": approval.requested_by == actor.label,
    }
    if len(approvers(approval)) >= required_approvals(approval):
        said |= kind_of(approval).approval_data(approval)
        end_request(approval, Status.APPROVED, record, **said)
    elif is_new:
        required = required_approvals(approval)
        record(events.ApprovalEndorsed, approval, **about(approval), required=required, **said)


def reject(*, approval: Approval, reason: str, actor: Actor) -> Approval:
    with REJECT.writing(actor, approval) as record:
        reason = require_text(reason, "A reason")
        require_waiting(approval)
        end_request(approval, Status.REJECTED, record, reason=reason)
    return approval


def reject_several(*, approvals: Collection[Approval], reason: str, actor: Actor) -> list[Approval]:
    """Return those that were rejected. One that has ended meanwhile is left as it is."""
    with REJECT.writing(actor) as record:
        reason = require_text(reason, "A reason")
        if not 1 <= len(approvals) <= MOST_REJECTED:
            raise InvalidError(f"Choose from 1 to {MOST_REJECTED} requests to reject.")
        chosen = [approval.pk for approval in approvals]
        waiting = list(Approval.objects.waiting().filter(pk__in=chosen).select_related("agent"))
        for approval in waiting:
            REJECT.require(actor, approval)
            end_request(approval, Status.REJECTED, record, reason=reason)
    return waiting


def withdraw(*, approval: Approval, reason: str = "", actor: Actor) -> Approval:
    with WITHDRAW.writing(actor, approval) as record:
        if actor.label != approval.requested_by:
            raise ForbiddenError("Only whoever made a request may withdraw it.")
        reason = require_text(reason, "The reason", optional=True)
        require_waiting(approval)
        end_request(approval, Status.WITHDRAWN, record, reason=reason)
    return approval


def expire_lapsed() -> None:
    """Record the expiry of each request whose time has run out."""
    for pk in Approval.objects.lapsed().values_list("pk", flat=True):
        with skipping_on_error(f"expiring approval:{pk}"), writing(SYSTEM) as record:
            if approval := Approval.objects.lapsed().filter(pk=pk).first():
                end_request(approval, Status.EXPIRED, record)


def make_stale(approvals: Iterable[Approval], record: Recorder, *, reason: str) -> None:
    for approval in approvals:
        end_request(approval, Status.STALE, record.as_system(), reason=reason)


def require_waiting(approval: Approval) -> None:
    """Read `approval` again under the lock, and tell the loser of a race who won."""
    approval.refresh_from_db()
    if approval.status != Status.PENDING:
        raise ConflictError(ending(approval), code=approval.status)


def end_request(
    approval: Approval, status: Status, record: Recorder, *, reason: str = "", **data: Any
) -> None:
    if status == Status.REJECTED:
        refer(approval, record)
    approval.recorded_status = status
    approval.decided_by = record.actor.label
    approval.decided_at = record.now
    approval.reason = reason
    approval.save()
    record(ENDINGS[status], approval, **about(approval), reason=reason, **data)
    if status == Status.APPROVED:
        kind_of(approval).take_effect(approval, record)
    else:
        kind_of(approval).refused(approval, record)


def _require_unaltered(approval: Approval) -> None:
    """The request and its endorsements are as signed, and its rows still say what it says."""
    require_as_recorded(
        [approval], Approval.objects.filter(pk=approval.pk), approval.endorsements.all()
    )
    try:
        live = kind_of(approval).rebuild(approval)
    except ObjectDoesNotExist:
        raise AlteredError("What this request is about is no longer stored.") from None
    # A request from an older release lacks the fields that were added since.
    request = {name: live.get(name, asked) for name, asked in approval.request.items()}
    if _digest(approval.id, approval.kind, approval.agent, request) != approval.digest:
        names = [n for n in request if comparable(request[n]) != comparable(approval.request[n])]
        raise AlteredError(f"Its rows differ from the request in {', '.join(names)}.")


def _digest(identity: uuid.UUID, kind: str, agent: Agent, request: Mapping[str, Any]) -> str:
    asked = {"id": identity, "kind": kind, "agent": agent.name, "request": comparable(request)}
    return chain.digest(asked)
