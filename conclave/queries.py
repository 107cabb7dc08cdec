from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import takewhile
from typing import Any

from django.db.models import Case, Max, OuterRef, Q, QuerySet, Subquery, TextField, When
from django.db.models.functions import Coalesce
from django.utils import timezone

from conclave import rules
from conclave.models import Alert, IntegrityCheck, Placement, Vote
from conclave.rules import AgendaTriggerType, AlertSpan, Choice, FailureRule, Outcome, Period
from guardrails.accounts.models import Agent
from guardrails.accounts.roles import SUPERVISORS
from guardrails.ledger.labels import name_in

NEWEST_FIRST = ("-occurred_at", "-event_seq")


@dataclass(frozen=True)
class Distance:
    """How near a trigger is today: `reached` of `threshold` failures, or days."""

    trigger_type: AgendaTriggerType
    reached: int
    threshold: int
    item: Placement | None  # the open one

    @property
    def unit(self) -> str:
        if rule := rules.FAILURE_RULES.get(self.trigger_type):
            run = " in a row" if rule.consecutive else ""
            return f"failures{run} in {rule.window.days} days"
        return "days under an alert of false success"

    @property
    def summary(self) -> str:
        return f"{self.reached} of {self.threshold} {self.unit}"


def distances(agent: Agent | None) -> list[Distance]:
    now = timezone.now()
    items = {item.trigger_type: item for item in Placement.objects.open().filter(agent=agent)}
    found = []
    for trigger, rule in rules.FAILURE_RULES.items():
        recent = _seen_by(rule, agent).filter(occurred_at__gte=now - rule.window)
        newest = recent.order_by(*NEWEST_FIRST)[: rule.count]
        failures = list(takewhile(lambda check: not check.passed, newest))
        found.append(Distance(trigger, len(failures), rule.count, items.get(trigger)))
    trigger, limit = AgendaTriggerType.ANTI_SUCCESS_SUSTAINED, rules.SUSTAINED
    ongoing = [each for each in rules.periods(_spans(agent), now) if each.end == now]
    lasted = ongoing[0].length(_alerts_decided_at(agent)) if ongoing else timedelta()
    return [*found, Distance(trigger, min(lasted, limit).days, limit.days, items.get(trigger))]


def window_completed_by(failure: IntegrityCheck, rule: FailureRule) -> list[Outcome] | None:
    """Reads a few checks on either side of `failure`, however long the history is."""
    at, reach = failure.occurred_at, rule.count - 1
    known = _seen_by(rule, failure.agent).filter(event_seq__lt=failure.event_seq)
    before = known.filter(occurred_at__lte=at).order_by(*NEWEST_FIRST)
    after = known.filter(occurred_at__gt=at).order_by(*NEWEST_FIRST).reverse()
    return rule.completed_by(_outcome(failure), map(_outcome, [*before[:reach], *after[:reach]]))


def sustained_period(agent: Agent | None, now: datetime) -> Period | None:
    return rules.sustained_period(_spans(agent), now, _alerts_decided_at(agent))


def is_ceased(agent: Agent | None) -> bool:
    return Placement.objects.filter(Q(agent=agent) | Q(agent=None), decision=Choice.CEASE).exists()


def later_failures(item: Placement) -> QuerySet[IntegrityCheck]:
    """The failures that joined an item as evidence while it was open, oldest first."""
    failures = IntegrityCheck.objects.filter(
        agent=item.agent_id, passed=False, event_seq__gt=item.evidence_after
    ).order_by("event_seq")
    return failures.filter(event_seq__lt=item.decided_seq) if item.decided_seq else failures


def later_failure_ids(most: int) -> Case:
    """To annotate a list of items with: the first ids of `later_failures`, between spaces."""
    failures = IntegrityCheck.objects.filter(
        passed=False,
        event_seq__gt=OuterRef("evidence_after"),
        event_seq__lt=Coalesce(OuterRef("decided_seq"), 2**62),
    ).order_by("event_seq")
    system = failures.filter(agent=None).values("id")[:most]
    own = failures.filter(agent=OuterRef("agent")).values("id")[:most]
    return Case(When(agent=None, then=_Ids(system)), default=_Ids(own))


class _Ids(Subquery):
    template = "(SELECT string_agg(CAST(id AS text), ' ') FROM (%(subquery)s) AS found)"
    output_field = TextField()

    def as_sqlite(self, compiler: Any, connection: Any) -> Any:
        template = self.template.replace("string_agg", "group_concat")
        return self.as_sql(compiler, connection, template=template)  # type: ignore[call-arg]


def counted_votes(item: Placement) -> list[Vote]:
    """The latest vote in this round of each person who can still vote."""
    latest = {vote.person: vote for vote in item.votes.all() if vote.round == item.round}
    settled = item.decided_at and not item.restricting  # then it counted, whoever has left since
    return [
        vote
        for person, vote in latest.items()
        if settled or (person.is_active and person.role in SUPERVISORS.roles)
    ]


def vote_obstacle(item: Placement, choice: Choice) -> str | None:
    """Why nobody can vote for `choice` on this item now."""
    if item.decided_at and not item.restricting:
        return f"This item was decided on {_moment(item.decided_at)}: {item.decision}."
    if item.restricting and is_ceased(item.agent):
        return f"There is nothing to lift, since {item.about} has been ceased."
    if item.restricting and choice not in (Choice.LIFT, Choice.RESTRICT):
        return "This item ended in a restriction. Vote 'lift' to end it, or 'restrict' to keep it."
    if choice is Choice.LIFT and not item.restricting:
        return "There is no restriction to lift: this item is still open."
    if choice is Choice.DEFER and item.deferred_at:
        return "An item can be deferred only once, and this one has been."
    return None


def resolution_obstacle(alert: Alert) -> str | None:
    if alert.resolved_at:
        return f"{name_in(alert.resolved_by)} resolved this alert on {_moment(alert.resolved_at)}."
    if alert.lapses_at:
        # Or whoever keeps raising the level could also keep restarting the 90 days.
        return (
            "The console raised this alert, and its cause still holds. It ends by itself on "
            f"{_moment(alert.lapses_at)}, unless the level is raised again."
        )
    return None


def _seen_by(rule: FailureRule, agent: Agent | None) -> QuerySet[IntegrityCheck]:
    checks = IntegrityCheck.objects.filter(agent=agent)
    return checks if rule.consecutive else checks.filter(passed=False)


def _outcome(check: IntegrityCheck) -> Outcome:
    return Outcome(check.occurred_at, check.event_seq, check.passed, check.id)


def _spans(agent: Agent | None) -> list[AlertSpan]:
    alerts = Alert.objects.filter(agent=agent).order_by("event_seq")
    return [AlertSpan(*row) for row in alerts.values_list("id", "kind", "raised_at", "resolved_at")]


def _alerts_decided_at(agent: Agent | None) -> datetime | None:
    trigger = AgendaTriggerType.ANTI_SUCCESS_SUSTAINED
    items = Placement.objects.filter(agent=agent, trigger_type=trigger)
    latest: datetime | None = items.aggregate(latest=Max("decided_at"))["latest"]
    return latest


def _moment(moment: datetime) -> str:
    return f"{timezone.localtime(moment):%Y-%m-%d at %H:%M %Z}"
