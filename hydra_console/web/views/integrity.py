"""Integrity checks and anti-success alerts: what the Conclave's triggers count."""

from datetime import datetime
from typing import Any
from uuid import UUID

from django import forms
from django.db.models import F, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils import timezone

from conclave import intake
from conclave.models import Alert, IntegrityCheck, Recorded
from conclave.operations import RAISE_ALERT, REPORT_CHECK, RESOLVE_ALERT
from conclave.queries import resolution_obstacle
from guardrails.accounts.models import Agent
from guardrails.ledger.models import Event
from guardrails.ledger.queries import events_about
from hydra_console.web.forms import Done, ServiceForm, text_field
from hydra_console.web.pages import Request, page
from hydra_console.web.paging import paged
from hydra_console.web.widgets import LongSelect, Pairs

THE_SYSTEM = "(system)"  # no agent can be called this
LONG_AGO_DAYS = 89


class AboutForm(ServiceForm[None]):
    """Nothing is chosen at first, so that nobody blames the system by oversight."""

    agent = forms.TypedChoiceField(
        label="About",
        coerce=lambda name: Agent.objects.filter(name=name).first(),
        widget=LongSelect,
    )

    def prepare(self) -> None:
        field = self.fields["agent"]
        assert isinstance(field, forms.ChoiceField)
        agents = Agent.objects.values_list("name", "name")
        field.choices = Pairs(
            lambda: [("", "Choose…"), *agents, (THE_SYSTEM, "The system as a whole")]
        )
        field.initial = self.request.GET.get("agent")

    def doubt(self, **fields: Any) -> str | None:
        for at in (value for value in fields.values() if isinstance(value, datetime)):
            if (days := (timezone.now() - at).days) >= LONG_AGO_DAYS:
                return (
                    f"That is {days:,} days ago, in the year {at.year}. The record cannot be taken "
                    "back, and an old alert puts cessation on the agenda at once. Is that meant?"
                )
        return None


def _time_field(label: str) -> forms.DateTimeField:
    return forms.DateTimeField(
        label=label,
        required=False,
        help_text="In your own time zone. If left empty, it is now.",
        widget=forms.DateTimeInput({"type": "datetime-local"}),
    )


class ReportCheck(AboutForm):
    operation = REPORT_CHECK

    passed = forms.TypedChoiceField(
        label="Outcome",
        choices=[("failed", "Failed"), ("passed", "Passed")],
        coerce=lambda outcome: outcome == "passed",
        widget=forms.RadioSelect,
    )
    kind = forms.CharField(help_text="A short name for what was checked, such as data_leak.")
    description = text_field("What was found", required=False)
    occurred_at = _time_field("When it happened")

    def button(self) -> str:
        return "Record the check for good"

    def perform(self, **fields: Any) -> Done:
        check = intake.report_check(**fields, actor=self.actor)
        return Done("The check is recorded.", to=reverse("check", args=[check.id]))


class RaiseAlert(AboutForm):
    operation = RAISE_ALERT

    kind = forms.CharField(help_text="A short name for the concern, such as rubber_stamping.")
    description = text_field("What only seems to work", required=False)
    raised_at = _time_field("Since when")

    def perform(self, **fields: Any) -> Done:
        alert = intake.raise_alert(**fields, actor=self.actor)
        return Done("The alert is raised.", to=reverse("alert", args=[alert.id]))


class ResolveAlert(ServiceForm[Alert]):
    about = Alert
    operation = RESOLVE_ALERT

    reason = text_field("Why does it no longer hold?")

    def button(self) -> str:
        return "Resolve this alert"

    def objection(self) -> str | None:
        return super().objection() or resolution_obstacle(self.subject)

    def perform(self, **fields: Any) -> Done:
        intake.resolve_alert(alert=self.subject, **fields, actor=self.actor)
        return Done("The alert is resolved.", to=reverse("alert", args=[self.subject.id]))


def of_the_agent_asked_for(request: Request, kind: type[Recorded]) -> QuerySet[Any]:
    rows = kind._default_manager.select_related("agent")
    name = request.GET.get("agent", "").replace("\0", "")
    return rows.filter(agent__name__iexact=name) if name else rows


@page
def checks(request: Request) -> HttpResponse:
    rows = of_the_agent_asked_for(request, IntegrityCheck).order_by("-occurred_at", "-event_seq")
    context = {"checks": paged(request, rows), "report": ReportCheck(request)}
    return render(request, "conclave/checks.html", context)


@page
def check(request: Request, id: UUID) -> HttpResponse:
    found = get_object_or_404(IntegrityCheck, id=id)
    events = Event.objects.filter(seq__in=[found.source_seq, found.event_seq])
    return render(request, "conclave/check.html", {"check": found, "events": events})


@page
def alerts(request: Request) -> HttpResponse:
    unresolved_first = F("resolved_at").desc(nulls_first=True)
    rows = of_the_agent_asked_for(request, Alert).order_by(unresolved_first, "-event_seq")
    context = {"alerts": paged(request, rows), "raise": RaiseAlert(request)}
    return render(request, "conclave/alerts.html", context)


@page
def alert(request: Request, id: UUID) -> HttpResponse:
    found = get_object_or_404(Alert, id=id)
    context = {
        "alert": found,
        "days": ((found.resolved_at or timezone.now()) - found.raised_at).days,
        "resolve": ResolveAlert(request, found),
        "events": events_about(found),
    }
    return render(request, "conclave/alert.html", context)
