"""The waiting requests that one person has chosen to see."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from urllib.parse import urlencode

from django.db.models import Count, F, QuerySet, Window
from django.db.models.functions import RowNumber
from django.http import QueryDict
from django.urls import reverse

from guardrails.accounts.models import Person
from guardrails.approvals.models import Approval
from guardrails.approvals.queries import all_approvals, approval_objection
from guardrails.autonomy.contents import request_title

FIELDS = {"agent": "agent__name", "kind": "kind", "action": "action__name", "rule": "action__rule"}
MOST_SEARCHED = 2000  # requests whose title or approvers are looked at for one page
MOST_CHOICES = 100
LOADED_AT_ONCE = 60


@dataclass(frozen=True)
class Queue:
    """`filters` has `FIELDS`, `q` for a part of the title, and `mine` for what awaits `person`."""

    person: Person
    filters: dict[str, str]

    @classmethod
    def chosen(cls, person: Person, query: QueryDict) -> "Queue":
        given = {name: query.get(name, "").strip() for name in (*FIELDS, "q", "mine")}
        return cls(person, {name: value for name, value in given.items() if value})

    @property
    def query(self) -> str:
        """For the end of an address, so that the filters last from one decision to the next."""
        return f"?{urlencode(self.filters)}" if self.filters else ""

    def url_of(self, approval: Approval) -> str:
        return reverse("approval", args=[approval.id]) + self.query

    def first(self, most: int) -> list[Approval]:
        """Each agent's most urgent, then each one's second, so no agent can fill the list."""
        turn = Window(RowNumber(), partition_by=F("agent"), order_by=["expires_at", "id"])
        rows = self._rows().annotate(turn=turn).order_by("turn", "expires_at")
        return list(islice(self._matching(rows, mine="mine" in self.filters), most))

    def after(self, approval: Approval, *, kind: str = "") -> Approval | None:
        """The next request that this person may approve, by expiry. The first follows the last."""
        rows = self._rows().exclude(pk=approval.pk).order_by("expires_at", "id")
        rows = rows.filter(kind=kind) if kind else rows
        parts = rows.filter(expires_at__gte=approval.expires_at), rows
        return next((each for part in parts for each in self._matching(part, mine=True)), None)

    def choices(self) -> dict[str, list[tuple[str, int]]]:
        """For each filter that would tell requests apart, its values and how many have each."""
        groups = Approval.objects.waiting().order_by().values(*FIELDS.values())
        groups = groups.annotate(count=Count("id"))
        choices = {}
        for name, field in FIELDS.items():
            counts: Counter[str] = Counter()
            for group in groups:
                counts[group[field]] += group["count"]
            found = {value: n for value, n in counts.most_common(MOST_CHOICES) if value}
            if name in self.filters:
                found.setdefault(self.filters[name], 0)
            if len(found) > 1 or name in self.filters:
                choices[name] = sorted(found.items())
        return choices

    def _rows(self) -> QuerySet[Approval]:
        exact = {
            field: self.filters[name] for name, field in FIELDS.items() if name in self.filters
        }
        return Approval.objects.waiting().filter(**exact)

    def _matching(self, rows: QuerySet[Approval], *, mine: bool) -> Iterator[Approval]:
        rows = rows.exclude(endorsements__person=self.person) if mine else rows
        ids = list(rows.values_list("pk", flat=True)[:MOST_SEARCHED])
        words = self.filters.get("q", "").casefold()
        for start in range(0, len(ids), LOADED_AT_ONCE):
            batch = ids[start : start + LOADED_AT_ONCE]
            loaded = all_approvals().in_bulk(batch)
            for approval in (loaded[pk] for pk in batch):
                if mine and approval_objection(approval, self.person):
                    continue
                if not words or words in request_title(self.person, approval).casefold():
                    yield approval
