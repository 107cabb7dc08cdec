from typing import Any

from django.db.models import Q

from guardrails.approvals.events import ApprovalRequested
from guardrails.approvals.verified import WHILE_IT_WAITS
from guardrails.ledger.replay import Entry, Rows, new_values, replays
from guardrails.ledger.tables import Table
from guardrails.promotions import events
from guardrails.promotions.evaluations import PromotionKind
from guardrails.promotions.models import TRIGGER_STATE, Alarm, Evaluation, GovernedModel, Reign

FROM_READINGS = [
    *TRIGGER_STATE,
    *("degraded_streak", "healthy_streak", "independent_streak", "recent_readings"),
    *("newest_reading_at", "listening_since"),
]

Table(GovernedModel, key="name", exempt=["created_at", *FROM_READINGS])
Table(Reign, key="event_seq", exempt=["after_reading"])
Table(
    Evaluation,
    live=WHILE_IT_WAITS,
    fingerprinted=["windows_won", "statistics", "examples", "metadata"],
)
Table(Alarm, live=Q(cleared_at=None))


@replays
def _registered(event: Entry[events.ModelRegistered], rows: Rows) -> None:
    rows.add(GovernedModel, event.name, **event.quote("agent", "direction"), **event.data.policy)
    _begin_reign(event, rows, cause=Reign.Cause.REGISTERED)


@replays
def _policy_changed(event: Entry[events.ModelPolicyChanged], rows: Rows) -> None:
    rows.change(GovernedModel, event.name, **new_values(event.data.changes))


@replays
def _promoted(event: Entry[events.ModelPromoted], rows: Rows) -> None:
    ended = rows.get(GovernedModel, event.name)["current_reign"]
    rows.change(Reign, ended, ended_at=event.at)
    evaluation = event.data.evaluation
    _begin_reign(event, rows, cause=Reign.Cause.PROMOTED, evaluation=evaluation, fallback=ended)


@replays
def _rolled_back(event: Entry[events.ModelRolledBack], rows: Rows) -> None:
    ended = rows.get(GovernedModel, event.name)["current_reign"]
    rows.change(Reign, ended, ended_at=event.at, rolled_back=True)
    good = rows.get(Reign, rows.get(Reign, ended)["fallback"])
    while (good["version"], good["digest"]) != (event.data.champion, event.data.digest):
        good = rows.get(Reign, good["fallback"])
    inherited = {"evaluation": good["evaluation"], "fallback": good["fallback"]}
    _begin_reign(event, rows, cause=Reign.Cause.RESTORED, **inherited)


def _begin_reign(event: Entry[events.ChampionChanged], rows: Rows, **values: Any) -> None:
    champion = {"version": event.data.champion, **event.quote("digest", "baseline")}
    rows.add(Reign, event.seq, model=event.name, began_at=event.at, **champion, **values)
    rows.change(GovernedModel, event.name, current_reign=event.seq)


@replays
def _judged(event: Entry[events.EvaluationJudged], rows: Rows) -> None:
    rows.add(
        Evaluation,
        event.name,
        **event.quote("model", "candidate", "digest", "windows", "policy", "reason"),
        against=rows.get(GovernedModel, event.data.model)["current_reign"],
        candidate_scores=[pair[0] for pair in event.data.window_scores],
        champion_scores=[pair[1] for pair in event.data.window_scores],
        passed=isinstance(event.data, events.EvaluationPassed),
        guards=list(event.data.guards),
        queued_because=event.data.queued_because,
        reported_by=event.actor,
        created_at=event.at,
    )


@replays
def _queued(event: Entry[ApprovalRequested], rows: Rows) -> None:
    if event.data.kind == PromotionKind.name:
        rows.change(Evaluation, event.data.request["evaluation"], approval=event.name)


@replays
def _held(event: Entry[events.ChampionHeld], rows: Rows) -> None:
    rows.change(Evaluation, event.data.evaluation, held_at=event.at)


@replays
def _alarm_raised(event: Entry[events.AlarmRaised], rows: Rows) -> None:
    rows.add(Alarm, event.name, **event.quote("model", "kind", "message"), raised_at=event.at)


@replays
def _alarm_acknowledged(event: Entry[events.AlarmAcknowledged], rows: Rows) -> None:
    rows.change(Alarm, event.name, acknowledged_by=event.actor, acknowledged_at=event.at)


@replays
def _alarm_cleared(event: Entry[events.AlarmCleared], rows: Rows) -> None:
    rows.change(Alarm, event.name, cleared_at=event.at)
