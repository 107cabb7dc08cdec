from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from conclave import queries, review, services
from conclave.models import Placement
from conclave.operations import EVALUATE_TRIGGERS, VOTE
from conclave.rules import LONGEST_DEFERRAL, AgendaTriggerType, Choice
from guardrails.accounts.models import Agent
from guardrails.accounts.roles import EVERYONE
from hydra_console.api.endpoints import Route, endpoint, find
from hydra_console.api.fields import Boolean, ByName, Input, Integer, Output, Text, Time
from hydra_console.api.paging import Paging
from hydra_console.api.routes.integrity import About
from hydra_console.output.links import page_url

TRIGGERS = [each.value for each in AgendaTriggerType]
MOST_LISTED = 100  # later failures in an item; `integrity/checks` has them all
ITEMS = (
    Placement.objects.select_related("agent")
    .prefetch_related("votes__person")
    .annotate(later_ids=queries.later_failure_ids(MOST_LISTED))
)


class VoteOut(Output):
    person = Text(source="person.name")
    choice = Text()
    rationale = Text()
    days = Integer(allow_null=True)
    at = Time()
    counted = serializers.SerializerMethodField()

    def get_counted(self, vote: Any) -> bool:
        return vote in self.context["counted"]


class ItemOut(Output):
    id = serializers.UUIDField()
    status = serializers.ChoiceField(["open", "decided"])
    decision = serializers.SerializerMethodField()
    due_at = Time()
    overdue = Boolean()
    deferred_at = Time(allow_null=True)
    decided_at = Time(allow_null=True)
    lifted_at = Time(allow_null=True)

    # The payload, as it was signed. Each trigger has only its own details.
    placement_id = Text(source="payload.placement_id")
    agent = Text(source="payload.agent", allow_null=True)
    trigger_type = serializers.ChoiceField(TRIGGERS)
    trigger_timestamp = Text(source="payload.trigger_timestamp")
    agenda_placement_reason = Text(source="reason")
    failure_count = Integer(source="payload.failure_count", required=False)
    window_days = Integer(source="payload.window_days", required=False)
    consecutive = Boolean(source="payload.consecutive", required=False)
    failure_event_ids = serializers.ListField(
        child=Text(), source="payload.failure_event_ids", required=False
    )
    sustained_days = Integer(source="payload.sustained_days", required=False)
    first_alert_date = Text(source="payload.first_alert_date", required=False)
    alert_history = serializers.ListField(source="payload.alert_history", required=False)

    later_failure_ids = serializers.SerializerMethodField(
        help_text=f"The first {MOST_LISTED} failures that joined it while it was open."
    )
    votes = serializers.SerializerMethodField()
    event = serializers.IntegerField(source="event_seq")
    url = serializers.SerializerMethodField()

    def get_decision(self, item: Placement) -> str | None:
        return item.decision or None

    def get_later_failure_ids(self, item: Any) -> list[UUID]:
        return [UUID(each) for each in (item.later_ids or "").split()]

    @extend_schema_field(VoteOut(many=True))
    def get_votes(self, item: Placement) -> Any:
        counted = queries.counted_votes(item)
        return VoteOut(item.votes.all(), many=True, context={"counted": counted}).data

    def get_url(self, item: Placement) -> str:
        return page_url(item.label)


class AgendaQuery(Paging):
    agent = ByName(Agent, required=False)
    status = serializers.ChoiceField(["open", "decided"], required=False)
    trigger_type = serializers.ChoiceField(TRIGGERS, required=False)


class VoteIn(Input):
    choice = Text(help_text=f"One of {', '.join(Choice)}.")
    rationale = Text()
    confirm = Text(required=False, help_text="For `cease`: the agent's name, or `system`.")
    days = Integer(required=False, help_text=f"For `defer`: {LONGEST_DEFERRAL} unless fewer.")


class ResultOut(Output):
    trigger_type = serializers.ChoiceField(TRIGGERS)
    triggered = Boolean()
    placement_id = serializers.UUIDField(allow_null=True)
    was_idempotent = Boolean()


class ResultsOut(Output):
    results = ResultOut(many=True)


class DistanceOut(Output):
    trigger_type = serializers.ChoiceField(TRIGGERS)
    reached = Integer()
    threshold = Integer()
    summary = Text()
    placement_id = serializers.UUIDField(source="item.id", allow_null=True)


class DistancesOut(Output):
    triggers = DistanceOut(many=True)


class Agenda(Route):
    @endpoint(query=AgendaQuery, answer=ItemOut)
    def get(self, status: str | None = None, **filters: Any) -> QuerySet[Placement]:
        """List the agenda, newest first."""
        if status:
            filters["decided_at__isnull"] = status == "open"
        return EVERYONE.narrow(self.actor, ITEMS.filter(**filters))


class OneItem(Route):
    @endpoint(answer=ItemOut)
    def get(self, id: UUID) -> Placement:
        """Read an item, with every vote."""
        item = find(ITEMS, id=id)
        EVERYONE.require(self.actor, "read an agenda item", agent=item.agent)
        return item


class Evaluation(Route):
    @endpoint(performs=EVALUATE_TRIGGERS, body=About, answer=ResultsOut)
    def post(self, agent: Agent | None) -> dict[str, Any]:
        """Evaluate the three triggers now. The console also does so by itself."""
        return {"results": services.evaluate_all_triggers(agent, actor=self.actor)}


class Votes(Route):
    @endpoint(performs=VOTE, body=VoteIn, answer=ItemOut, status=201)
    def post(self, id: UUID, **fields: Any) -> Placement:
        """Vote on an item. A person's latest vote counts."""
        review.vote(item=find(Placement, id=id), **fields, actor=self.actor)
        return find(ITEMS, id=id)


class AgentTriggers(Route):
    @endpoint(answer=DistancesOut)
    def get(self, name: str) -> dict[str, Any]:
        """Say how near an agent is to each trigger."""
        agent = find(Agent, name=name)
        EVERYONE.require(self.actor, "read the distance to a trigger", agent=agent)
        return {"triggers": queries.distances(agent)}
