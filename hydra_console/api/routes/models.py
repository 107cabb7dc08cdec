from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import Http404
from rest_framework import serializers

from guardrails.accounts.models import Agent
from guardrails.accounts.operations import CHANGE_POLICY
from guardrails.accounts.roles import EVERYONE
from guardrails.approvals.queries import approvers
from guardrails.ledger.prepared import Prepared
from guardrails.promotions import alarms, champions, queries, registry
from guardrails.promotions.models import Alarm, GovernedModel, Reign
from guardrails.promotions.operations import ACKNOWLEDGE_ALARM, REGISTER_MODEL, ROLL_BACK
from guardrails.promotions.policy import ModelPolicy
from guardrails.rules.numbers import Direction
from hydra_console.api.endpoints import Route, endpoint, find
from hydra_console.api.fields import (
    Boolean,
    ByName,
    Input,
    Integer,
    Number,
    Output,
    Reason,
    Stateless,
    Text,
    Time,
    Who,
    policy_shape,
)
from hydra_console.api.paging import Paging
from hydra_console.api.polling import Polled
from hydra_console.integrations.models import Link

Policy = policy_shape(ModelPolicy)


class TriggerOut(Output):
    is_armed = Boolean()
    cooldown_remaining = Integer()
    consecutive_degraded = Integer()


class AlarmOut(Output):
    id = serializers.UUIDField()
    model = Text(source="model.name")
    kind = Text()
    message = Text()
    raised_at = Time()
    acknowledged_by = Who()


class LinkOut(Output):
    model = Text(source="model.name")
    champion = Text(source="model.reign.version")
    registry = Text(source="registry.name")
    registered_model = Text()
    alias = Text()
    status = serializers.ChoiceField(Link.Status.values)
    found = Text(help_text="The alias's version when last read; empty if it was not set.")
    checked_at = Time()
    problem = Text()


class ModelOut(Stateless):
    name = Text()
    agent = Text(source="agent.name")
    champion = Text(source="reign.version")
    digest = Text(source="reign.digest")
    baseline = Number(source="reign.baseline")
    champion_since = Time(source="reign.began_at")
    direction = Text()
    health = serializers.SerializerMethodField(help_text="healthy, degraded or no_data.")
    policy = Policy(source="*")
    trigger = TriggerOut(source="*")
    alarms = AlarmOut(source="open_alarms", many=True)
    mlflow = LinkOut(source="mlflow_link", allow_null=True)

    def get_health(self, model: GovernedModel) -> str:
        return queries.health(model)


class ReignOut(Output):
    version = Text()
    digest = Text()
    baseline = Number()
    cause = serializers.ChoiceField(Reign.Cause.values)
    began_at = Time()
    ended_at = Time(allow_null=True)
    rolled_back = Boolean()
    evaluation = serializers.UUIDField(source="evaluation_id", allow_null=True)
    evidence = Text(source="evaluation.reason", allow_null=True)
    approved_by = serializers.SerializerMethodField()
    event = Integer(source="event_seq")

    def get_approved_by(self, reign: Reign) -> list[str]:
        approval = reign.evaluation.approval if reign.evaluation else None
        return approvers(approval) if approval else []


class ModelIn(Input):
    name = Text()
    agent = ByName(Agent)
    champion = Text()
    baseline = Number()
    digest = Text(required=False)
    direction = serializers.ChoiceField([each.value for each in Direction], required=False)
    policy = Policy(required=False)


class RollbackIn(Reason):
    champion = Text(required=False, help_text="Refuse unless this is still the champion.")


class AcknowledgeIn(Input):
    comment = Text(required=False)


class ModelFilter(Paging):
    agent = Text(required=False)


class ReignFilter(Paging):
    at = Time(required=False, help_text="Only the champion at this time.")


@Prepared
def _model_named(name: str) -> QuerySet[GovernedModel]:
    related = ("agent", "current_reign", "mlflow_link__registry")
    return GovernedModel.objects.select_related(*related).filter(name=name).order_by()


class ModelRoute(Route):
    def named(self, name: str) -> GovernedModel:
        for model in [] if "\0" in name else _model_named(name):
            return model
        raise Http404(f"There is no model {name!r:.80}.")

    def readable(self, name: str) -> GovernedModel:
        model = self.named(name)
        EVERYONE.require(self.actor, "read a model", agent=model.agent)
        return model

    def with_alarms(self, name: str) -> GovernedModel:
        """A readable model, with all that `ModelOut` shows."""
        model = self.readable(name)
        model.open_alarms = queries.open_alarms(model.pk)  # type: ignore[attr-defined]
        return model


class Models(ModelRoute):
    @endpoint(query=ModelFilter, answer=ModelOut)
    def get(self, agent: str = "") -> QuerySet[GovernedModel]:
        """List models."""
        models = EVERYONE.narrow(
            self.actor, queries.all_models().select_related("mlflow_link__registry")
        )
        return models.filter(agent__name__iexact=agent) if agent else models

    @endpoint(performs=REGISTER_MODEL, body=ModelIn, answer=ModelOut, status=201)
    def post(self, **fields: Any) -> GovernedModel:
        """Register a model with its present champion."""
        return self.with_alarms(registry.register_model(**fields, actor=self.actor).name)


class OneModel(ModelRoute, Polled):
    @endpoint(answer=ModelOut)
    def get(self, name: str) -> GovernedModel:
        """Read a model's champion, trigger and open alarms."""
        model = self.with_alarms(name)
        self.true_until = queries.next_reading_due(model)
        return model


class ModelSettings(ModelRoute):
    @endpoint(performs=CHANGE_POLICY, body=Policy, answer=ModelOut)
    def post(self, name: str, **policy: Any) -> GovernedModel:
        """Change the settings given, and keep the rest."""
        model = self.named(name)
        registry.change_model_policy(model=model, policy=policy, actor=self.actor)
        return self.with_alarms(name)


class Rollback(ModelRoute):
    @endpoint(performs=ROLL_BACK, body=RollbackIn, answer=ModelOut)
    def post(self, name: str, **fields: Any) -> GovernedModel:
        """Restore the previous champion, and quarantine this one."""
        champions.roll_back(model=self.named(name), **fields, actor=self.actor)
        return self.with_alarms(name)


class Champions(ModelRoute):
    @endpoint(query=ReignFilter, answer=ReignOut)
    def get(self, name: str, at: datetime | None = None) -> QuerySet[Reign]:
        """List a model's champions, newest first, with who approved each."""
        model = self.readable(name)
        reigns = queries.reigns_at(model, at) if at else model.reigns.all()
        return reigns.prefetch_related("evaluation__approval__endorsements__person")


class Alarms(Route):
    @endpoint(query=Paging, answer=AlarmOut)
    def get(self) -> QuerySet[Alarm]:
        """List open alarms."""
        open_alarms = Alarm.objects.filter(cleared_at=None).select_related("model")
        return EVERYONE.narrow(self.actor, open_alarms, through="model__agent")


class AlarmAcknowledgement(Route):
    @endpoint(performs=ACKNOWLEDGE_ALARM, body=AcknowledgeIn, answer=AlarmOut)
    def post(self, id: UUID, **fields: Any) -> Alarm:
        """Take an alarm out of the inbox."""
        return alarms.acknowledge(alarm=find(Alarm, id=id), **fields, actor=self.actor)
