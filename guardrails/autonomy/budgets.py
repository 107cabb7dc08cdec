"""What each agent has spent of each rule's budget."""

from collections.abc import Hashable
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any, cast

from django.db.models import QuerySet

from guardrails.accounts.models import Agent
from guardrails.autonomy.models import Rulebook, Spend
from guardrails.ledger.batching import open_batch
from guardrails.ledger.prepared import Prepared, insert_one
from guardrails.rules.rulebooks.judging import EXACT
from guardrails.rules.rulebooks.rulebook import Rule

_EPOCH = datetime.fromtimestamp(0, UTC)


class Budgets:
    """One agent's budgets at one moment. To spend, make it and use it within one write."""

    def __init__(self, agent: Agent, rulebook: Rulebook, now: datetime) -> None:
        self.agent, self.first_names = agent, rulebook.first_names
        self.now = (now - _EPOCH) // timedelta(microseconds=1)
        self._own_notes: dict[Hashable, Any] = {}

    def spent(self, rule: Rule) -> Decimal:
        """In the window that ends now."""
        assert rule.budget is not None
        last, start = self._last(rule), self.now - rule.budget.seconds * 10**6
        if last is None or last.microsecond <= start:
            return Decimal(0)
        key = "first spend", self.agent.pk, last.rule
        since, first = self._notes.get(key, (start, None))
        if first is None or not since <= start < first.microsecond:
            [first] = _first_after(self.agent.pk, last.rule, start)
            self._notes[key] = start, first
        return EXACT.subtract(Decimal(last.total), Decimal(first.total_before))

    def spend(self, rule: Rule, amount: Decimal) -> Spend:
        last = self._last(rule)
        before = last.total if last else "0"
        spend = Spend(
            agent=self.agent,
            rule=self._name(rule),
            # A clock that is set back must not put the running totals out of order.
            microsecond=max(self.now, last.microsecond + 1) if last else self.now,
            total_before=before,
            total=str(EXACT.add(Decimal(before), amount)),
        )
        spend.digest = spend.computed_digest()
        self._notes["last spend", self.agent.pk, spend.rule] = spend
        return insert_one(spend)

    def _name(self, rule: Rule) -> str:
        return str(self.first_names.get(rule.name, rule.name))

    def _last(self, rule: Rule) -> Spend | None:
        name = self._name(rule)
        if (key := ("last spend", self.agent.pk, name)) not in self._notes:
            self._notes[key] = next(iter(_latest(self.agent.pk, name)), None)
        return cast(Spend | None, self._notes[key])

    @property
    def _notes(self) -> dict[Hashable, Any]:
        """The rows at each end of a window. Asks that share a commit read them once."""
        batch = open_batch.get()
        return batch.notes if batch else self._own_notes


@Prepared
def _latest(agent_id: int, rule: str) -> QuerySet[Spend]:
    return Spend.objects.filter(agent=agent_id, rule=rule).order_by("-microsecond")[:1]


@Prepared
def _first_after(agent_id: int, rule: str, microsecond: int) -> QuerySet[Spend]:
    later = Spend.objects.filter(agent=agent_id, rule=rule, microsecond__gt=microsecond)
    return later.order_by("microsecond")[:1]
