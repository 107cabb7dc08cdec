from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import reverse

from guardrails.promotions.models import GovernedModel, Reign
from guardrails.refusals import ConflictError
from hydra_console.integrations.mlflow import linking, registries
from hydra_console.integrations.models import Link, Registry
from hydra_console.integrations.operations import (
    LINK_MODEL,
    MANAGE_REGISTRIES,
    REAPPLY_ALIAS,
    UNLINK_MODEL,
)
from hydra_console.web.forms import Done, ServiceForm, agent_field, direction_field, secret_field
from hydra_console.web.pages import Request, page
from hydra_console.web.paging import paged


class RegistryForm(ServiceForm[Registry]):
    operation = MANAGE_REGISTRIES


class AccessForm(RegistryForm):
    address = forms.CharField(label="URL", help_text="As in MLFLOW_TRACKING_URI.")
    workspace = forms.CharField(help_text="As in MLFLOW_WORKSPACE.", required=False)
    token = secret_field("Token", "For bearer authentication.", required=False)
    username = forms.CharField(
        label="User name", help_text="For basic authentication.", required=False
    )
    password = secret_field("Password", required=False)


class AddRegistry(AccessForm):
    name = forms.CharField(help_text="Such as production. It cannot be changed.")
    field_order = ["name"]

    def button(self) -> str:
        return "Try the registry, and add it"

    def perform(self, **fields: Any) -> Done:
        registries.add_registry(url=fields.pop("address"), **fields, actor=self.actor)
        return Done("The registry answered, and is added.", to=reverse("mlflow"))


class ChangeRegistry(AccessForm):
    about = Registry

    def prepare(self) -> None:
        self.initial = {"address": self.subject.url, "workspace": self.subject.workspace}

    def button(self) -> str:
        return f"Try this, and save it for {self.subject}"

    def explanation(self) -> str:
        return "The stored credentials are replaced, so enter them again if it needs any."

    def perform(self, **fields: Any) -> Done:
        url = fields.pop("address")
        registries.change_registry(registry=self.subject, url=url, **fields, actor=self.actor)
        return Done("The registry answered, and is saved.", to=reverse("mlflow"))


class RemoveRegistry(RegistryForm):
    about = Registry
    tone = "danger"

    def button(self) -> str:
        return f"Remove {self.subject}"

    def objection(self) -> str | None:
        is_used = self.subject.links.exists()
        return super().objection() or ("Unlink its models first." if is_used else None)

    def perform(self, **fields: Any) -> Done:
        registries.remove_registry(registry=self.subject, actor=self.actor)
        return Done("The registry is removed.", to=reverse("mlflow"))


class AliasForm(ServiceForm[GovernedModel]):
    operation = LINK_MODEL

    registry = forms.ModelChoiceField(Registry.objects.all(), empty_label=None)
    registered_model = forms.CharField(help_text="Its name in MLflow.")
    alias = forms.CharField(initial=linking.ALIAS, help_text="The one that serving loads.")


class ImportModel(AliasForm):
    name = forms.CharField(label="Name here", help_text="If not as in MLflow.", required=False)
    agent = agent_field("The agent that proposes new versions.")
    baseline = forms.FloatField(help_text="The champion's usual fitness.")
    direction = direction_field()

    def button(self) -> str:
        return "Import the model"

    def explanation(self) -> str:
        return "The version that the alias is on becomes the champion. Nothing changes in MLflow."

    def perform(self, **fields: Any) -> Done:
        model = linking.import_model(**fields, actor=self.actor).model
        return Done(f"{model} is imported, with {model.reign} as its champion.", to=_page(model))


class LinkModel(AliasForm):
    about = GovernedModel

    move_alias = forms.BooleanField(
        label="If the alias is on another version, move it to the champion.", required=False
    )

    def prepare(self) -> None:
        self.initial = {"registered_model": self.subject.name}

    def button(self) -> str:
        return f"Link {self.subject} to MLflow"

    def perform(self, **fields: Any) -> Done:
        link = linking.link_model(model=self.subject, **fields, actor=self.actor)
        return Done(f"{link} now follows the champion.", to=_page(self.subject))


class LinkedForm(ServiceForm[GovernedModel]):
    about = GovernedModel

    def link(self) -> Link:
        if link := Link.objects.filter(model=self.subject).first():
            return link
        raise ConflictError(f"{self.subject} is not linked to MLflow.")


class Reapply(LinkedForm):
    operation = REAPPLY_ALIAS

    def button(self) -> str:
        return f"Move the alias back to {self.subject.reign}"

    def perform(self, **fields: Any) -> Done:
        linking.reapply(link=self.link(), actor=self.actor)
        return Done("The alias is being moved back.", to=_page(self.subject))


class UnlinkModel(LinkedForm):
    operation = UNLINK_MODEL
    tone = "danger"

    def button(self) -> str:
        return f"Unlink {self.subject}"

    def explanation(self) -> str:
        return "The alias stays where it is, and promotions and rollbacks no longer move it."

    def perform(self, **fields: Any) -> Done:
        linking.unlink_model(link=self.link(), actor=self.actor)
        return Done(f"{self.subject} is unlinked.", to=_page(self.subject))


@page
def settings(request: Request) -> HttpResponse:
    links = Link.objects.select_related("registry", "model__current_reign").order_by("model__name")
    context = {
        "registries": [
            (each, ChangeRegistry(request, each), RemoveRegistry(request, each))
            for each in Registry.objects.all()
        ],
        "links": paged(request, links),
        "add": AddRegistry(request),
        "import": ImportModel(request),
    }
    return render(request, "mlflow/settings.html", context)


def panel(request: Request, model: GovernedModel) -> str:
    """Nothing, for a team that has no registry."""
    link = Link.objects.select_related("registry", "model").filter(model=model).first()
    if link is None and not Registry.objects.exists():
        return ""
    context = {
        "model": model,
        "link": link,
        "is_held": request.facts.halt and model.reign.cause != Reign.Cause.RESTORED,
        "link_form": LinkModel(request, model),
        "reapply": Reapply(request, model),
        "unlink": UnlinkModel(request, model),
    }
    return render_to_string("mlflow/panel.html", context, request)


def _page(model: GovernedModel) -> str:
    return reverse("model", args=[model.name])
