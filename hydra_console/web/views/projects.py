"""Projects: their set-up, their trial audit and their policy."""

import shlex
from collections import Counter
from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from guardrails.autonomy.queries import verdict
from guardrails.ledger.queries import events_about
from guardrails.playbooks import projects as services
from guardrails.playbooks.constitution import oath_of
from guardrails.playbooks.models import Project, Run
from guardrails.playbooks.operations import CHANGE_PROJECT, REGISTER_PROJECT, TRY_PROJECT
from guardrails.playbooks.policy import ProjectPolicy
from guardrails.playbooks.queries import search_runs
from hydra_console.web.editing import EditForm
from hydra_console.web.forms import Done, Lines, ServiceForm, agent_field, name_field
from hydra_console.web.pages import Request, page
from hydra_console.web.paging import paged
from hydra_console.web.policies import PolicyForm
from hydra_console.web.views.constitution import Swear
from hydra_console.web.views.new_run import NewRun

ENGINEERS = {
    "patch": "An outside agent's diffs",
    "command": "A sandboxed command",
    "openai": "An OpenAI-compatible server",
}


def _optional(label: str, help_text: str = "") -> forms.CharField:
    return forms.CharField(label=label, help_text=help_text, required=False)


class SetUpForm(ServiceForm[Project]):
    """An engineer's setting is the field `KIND-SETTING`. The stylesheet hides the other kinds'."""

    repository = forms.CharField(help_text="An absolute path on the console's machine, or a URL.")
    base = _optional("Base branch", "By default, the one that HEAD names.")
    python = _optional("Interpreter", "The Python that has pytest and the project's dependencies.")
    kind = forms.ChoiceField(label="Engineer", choices=ENGINEERS, help_text="Who writes the code.")

    def prepare(self) -> None:
        self.fields |= {
            "command-command": _optional("Command", "The prompt arrives on standard input."),
            "command-readable": Lines("Readable folders", "Such as the agent's installation."),
            "command-env": Lines("Environment variables", "Their names, never their values."),
            "command-network": forms.BooleanField(label="Give it the network", required=False),
            "openai-base_url": _optional("Base URL", "Such as http://127.0.0.1:8080/v1."),
            "openai-model": _optional("Model"),
            "openai-api_key_env": _optional("Key's variable", "Its name, never the key itself."),
            "openai-max_tokens": forms.IntegerField(label="Most tokens to answer", required=False),
            "openai-context_characters": forms.IntegerField(
                label="Most characters to send", required=False
            ),
        }

    def clean(self) -> dict[str, Any]:
        fields = self.cleaned_data
        engineer = {"kind": fields.pop("kind", None)}
        for name in [name for name in fields if "-" in name]:
            (kind, setting), value = name.split("-"), fields.pop(name)
            if kind == engineer["kind"] and value not in (None, "", []) and value is not False:
                engineer[setting] = value
        return {**fields, "engineer": engineer}


class Register(SetUpForm):
    operation = REGISTER_PROJECT
    needs_an_agent = True

    name = name_field()
    agent = agent_field("Its level decides what needs a person, and failed runs count against it.")
    field_order = ["name", "agent"]

    def button(self) -> str:
        return "Register a project"

    def home(self) -> str:
        return reverse("projects")

    def explanation(self) -> str:
        return "Registering runs the repository's tests once in the sandbox, which takes a moment."

    def perform(self, **fields: Any) -> Done:
        return _tried(services.register_project(**fields, actor=self.actor), "is registered")


class ChangeSetUp(EditForm[Project], SetUpForm):
    about = Project
    operation = CHANGE_PROJECT

    def prepare(self) -> None:
        super().prepare()
        project = self.subject
        kind, settings = project.engineer["kind"], _engineer_settings(project)
        self.initial = {
            "repository": project.shown_repository,
            "base": project.base,
            "python": project.python,
            "kind": kind,
            **{f"{kind}-{name}": value for name, value in settings.items()},
        }

    def button(self) -> str:
        return "Save, and try the base again"

    def perform(self, **fields: Any) -> Done:
        project = services.change_project(project=self.subject, **fields, actor=self.actor)
        return _tried(project, "is saved")


class ChangePolicy(PolicyForm[Project]):
    about = Project
    policy = ProjectPolicy
    headings = {"max_attempts": "Runs", "engineer_seconds": "Time limits"}

    def change(self, settings: dict[str, Any]) -> None:
        services.change_project_policy(project=self.subject, policy=settings, actor=self.actor)


class TryAgain(ServiceForm[Project]):
    about = Project
    operation = TRY_PROJECT
    tone = "plain"

    def button(self) -> str:
        return "Audit the base again"

    def perform(self, **fields: Any) -> Done:
        return _tried(services.try_project(project=self.subject, actor=self.actor), "was tried")


@page
def projects(request: Request) -> HttpResponse:
    # Not `Count("runs")`, which would read every run that there ever was.
    counts = Counter(Run.objects.open().order_by().values_list("project", flat=True))
    rows = paged(request, Project.objects.select_related("agent"))
    context = {
        "projects": rows,
        "rows": [(each, counts[each.pk]) for each in rows],
        "register": Register(request),
    }
    return render(request, "projects/list.html", context)


@page
def project(request: Request, name: str) -> HttpResponse:
    project = get_object_or_404(Project.objects.select_related("agent"), name=name)
    context = {
        "project": project,
        "engineer": ENGINEERS[project.engineer["kind"]],
        "engineer_settings": _engineer_settings(project),
        "swear": None if oath_of(project.agent) else Swear(request, project.agent),
        "runs": search_runs(project=project.name)[:10],
        "seals_unasked": verdict(project.agent, "promote").allowed,
        "new": NewRun(request),
        "try_again": TryAgain(request, project),
        "change": ChangeSetUp(request, project),
        "policy": ChangePolicy(request, project),
        "limits": {
            "Writing the code": project.engineer_seconds,
            "Staging": project.stage_seconds,
            "Each run of the tests": project.audit_seconds,
            "Sealing": project.seal_seconds,
        },
        "events": events_about(project).order_by("-seq")[:8],
    }
    return render(request, "projects/project.html", context)


def _engineer_settings(project: Project) -> dict[str, Any]:
    settings = {name: value for name, value in project.engineer.items() if name != "kind"}
    if isinstance(settings.get("command"), list):
        settings["command"] = shlex.join(settings["command"])
    return settings


def _tried(project: Project, what: str) -> Done:
    verdict = "Its base is ready." if project.trial["ready"] else "The trial says what to mend."
    return Done(f"{project.name} {what}. {verdict}", to=reverse("project", args=[project.name]))
