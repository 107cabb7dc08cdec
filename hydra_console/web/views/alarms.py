from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from guardrails.ledger.queries import events_about
from guardrails.promotions import alarms
from guardrails.promotions.models import Alarm
from guardrails.promotions.operations import ACKNOWLEDGE_ALARM
from hydra_console.narration import called
from hydra_console.web.forms import Done, ServiceForm, text_field
from hydra_console.web.inbox import Item, Urgency, Waiting
from hydra_console.web.pages import Request, page
from hydra_console.web.views.models import RollBack, fitness_of


class Acknowledge(ServiceForm[Alarm]):
    about = Alarm
    operation = ACKNOWLEDGE_ALARM

    comment = text_field("Comment", required=False)

    def button(self) -> str:
        return "Acknowledge"

    def explanation(self) -> str:
        return "This takes it out of the inbox. It stays on the model until its cause is gone."

    def objection(self) -> str | None:
        if self.subject.acknowledged_at:
            return f"{called(self.subject.acknowledged_by)} has acknowledged this."
        return super().objection()

    def perform(self, **fields: Any) -> Done:
        alarms.acknowledge(alarm=self.subject, **fields, actor=self.actor)
        return Done("The alarm is acknowledged.")


@page
def alarm(request: Request, id: UUID) -> HttpResponse:
    alarm = get_object_or_404(Alarm.objects.select_related("model__current_reign"), id=id)
    context = {
        "alarm": alarm,
        "acknowledge": Acknowledge(request, alarm),
        "roll_back": RollBack(request, alarm.model),
        "events": events_about(alarm),
        **fitness_of(request, alarm.model),
    }
    return render(request, "models/alarm.html", context)


def unacknowledged_alarms() -> Waiting:
    rows = Alarm.objects.filter(cleared_at=None, acknowledged_at=None).select_related("model")
    return Waiting(rows.order_by("raised_at"), _as_item)


def _as_item(alarm: Alarm) -> Item:
    return Item(
        kind="Alarm",
        title=alarm.message,
        detail=f"On the model {alarm.model}",
        url=reverse("alarm", args=[alarm.id]),
        since=alarm.raised_at,
        urgency=Urgency.NOW,
    )
