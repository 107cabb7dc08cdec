"""Putting on the record which teams are asked, and that too few people could approve."""

from datetime import timedelta

from django.db.models import Exists, OuterRef
from django.utils import timezone

from guardrails.accounts.models import Team
from guardrails.approvals import events
from guardrails.approvals.models import Approval, ApprovalQuerySet, Referral
from guardrails.approvals.queries import about, all_approvals, shortage
from guardrails.approvals.teams import deciding_teams, rule_teams
from guardrails.ledger.background import skipping_on_error
from guardrails.ledger.labels import SYSTEM
from guardrails.ledger.models import Cursor, Event
from guardrails.ledger.writing import Recorder, writing

CURSOR = "approvers"
# After these events, other people may be the ones to approve. They are given by name because
# some belong to apps that import this one.
_CHANGES_RULE_TEAMS = ("rulebook.saved", "rulebook.attached", "autonomy.overridden")
CHANGES_APPROVERS = (
    *("person.added", "person.removed", "person.role_changed"),
    *("person.joined_team", "person.left_team", "team.changed", "agent.team_changed"),
    *("agent.policy_changed", "model.policy_changed", "project.policy_changed"),
    *_CHANGES_RULE_TEAMS,
)


def announce(approval: Approval, record: Recorder) -> None:
    """Record which teams are asked, and whether too few people could approve.

    Call this for a new request, once the rows that it is about are stored.
    """
    record = record.as_system()
    refer(approval, record)
    if (found := shortage(approval)) != approval.shortage:
        approval.shortage = found
        approval.save(update_fields=["shortage"])
        if found:
            record(events.TooFewApprovers, approval, **about(approval), shortage=found)
        else:
            record(events.EnoughApprovers, approval, **about(approval))


def refer(approval: Approval, record: Recorder) -> None:
    for team, is_escalation in _newly_asked(approval).items():
        approval.referrals.create(team=team, is_escalation=is_escalation, at=record.now)
        kind = events.ApprovalEscalated if is_escalation else events.ApprovalReferred
        record.as_system()(kind, approval, **about(approval), team=team.name)


def escalate_overdue() -> None:
    """Record each escalation whose delay has passed, so that channels are told."""
    for team in Team.objects.all():
        if team.escalate_after_seconds:
            since = timezone.now() - timedelta(seconds=team.escalate_after_seconds)
            overdue = Approval.objects.waiting().filter(agent__team=team, created_at__lte=since)
            overdue = overdue.exclude(referrals__team=team.escalate_to_id)
            _announce_changes(overdue.exclude(_is_with_a_rule_team()))


def review_after_changes() -> None:
    """Look at every waiting request again, if people, teams, policies or rulebooks changed."""
    seen = Cursor.objects.filter(name=CURSOR).values_list("seq", flat=True).first() or 0
    if change := Event.objects.filter(kind__in=CHANGES_APPROVERS, seq__gt=seen).last():
        _announce_changes(Approval.objects.waiting())
        with writing(SYSTEM):
            Cursor.objects.update_or_create(name=CURSOR, defaults={"seq": change.seq})


def _is_with_a_rule_team() -> Exists:
    """Whether a rule asked a team since rules last changed. An earlier rule may be gone."""
    by_rule = Referral.objects.filter(approval=OuterRef("pk"), is_escalation=False)
    change = Event.objects.filter(kind__in=_CHANGES_RULE_TEAMS).last()
    return Exists(by_rule.filter(at__gt=change.at) if change else by_rule)


def _announce_changes(requests: ApprovalQuerySet) -> None:
    """Judging is slow, so the lock is taken only for a request that has something to record."""
    for pk in requests.values_list("pk", flat=True):
        with skipping_on_error(f"finding who may approve approval:{pk}"):
            waiting = all_approvals().waiting().filter(pk=pk)
            approval = waiting.first()
            if approval and (_newly_asked(approval) or shortage(approval) != approval.shortage):
                with writing(SYSTEM) as record:
                    if approval := waiting.first():
                        announce(approval, record)


def _newly_asked(approval: Approval) -> dict[Team, bool]:
    """Each team that decides but has no referral yet, and whether it is by escalation."""
    asked = dict.fromkeys(rule_teams(approval), False)
    if not asked and approval.agent.team_id:
        asked = dict.fromkeys(deciding_teams(approval)[1:], True)
    return {t: how for t, how in asked.items() if not approval.referrals.filter(team=t).exists()}
