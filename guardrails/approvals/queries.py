from collections.abc import Collection, Mapping
from typing import Any

from django.db.models import QuerySet

from guardrails.accounts.authority import is_member
from guardrails.accounts.models import Actor, Person, Team
from guardrails.accounts.roles import SUPERVISORS, deciders
from guardrails.approvals.events import ApprovalApproved
from guardrails.approvals.kinds import kind_of, related_paths
from guardrails.approvals.models import Approval, ApprovalQuerySet, Status
from guardrails.approvals.operations import APPROVE
from guardrails.approvals.teams import deciding_teams, rule_teams
from guardrails.ledger.labels import name_in
from guardrails.ledger.queries import events_about


def all_approvals() -> ApprovalQuerySet:
    """Requests with all that a list shows of them, in a fixed number of queries."""
    approvals = Approval.objects.select_related("agent__team__escalate_to", *related_paths())
    return approvals.prefetch_related("endorsements__person")


def approvers(approval: Approval) -> list[str]:
    """Who has said yes. While it waits, someone who has lost the right no longer counts."""
    if approval.recorded_status == Status.PENDING:
        return [person.name for person in _still_entitled(approval)]
    people = [endorsement.person for endorsement in approval.endorsements.all()]
    # Of several, some may have lost the right before the last one came. The event leaves them out.
    several = approval.recorded_status == Status.APPROVED and len(people) > 1
    if several and (approved := events_about(approval).of(ApprovalApproved).first()):
        return approved.read(ApprovalApproved).approvers
    return [person.name for person in people]


def required_approvals(approval: Approval) -> int:
    if approval.recorded_status == Status.APPROVED:
        return len(approvers(approval))
    required = kind_of(approval).required_approvals(approval)
    if approval.recorded_status == Status.PENDING and (by_rule := rule_teams(approval)):
        people = _still_entitled(approval)
        if missing := sum(missing_from_teams(by_rule, people).values()):
            return max(required, len(people) + missing)
    return required


def missing_from_teams(needed: Mapping[Team, int], people: Collection[Person]) -> dict[Team, int]:
    """How many more each team must give. Someone who is in two teams counts for both."""
    given = {team: sum(is_member(person, [team]) for person in people) for team in needed}
    return {team: needed[team] - given[team] for team in needed if given[team] < needed[team]}


def shortage(approval: Approval) -> str:
    """Why too few people could approve this waiting request. Empty if enough could."""
    teams, required = deciding_teams(approval), kind_of(approval).required_approvals(approval)
    if not teams and required == 1:
        return ""  # there is always an admin
    by_rule = [([team], needed) for team, needed in rule_teams(approval).items()]
    for among, needed in [*by_rule, (teams, required)]:
        if (able := _deciders_in(among).count()) < needed:
            where = f"the team {' or '.join(map(str, among))}" if among else "this console"
            return (
                f"Too few people could approve this: it needs {needed} of the supervisors and "
                f"admins of {where}, and there {'is' if able == 1 else 'are'} {able or 'none'}. "
                "An admin can add people."
            )
    return ""


def approval_objection(approval: Approval, actor: Actor) -> str | None:
    """Why `actor` may not approve this. Amendments, grants and the inbox use the same rule."""
    if objection := APPROVE.denial_reason(actor, approval):
        return objection
    if approval.requested_by == actor.label:
        others = _deciders_in(deciding_teams(approval))
        if others.exclude(name__in=[actor.name, *approvers(approval)]).exists():
            return "Nobody approves their own request while another person could."
    return None


def sole_approver_objection(approval: Approval, actor: Actor) -> str | None:
    """Why `actor`'s yes alone would not approve this, as things stand now."""
    if objection := approval_objection(approval, actor):
        return objection
    needed = kind_of(approval).required_approvals(approval)
    if needed > 1:
        return f"It needs {needed} approvals."
    assert isinstance(actor, Person)
    missing = missing_from_teams(rule_teams(approval), [actor])
    return f"It also needs the team {' and '.join(map(str, missing))}." if missing else None


def comments(approval: Approval) -> list[str]:
    """What its approvers wrote, in their order."""
    return [each.comment for each in approval.endorsements.all() if each.comment]


def shown_status(approval: Approval) -> str:
    return kind_of(approval).shown_status(approval)


def ending(approval: Approval) -> str:
    """How an ended request ended, in a sentence for whoever came too late."""
    if approval.status == Status.EXPIRED or approval.decided_at is None:
        return f"This request expired at {approval.expires_at:%Y-%m-%d %H:%M:%S %Z}."
    when = f"{approval.decided_at:%Y-%m-%d %H:%M:%S %Z}"
    if approval.status == Status.STALE:
        return f"This request went stale at {when}: {approval.reason}"
    said = f": {approval.reason}" if approval.reason else "."
    who = name_in(approval.decided_by)
    return f"This request was {shown_status(approval)} by {who} at {when}{said}"


def about(approval: Approval) -> dict[str, Any]:
    """The data that every event about a request carries."""
    return {
        "agent": approval.agent.name,
        "kind": approval.kind,
        "summary": approval.summary,
        "digest": approval.digest,
    }


def _still_entitled(approval: Approval) -> list[Person]:
    people = [endorsement.person for endorsement in approval.endorsements.all()]
    people = [each for each in people if each.is_active and each.role in SUPERVISORS.roles]
    teams = deciding_teams(approval) if people else []
    return [person for person in people if not teams or is_member(person, teams)]


def _deciders_in(teams: Collection[Team]) -> QuerySet[Person]:
    return deciders().filter(memberships__team__in=teams).distinct() if teams else deciders()
