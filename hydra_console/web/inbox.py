"""The shape of what needs a person. `views/inbox.py` lists its sources."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from typing import Any

from django.db.models import QuerySet

from guardrails.approvals.models import Approval

MOST_COUNTED = 1000  # for each source
MOST_SHOWN = 50


class Urgency(IntEnum):
    NOW = 0  # harm may be under way
    SOON = 1  # overdue, or about to be
    WAITING = 2


@dataclass(frozen=True)
class Item:
    kind: str  # a word or two for its badge
    title: str
    detail: str
    url: str
    since: datetime
    due: datetime | None = None
    urgency: Urgency = Urgency.WAITING
    approval: Approval | None = None  # if it is a request that the reader could reject
    progress: str = ""  # such as "1 of 2"


@dataclass(frozen=True)
class Waiting:
    """A source's rows, most urgent first. Every page counts them, so leave a query unevaluated."""

    rows: QuerySet[Any] | Sequence[Any]
    as_item: Callable[[Any], Item]

    def count(self) -> int:
        rows = self.rows
        return rows.order_by()[:MOST_COUNTED].count() if isinstance(rows, QuerySet) else len(rows)
