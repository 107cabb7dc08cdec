"""What is counted. Each figure is the number of events of one kind."""

from datetime import datetime
from typing import Any

from django.db.models import Case, OuterRef, QuerySet, Subquery, TextField, Value, When
from django.db.models.functions import Concat

from conclave.events import IntegrityFailed
from guardrails.accounts.models import Agent
from guardrails.approvals.events import ApprovalApproved, ApprovalEndorsed, ApprovalRejected
from guardrails.autonomy.events import ActionAllowed, ActionDenied, ActionPending
from guardrails.ledger.models import Event
from guardrails.playbooks.events import RunAudited
from guardrails.promotions.events import ModelPromoted, ModelRolledBack

FIGURES = {
    "allowed": ActionAllowed.KIND,
    "asked": ActionPending.KIND,
    "denied": ActionDenied.KIND,
    "approved": ApprovalApproved.KIND,
    "rejected": ApprovalRejected.KIND,
    "promotions": ModelPromoted.KIND,
    "rollbacks": ModelRolledBack.KIND,
    "audits": RunAudited.KIND,
    "failures": IntegrityFailed.KIND,
}
FIGURE_OF = {kind: figure for figure, kind in FIGURES.items()}

# A person's answer to a request. Where several must approve, only the last yes is "approved".
YES = [ApprovalEndorsed.KIND, ApprovalApproved.KIND]
ANSWERS = [*YES, ApprovalRejected.KIND]


def requested_at() -> Case:
    """To annotate events with. For an answer, it is the time of the request's first event."""
    first = Event.objects.filter(subject=OuterRef("subject")).order_by("seq").values("at")[:1]
    return Case(When(kind__in=ANSWERS, then=Subquery(first)))


def seconds_between(requested: datetime, answered: datetime) -> float:
    """Never negative, though the clock may have been set back."""
    return max((answered - requested).total_seconds(), 0)


def with_last_heard(agents: QuerySet[Agent]) -> QuerySet[Any]:
    """Each gains `last_heard`: the time of the newest event that it caused itself, or None."""
    own = Event.objects.filter(
        actor=Concat(Value("agent:"), OuterRef("name"), output_field=TextField())
    )
    return agents.annotate(last_heard=Subquery(own.order_by("-seq").values("at")[:1]))
