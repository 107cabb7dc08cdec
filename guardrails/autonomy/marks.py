"""The marks that rules leave on a session."""

from collections.abc import Collection
from datetime import datetime, timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from guardrails.accounts.models import Agent
from guardrails.autonomy.models import Mark
from guardrails.ledger.prepared import Prepared

WITHOUT_SESSION = timedelta(days=1)  # how long a mark lasts that was set with no session


def marks_on(agent: Agent, session: str) -> list[Mark]:
    """The session's own, and those that cover all the agent's sessions."""
    oldest = timezone.now() - WITHOUT_SESSION
    return [mark for mark in _marks(agent.pk, session) if mark.session or mark.at > oldest]


def set_marks(agent: Agent, session: str, names: Collection[str], now: datetime) -> list[str]:
    """Return those that were set. A session keeps a mark for good, so it gets each only once."""
    if names and session:
        names = set(names) - {mark.name for mark in _marks(agent.pk, session) if mark.session}
    for name in names:
        agent.marks.update_or_create(session=session, name=name, defaults={"at": now})
    return sorted(names)


@Prepared
def _marks(agent_id: int, session: str) -> QuerySet[Mark]:
    return Mark.objects.filter(Q(session=session) | Q(session=""), agent=agent_id)
