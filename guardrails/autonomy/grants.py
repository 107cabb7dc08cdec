"""Grants: an approver allows repeats of a request for a limited time."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from guardrails.accounts.events import AgentPolicyChanged, OwnerChanged, RoleChanged, TeamLeft
from guardrails.accounts.models import DAY, Actor, Person
from guardrails.accounts.roles import DECIDERS
from guardrails.approvals.models import Approval
from guardrails.approvals.queries import sole_approver_objection
from guardrails.approvals.teams import deciding_teams, rule_teams
from guardrails.autonomy import events
from guardrails.autonomy.compiled import rulebook_of
from guardrails.autonomy.judging import asking_again
from guardrails.autonomy.models import Action, Grant
from guardrails.autonomy.operations import REVOKE_GRANT
from guardrails.autonomy.queries import effective_level, interruption
from guardrails.autonomy.sessions import stop_of
from guardrails.ledger.background import skipping_on_error
from guardrails.ledger.labels import SYSTEM
from guardrails.ledger.prepared import Prepared
from guardrails.ledger.queries import events_about, time_lost_after
from guardrails.ledger.writing import Recorder, writing
from guardrails.refusals import ConflictError, InvalidError
from guardrails.rules.autonomy import Answer
from guardrails.rules.events import saying
from guardrails.rules.rulebooks.judging import Judgement
from guardrails.rules.text import require_text

LONGEST = DAY
MOST_USES = 1_000_000
USED_UP = "Its uses are spent."


@dataclass(frozen=True)
class Terms:
    scope: str
    seconds: int
    uses: int | None = None  # besides the request that is approved

    def __post_init__(self) -> None:
        if self.scope not in Grant.Scope.values:
            raise InvalidError("A grant's scope is `same` or `rule`.")
        if not 1 <= self.seconds <= LONGEST:
            raise InvalidError(f"A grant lasts from 1 to {LONGEST:,} seconds, which is a day.")
        if self.uses is not None and not 1 <= self.uses <= MOST_USES:
            raise InvalidError(f"A grant has from 1 to {MOST_USES:,} uses, or no limit.")


def scope_objection(scope: str, judgement: Judgement) -> str | None:
    """Why no grant of this scope can be given for a request that is judged so."""
    if judgement.is_unevaluable:
        return "A rule could not be evaluated for this request, and no grant covers that."
    if scope == Grant.Scope.RULE and not _sole_grantable_rule(judgement):
        return "A grant for a rule needs a request that only one rule asks about, a grantable one."
    return None


def give(approval: Approval, terms: Terms, giver: Person, record: Recorder) -> Grant:
    """Create the grant, in the write that approves `approval`."""
    action = approval.action
    judgement = asking_again(action).judge()
    if objection := sole_approver_objection(approval, giver):
        raise ConflictError(f"A grant needs your yes to suffice. {objection}", code="not_grantable")
    if objection := scope_objection(terms.scope, judgement):
        raise ConflictError(objection, code="not_grantable")
    quoted: dict[str, Any] = {
        "scope": terms.scope,
        "session": action.session,
        "action": action.name,
        "details_digest": action.details_digest,
        "demands": sorted(_demands(judgement)),
        "rule": _sole_grantable_rule(judgement) if terms.scope == Grant.Scope.RULE else "",
        "level": effective_level(action.agent),
        "expires_at": record.now + timedelta(seconds=terms.seconds),
        "uses": terms.uses,
    }
    grant = Grant(
        agent=action.agent, approval=approval, given_by=giver, created_at=record.now, **quoted
    )
    given = record(
        events.GrantGiven, grant, agent=action.agent.name, approval=approval.id, **quoted
    )
    grant.event_seq = given.seq
    grant.save(force_insert=True)
    return grant


def covering(action: Action, judgement: Judgement, record: Recorder) -> Iterator[Grant]:
    """The grants in force that cover every reason why this call needs approval, oldest first."""
    for grant in _unended(action.agent_id):
        if not _covers(grant, action, judgement):
            continue
        if reason := end_reason(grant):
            end(grant, reason, record.as_system())
        else:
            yield grant


def count_use(grant: Grant, record: Recorder) -> None:
    """Call this after recording the `action.allowed` event that names the grant."""
    grant.used += 1
    grant.save(update_fields=["used"])
    if grant.is_used_up:
        end(grant, USED_UP, record.as_system())


def end_reason(grant: Grant) -> str | None:
    """Why it no longer holds. What has once ended it counts, even if that was undone since."""
    if grant.ended_at:
        return grant.ended_because
    if timezone.now() + time_lost_after(grant.event_seq) >= grant.expires_at:
        return "Its time ran out."
    if reason := interruption(grant.agent, level=grant.level, since=grant.event_seq):
        return reason
    if stop_of(grant.agent, grant.session):
        return "Its session was stopped."
    if _rulebook_changed(grant):
        return f"{grant.agent.name}'s rulebook changed."
    if _giver_lost_the_right(grant):
        return f"{grant.given_by.name} could no longer approve this alone."
    return None


def revoke(*, grant: Grant, reason: str = "", actor: Actor) -> Grant:
    """End a grant early. Revoking one that has ended already changes nothing."""
    with REVOKE_GRANT.writing(actor, grant) as record:
        reason = require_text(reason, "The reason", optional=True)
        grant.refresh_from_db()
        if not grant.ended_at:
            end(grant, f"{actor.name} revoked it{saying(reason) or '.'}", record)
    return grant


def end(grant: Grant, reason: str, record: Recorder) -> None:
    grant.ended_at, grant.ended_because = record.now, reason
    grant.save(update_fields=["ended_at", "ended_because"])
    record(events.GrantEnded, grant, agent=grant.agent.name, reason=reason)


def end_lapsed_grants() -> None:
    """Record the end of each grant that no longer holds. The gate refuses it even before that."""
    for grant in Grant.objects.filter(ended_at=None):
        with skipping_on_error(f"ending {grant.label}"):
            if reason := end_reason(grant):
                with writing(SYSTEM) as record:
                    grant.refresh_from_db()
                    if not grant.ended_at:
                        end(grant, reason, record)


def _covers(grant: Grant, action: Action, judgement: Judgement) -> bool:
    if judgement.answer is not Answer.PENDING or judgement.is_unevaluable:
        return False
    if grant.session and grant.session != action.session:
        return False
    if grant.scope == Grant.Scope.RULE:
        return grant.rule == _sole_grantable_rule(judgement)
    is_same = (grant.action, grant.details_digest) == (action.name, action.details_digest)
    return is_same and _demands(judgement) <= set(grant.demands)


def _demands(judgement: Judgement) -> set[str]:
    return {
        f"{each.cause}: {each.rule.name}" if each.rule else each.cause.value
        for each in judgement.demands
    }


def _sole_grantable_rule(judgement: Judgement) -> str:
    """Empty unless exactly one rule asks, nothing else does, and that rule is grantable."""
    names = {each.rule.name if each.rule and each.grantable else "" for each in judgement.demands}
    return names.pop() if len(names) == 1 else ""


def _rulebook_changed(grant: Grant) -> bool:
    subjects = filter(None, [grant.agent, rulebook_of(grant.agent)])
    changes = events_about(*subjects).of(events.RulebookAttached, events.RulebookSaved)
    return changes.filter(seq__gt=grant.event_seq).exists()


def _giver_lost_the_right(grant: Grant) -> bool:
    giver = grant.given_by
    if not giver.is_active or sole_approver_objection(grant.approval, giver):
        return True
    since = events_about(giver, grant.agent).filter(seq__gt=grant.event_seq)
    roles = {each.read(RoleChanged).new for each in since.of(RoleChanged)}
    changes = (each.read(AgentPolicyChanged).changes for each in since.of(AgentPolicyChanged))
    if roles - DECIDERS.roles or any("required_approvals" in each for each in changes):
        return True
    left = {each.read(TeamLeft).team for each in since.of(TeamLeft)}
    if left and left & {team.name for team in deciding_teams(grant.approval)}:
        return True
    return since.of(OwnerChanged).exists() and not rule_teams(grant.approval)


@Prepared
def _unended(agent_id: int) -> QuerySet[Grant]:
    return Grant.objects.filter(agent=agent_id, ended_at=None).order_by("event_seq")
