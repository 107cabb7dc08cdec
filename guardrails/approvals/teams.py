"""Which teams decide a request, and which may read it. No answer here waits for a worker."""

from collections.abc import Collection
from datetime import datetime, timedelta

from django.utils import timezone

from guardrails.accounts.authority import is_outsider
from guardrails.accounts.models import Actor, Agent, Monitor, Team
from guardrails.approvals.kinds import kind_of
from guardrails.approvals.models import Approval, Status


def rule_teams(approval: Approval) -> dict[Team, int]:
    """Each team that a rule names, and how many of its people must approve."""
    is_waiting = approval.recorded_status == Status.PENDING
    named = kind_of(approval).rule_teams(approval) if is_waiting else None
    if named is None:
        asked = approval.referrals.filter(is_escalation=False).select_related("team")
        return {referral.team: 1 for referral in asked.order_by("team__name")}
    return {Team.objects.get(name=name): named[name] for name in sorted(named)}


def deciding_teams(approval: Approval) -> list[Team]:
    """The rules' teams, or else the owner and whom it has escalated to. Empty means anyone."""
    if by_rule := rule_teams(approval):
        return list(by_rule)
    if (owner := approval.agent.team) is None:
        return []
    due = escalates_at(approval)
    is_escalated = due and due <= (approval.decided_at or timezone.now())
    return [owner, owner.escalate_to] if is_escalated and owner.escalate_to else [owner]


def escalates_at(approval: Approval) -> datetime | None:
    """When the owner's delay ends. That changes nothing for a request with a rule's team."""
    owner = approval.agent.team
    if owner is None or owner.escalate_after_seconds is None:
        return None
    return approval.created_at + timedelta(seconds=owner.escalate_after_seconds)


def is_asked(team_ids: Collection[int], approval: Approval) -> bool:
    """Whether one of these teams has been asked, or is being asked now."""
    if not team_ids:
        return False
    if approval.referrals.filter(team__in=team_ids).exists():
        return True
    is_waiting = approval.status == Status.PENDING
    return is_waiting and any(team.pk in team_ids for team in deciding_teams(approval))


def is_private_from(reader: Actor, agent: Agent, approval: Approval | None) -> bool:
    """Whether `agent`'s details are hidden from `reader`. A team asked by `approval` sees them."""
    if isinstance(reader, Monitor):
        return agent.team_id is not None
    if not is_outsider(reader, agent):
        return False
    return approval is None or not is_asked(reader.team_ids, approval)
