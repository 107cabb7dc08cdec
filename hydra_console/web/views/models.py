"""Models: their champions, their live fitness and their policy."""

from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils import timezone

from guardrails.accounts.models import Agent
from guardrails.autonomy.queries import verdict
from guardrails.ledger.models import Event, Halt
from guardrails.promotions import champions, queries, readings, registry
from guardrails.promotions.models import GovernedModel, Reign
from guardrails.promotions.operations import REGISTER_MODEL, REPORT_READINGS, ROLL_BACK
from guardrails.rules.plain_words import named
from hydra_console.web.commands import curl
from hydra_console.web.fitness import fitness_chart
from hydra_console.web.forms import (
    Done,
    ServiceForm,
    agent_field,
    direction_field,
    moment_field,
    name_field,
    text_field,
)
from hydra_console.web.pages import Request, page
from hydra_console.web.paging import number_in, paged
from hydra_console.web.policies import PolicyForm
from hydra_console.web.views import mlflow
from hydra_console.web.views.backtests import ModelSettings, PastReadings
from hydra_console.web.views.comparisons import UploadResults
from hydra_console.web.views.evaluations import UploadScores

SPANS = (100, 1000, 10_000)  # readings on the chart


class RegisterModel(ServiceForm[None]):
    operation = REGISTER_MODEL
    needs_an_agent = True

    name = name_field()
    agent = agent_field(
        "The agent that proposes new versions. Its level decides who promotes them."
    )
    champion = forms.CharField(help_text="The version in production now, such as v1.")
    baseline = forms.FloatField(help_text="Its usual score. Live readings are compared with this.")
    direction = direction_field()
    digest = forms.CharField(required=False, help_text="Of the champion's artifact.")

    def button(self) -> str:
        return "Register a model"

    def home(self) -> str:
        return reverse("models")

    def perform(self, **fields: Any) -> Done:
        model = registry.register_model(**fields, actor=self.actor)
        return Done(f"{model} is registered.", to=reverse("model", args=[model.name]))


class ChangeModelPolicy(PolicyForm[GovernedModel], ModelSettings):
    about = GovernedModel
    aid = "evidence/before_saving.html"

    def past_readings(self) -> PastReadings:
        return PastReadings()

    def doubt(self, **fields: Any) -> str | None:
        share = fields["degradation_threshold"]
        if share < 1 or "degradation_threshold" not in self.changed_data:
            return None
        return (
            f"A degradation threshold of {share:g} means {share:.0%} worse than the baseline, so a "
            f"rollback may never happen. For {share:g}%, type {share / 100:g}. Is {share:g} meant?"
        )

    def change(self, settings: dict[str, Any]) -> None:
        registry.change_model_policy(model=self.subject, policy=settings, actor=self.actor)


class RollBack(ServiceForm[GovernedModel]):
    about = GovernedModel
    operation = ROLL_BACK
    tone = "danger"

    champion = forms.CharField(widget=forms.HiddenInput)
    reason = text_field("Reason")

    def prepare(self) -> None:
        self.initial["champion"] = self.subject.reign.version

    @cached_property
    def fallback(self) -> Reign | None:
        return queries.fallback(self.subject)

    def button(self) -> str:
        if self.fallback is None or self["champion"].value() != self.subject.reign.version:
            return "Roll back"
        return f"Roll back {self.subject.reign}, restoring {self.fallback}"

    def explanation(self) -> str:
        if self.fallback is None:
            return ""
        champion = named(self.subject.reign.version, first=True)
        return f"{champion} is then quarantined: only a person can promote it again."

    def objection(self) -> str | None:
        return super().objection() or champions.rollback_obstacle(self.subject)

    def perform(self, **fields: Any) -> Done:
        model = champions.roll_back(model=self.subject, **fields, actor=self.actor)
        return Done(f"The champion of {model} is {model.reign} again.")


class ReportReading(ServiceForm[GovernedModel]):
    about = GovernedModel
    operation = REPORT_READINGS

    version = forms.CharField(widget=forms.HiddenInput)
    value = forms.FloatField(help_text="It counts towards a rollback like any other reading.")
    at = moment_field("Measured at", "If not now.")

    def prepare(self) -> None:
        self.initial["version"] = self.subject.reign.version

    def clean_at(self) -> datetime | None:
        """The field has no seconds, so a time in this minute means now."""
        at: datetime | None = self.cleaned_data["at"]
        return None if at == timezone.now().replace(second=0, microsecond=0) else at

    def perform(self, **fields: Any) -> Done:
        reports = [readings.Report(**fields)]
        tally = readings.report_readings(model=self.subject, reports=reports, actor=self.actor)
        if tally.rolled_back:
            return Done(f"That fired the trigger. The champion is {named(tally.champion)} again.")
        if tally.counted:
            return Done("The reading is counted.")
        return Done(
            "The reading is kept but not counted: it is late, or about a former champion.",
            is_warning=True,
        )


class ChampionAt(forms.Form):
    at = moment_field("Who was champion at")


@page
def models(request: Request) -> HttpResponse:
    search = request.GET.get("q", "").strip()
    found = paged(request, queries.all_models().filter(name__icontains=search))
    halts = list(Halt.objects.all())
    context = {
        "page": found,
        "models": [(model, queries.health(model, halts)) for model in found],
        "search": search,
        "register": RegisterModel(request),
    }
    if not found and (agent := Agent.objects.filter(ceased_at=None).first()):
        sample = {"name": "my-model", "agent": agent.name, "champion": "v1", "baseline": 0.9}
        context["command"] = curl("models", sample)
    return render(request, "models/list.html", context)


@page
def model(request: Request, name: str) -> HttpResponse:
    model = get_object_or_404(queries.all_models(), name=name)
    evaluations = model.evaluations.select_related("against", "approval").prefetch_related("reigns")
    tie = [model.reign.baseline] * model.n_windows
    sample = {"candidate": f"{model.reign.version}-trial", "champion": model.reign.version}
    context = {
        **fitness_of(request, model),
        "evaluations": paged(request, evaluations, size=10, name="evaluations"),
        "evaluation_command": curl(
            f"models/{name}/evaluations",
            {**sample, "candidate_scores": tie, "champion_scores": tie},
        ),
        "reigns": _with_events(model.reigns.all()[:5]),
        "quarantined": sorted({each.version for each in model.reigns.filter(rolled_back=True)}),
        "roll_back": RollBack(request, model),
        "promotes_unasked": verdict(model.agent, "promote").allowed,
        "upload": UploadScores(request, model),
        "compare": UploadResults(request, model),
        "report": ReportReading(request, model),
        "change_policy": ChangeModelPolicy(request, model),
        "mlflow": mlflow.panel(request, model),
    }
    return render(request, "models/model.html", context)


@page
def model_champions(request: Request, name: str) -> HttpResponse:
    model = get_object_or_404(GovernedModel, name=name)
    asked = ChampionAt(request.GET, label_suffix="")
    moment = asked.cleaned_data["at"] if asked.is_valid() else None
    reigns = queries.reigns_at(model, moment) if moment else model.reigns.all()
    found = paged(request, reigns)
    context = {"model": model, "form": asked, "page": found, "reigns": _with_events(found)}
    return render(request, "models/champions.html", context)


@page
def model_readings(request: Request, name: str) -> HttpResponse:
    model = get_object_or_404(GovernedModel, name=name)
    rows = paged(request, model.readings.order_by("-at", "-id"), size=100)
    return render(request, "models/readings.html", {"model": model, "readings": rows})


def fitness_of(request: Request, model: GovernedModel) -> dict[str, Any]:
    """What `models/fitness.html` shows."""
    asked = number_in(request, "readings")
    span = asked if asked in SPANS and asked else SPANS[0]
    return {
        "model": model,
        "health": queries.health(model),
        "limit": model.rollback_config().limit(model.reign.baseline),
        "chart": fitness_chart(model, newest=span),
        "span": span,
        "spans": SPANS,
        "reading_command": curl(f"models/{model}/readings", {"value": model.reign.baseline}),
    }


def _with_events(reigns: Iterable[Reign]) -> list[tuple[Reign, Event | None]]:
    """Each reign with the event that began it, which says who decided and why."""
    seqs = [reign.event_seq for reign in reigns]
    events = {event.seq: event for event in Event.objects.filter(seq__in=seqs)[: len(seqs)]}
    return [(reign, events.get(reign.event_seq)) for reign in reigns]
