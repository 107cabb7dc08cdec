from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from rest_framework import serializers

from guardrails.accounts.models import Agent
from guardrails.accounts.roles import EVERYONE, PEOPLE
from guardrails.promotions.models import GovernedModel
from guardrails.rules.numbers import Direction
from hydra_console.api.endpoints import Route, endpoint, find
from hydra_console.api.fields import Boolean, ByName, Input, Nothing, Number, Output, Text, Time
from hydra_console.api.paging import Paging
from hydra_console.api.routes.models import LinkOut, Policy
from hydra_console.integrations.mlflow import linking, registries
from hydra_console.integrations.models import Link, Registry
from hydra_console.integrations.operations import (
    LINK_MODEL,
    MANAGE_REGISTRIES,
    REAPPLY_ALIAS,
    UNLINK_MODEL,
)


class RegistryOut(Output):
    name = Text()
    url = Text()
    workspace = Text()
    authentication = serializers.ChoiceField(Registry.Authentication.values)
    created_at = Time()


class RegistryAccess(Input):
    url = Text(help_text="As in MLFLOW_TRACKING_URI.")
    workspace = Text(required=False, help_text="As in MLFLOW_WORKSPACE.")
    token = Text(required=False, help_text="For bearer authentication.")
    username = Text(required=False, help_text="For basic authentication.")
    password = Text(required=False)


class RegistryIn(RegistryAccess):
    name = Text()


class AliasIn(Input):
    registered_model = Text()
    alias = Text(required=False, help_text="`champion` unless given.")


class LinkIn(AliasIn):
    registry = ByName(Registry)
    move_alias = Boolean(required=False, help_text="Link even if it is on another version.")


class ImportIn(AliasIn):
    name = Text(required=False, help_text="The registered model's unless given.")
    agent = ByName(Agent)
    baseline = Number()
    direction = serializers.ChoiceField([each.value for each in Direction], required=False)
    policy = Policy(required=False)


class Registries(Route):
    @endpoint(query=Paging, answer=RegistryOut)
    def get(self) -> QuerySet[Registry]:
        """List MLflow servers."""
        return PEOPLE.narrow(self.actor, Registry.objects.all())

    @endpoint(
        performs=MANAGE_REGISTRIES, body=RegistryIn, answer=RegistryOut, status=201, slow=True
    )
    def post(self, **fields: Any) -> Registry:
        """Add an MLflow server. It must answer, and take the credentials."""
        return registries.add_registry(**fields, actor=self.actor)


class OneRegistry(Route):
    @endpoint(performs=MANAGE_REGISTRIES, body=RegistryAccess, answer=RegistryOut, slow=True)
    def post(self, name: str, **fields: Any) -> Registry:
        """Replace a server's URL and credentials, together."""
        registry = find(Registry, name=name)
        return registries.change_registry(registry=registry, **fields, actor=self.actor)


class RegistryRemoval(Route):
    @endpoint(performs=MANAGE_REGISTRIES, body=Nothing, answer=RegistryOut)
    def post(self, name: str) -> Registry:
        """Remove a server to which no model is linked."""
        return registries.remove_registry(registry=find(Registry, name=name), actor=self.actor)


class Import(Route):
    @endpoint(performs=LINK_MODEL, body=ImportIn, answer=LinkOut, status=201, slow=True)
    def post(self, registry: str, **fields: Any) -> Link:
        """Register a model whose champion is the alias's version, and link it."""
        source = find(Registry, name=registry)
        return linking.import_model(registry=source, **fields, actor=self.actor)


class LinkRoute(Route):
    def link_of(self, name: str) -> Link:
        model = find(GovernedModel, name=name)
        EVERYONE.require(self.actor, "read a model", agent=model.agent)
        if link := Link.objects.filter(model=model).first():
            return link
        raise Http404(f"{model} is not linked to MLflow.")


class ModelLink(LinkRoute):
    @endpoint(answer=LinkOut)
    def get(self, name: str) -> Link:
        """Read whether MLflow's alias is on the champion."""
        return self.link_of(name)

    @endpoint(performs=LINK_MODEL, body=LinkIn, answer=LinkOut, status=201, slow=True)
    def post(self, name: str, **fields: Any) -> Link:
        """Link a model to an alias of a registered model."""
        return linking.link_model(model=find(GovernedModel, name=name), **fields, actor=self.actor)


class Reapplication(LinkRoute):
    @endpoint(performs=REAPPLY_ALIAS, body=Nothing, answer=LinkOut)
    def post(self, name: str) -> Link:
        """Put the alias back on the champion."""
        return linking.reapply(link=self.link_of(name), actor=self.actor)


class LinkRemoval(LinkRoute):
    @endpoint(performs=UNLINK_MODEL, body=Nothing, answer=Nothing)
    def post(self, name: str) -> dict[str, Any]:
        """Unlink a model. The alias stays where it is."""
        linking.unlink_model(link=self.link_of(name), actor=self.actor)
        return {}
