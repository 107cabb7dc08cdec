from functools import reduce
from operator import or_
from typing import Any

from django.db.models import F, Q

from guardrails.accounts.models import Agent
from guardrails.approvals.events import ApprovalApproved, ApprovalRequested
from guardrails.approvals.models import Approval
from guardrails.approvals.verified import WHILE_IT_WAITS
from guardrails.autonomy import events
from guardrails.autonomy.gate import ActionKind
from guardrails.autonomy.levels import ALWAYS_ASK
from guardrails.autonomy.models import (
    Action,
    ActionRule,
    Attachment,
    Grant,
    Hold,
    Mark,
    Override,
    ResumeVote,
    Rulebook,
    RulebookVersion,
    SessionStop,
    Spend,
)
from guardrails.ledger.labels import name_in
from guardrails.ledger.models import Halt, Head
from guardrails.ledger.queries import events_about
from guardrails.ledger.replay import UNKNOWN, Entry, Rows, replays
from guardrails.ledger.tables import NEVER, Table
from guardrails.rules.autonomy import PERMISSIONS
from guardrails.rules.verifying import sha256

# A rule that restates a standard action's minimum changes nothing, and its event cannot be told
# from that of removing the rule.
STANDARD = reduce(or_, (Q(action=name, minimum=level) for name, level in PERMISSIONS.items()))
IN_SPEND_DIGEST = ("id", "microsecond", "total_before", "total")


def _details_digest(action: Action) -> str:
    """Details can be erased, so the ledger has only their digest."""
    return action.details_digest if _was_erased(action) else sha256(action.details_json)


def _amended_digest(action: Action) -> str:
    if action.amended_json:
        return sha256(action.amended_json)
    return action.amended_digest if _was_erased(action) else ""


def _was_erased(action: Any) -> bool:
    if not action.details_erased:
        return False
    is_old = action.erased_before is not None and action.created_at < action.erased_before
    return is_old or events_about(action).of(events.DetailsErased).exists()


Table(
    Action.objects.annotate(erased_before=F("agent__details_erased_before")),
    live=WHILE_IT_WAITS,
    read={"details_json": _details_digest, "amended_json": _amended_digest},
)
Table(Grant, live=Q(ended_at=None))
Table(ActionRule.objects.exclude(STANDARD), key=["agent", "action"])
Table(Override, key="event_seq", live=NEVER)
Table(Rulebook, key="name")
Table(RulebookVersion, key=["rulebook", "number"], read={"text": lambda row: sha256(row.text)})
Table(Attachment, key="agent")
Table(Mark, key=["agent", "name", "session"], live=Q(session=""))
Table(Spend, key="digest", live=NEVER, read=dict.fromkeys(IN_SPEND_DIGEST, Spend.computed_digest))
Table(SessionStop, key=["agent", "session"])
Table(Hold)
Table(Halt)
Table(ResumeVote, key=["halt", "person"])


@replays
def _answered(event: Entry[events.ActionAnswered], rows: Rows) -> None:
    rows.add(
        Action,
        event.name,
        **event.quote("agent", "details_digest", "level", "reason"),
        **event.quote("session", "amendable", "rule", "rulebook", "rulebook_version"),
        name=event.data.action,
        details_json=event.data.details_digest,
        answer=event.data.KIND.removeprefix("action."),
        created_at=event.at,
        grant=event.signed_data.get("grant"),
    )


@replays
def _amended(event: Entry[events.ActionAmended], rows: Rows) -> None:
    digest = event.data.amended_digest
    rows.change(Action, event.name, amended_json=digest, amended_digest=digest)


@replays
def _old_details_erased(event: Entry[events.OldDetailsErased], rows: Rows) -> None:
    rows.change(Agent, event.name, details_erased_before=event.data.before)


@replays
def _granted(event: Entry[events.GrantGiven], rows: Rows) -> None:
    rows.add(
        Grant,
        event.name,
        **event.quote("agent", "approval", "scope", "session", "action", "details_digest"),
        **event.quote("demands", "rule", "level", "expires_at", "uses"),
        given_by=name_in(event.actor),
        event_seq=event.seq,
        created_at=event.at,
    )


@replays
def _grant_used(event: Entry[events.ActionAllowed], rows: Rows) -> None:
    if grant := event.data.grant:
        rows.change(Grant, grant, used=rows.get(Grant, grant)["used"] + 1)


@replays
def _grant_ended(event: Entry[events.GrantEnded], rows: Rows) -> None:
    rows.change(Grant, event.name, ended_at=event.at, ended_because=event.data.reason)


@replays
def _queued(event: Entry[ApprovalRequested], rows: Rows) -> None:
    if event.data.kind == ActionKind.name:
        rows.change(Action, event.data.request["id"], approval=event.name)


@replays
def _approved(event: Entry[ApprovalApproved], rows: Rows) -> None:
    if event.data.kind == ActionKind.name:
        level = UNKNOWN if event.data.level is None else event.data.level
        rows.change(Action, rows.get(Approval, event.name)["request"]["id"], level=level)


@replays
def _claimed(event: Entry[events.ActionClaimed], rows: Rows) -> None:
    rows.change(Action, event.name, claimed_at=event.at)


@replays
def _session_stopped(event: Entry[events.SessionStopped], rows: Rows) -> None:
    key = event.data.agent, event.data.session
    rows.add(SessionStop, key, reason=event.data.reason, by=event.actor, at=event.at)


@replays
def _rulebook_saved(event: Entry[events.RulebookSaved], rows: Rows) -> None:
    if not rows.has(Rulebook, event.name):
        rows.add(Rulebook, event.name, created_at=event.at)
    rows.change(Rulebook, event.name, **event.quote("version", "sha256", "first_names"))
    key, digest = (event.name, event.data.version), event.data.sha256
    rows.add(
        RulebookVersion, key, text=digest, sha256=digest, saved_by=event.actor, saved_at=event.at
    )


@replays
def _attached(event: Entry[events.RulebookAttached], rows: Rows) -> None:
    rows.remove(Attachment, event.name)
    if event.data.rulebook:
        rows.add(Attachment, event.name, rulebook=event.data.rulebook, attached_at=event.at)


@replays
def _rules_applied(event: Entry[events.RulesApplied], rows: Rows) -> None:
    agent = event.data.agent
    for name in event.data.marks:
        rows.add(Mark, (agent, name, event.data.session), at=event.at)
    for rule, digest in event.data.spends.items():
        rows.add(Spend, digest, agent=agent, rule=rule, **dict.fromkeys(IN_SPEND_DIGEST, digest))


@replays
def _minimum_changed(event: Entry[events.ActionMinimumChanged], rows: Rows) -> None:
    action, new = event.data.action, event.data.new
    if new is None or (action in PERMISSIONS and new == PERMISSIONS[action].name):
        rows.remove(ActionRule, (event.name, action))
    else:
        rows.add(ActionRule, (event.name, action), minimum=None if new == ALWAYS_ASK else new)


@replays
def _overridden(event: Entry[events.LevelOverridden], rows: Rows) -> None:
    change = event.quote("agent", "previous", "level", "until", "reason")
    rows.add(Override, event.seq, **change, actor=event.actor, at=event.at)
    level, until = event.data.level, event.data.until
    rows.change(Agent, event.name, temporary_level=level if until else None, temporary_until=until)
    if not until:
        rows.change(Agent, event.name, standing_level=level)
    if level < event.data.previous:
        rows.change(Agent, event.name, lowered_at=event.at)


@replays
def _override_ended(event: Entry[events.OverrideEnded], rows: Rows) -> None:
    rows.change(Agent, event.name, temporary_level=None, temporary_until=None)
    if event.data.level < event.data.previous:
        rows.change(Agent, event.name, lowered_at=event.data.ended_at)


@replays
def _ceased(event: Entry[events.AgentCeased], rows: Rows) -> None:
    rows.change(Agent, event.name, ceased_at=event.at)


@replays
def _hold_placed(event: Entry[events.HoldPlaced], rows: Rows) -> None:
    rows.add(
        Hold,
        event.name,
        **event.quote("agent", "level", "reason", "source", "starts_at"),
        immediate=event.data.starts_at <= event.at,
    )


@replays
def _hold_released(event: Entry[events.HoldReleased], rows: Rows) -> None:
    rows.change(Hold, event.name, released_at=event.at)


@replays
def _halted(event: Entry[events.SystemHalted], rows: Rows) -> None:
    if not rows.has(Halt, event.name):
        rows.add(Halt, event.name, reason=event.data.reason, actor=event.actor, began_at=event.at)
    rows.change(Head, 1, halt=event.name)
    for vote in rows.find(ResumeVote, halt=event.name):
        rows.remove(ResumeVote, vote)


@replays
def _resume_voted(event: Entry[events.ResumeVoted], rows: Rows) -> None:
    key = event.name, name_in(event.actor)
    rows.add(ResumeVote, key, halt=event.name, reason=event.data.reason, at=event.at)


@replays
def _resumed(event: Entry[events.SystemResumed], rows: Rows) -> None:
    rows.change(Halt, event.name, ended_at=event.at)
    rows.change(Head, 1, halt=None)
