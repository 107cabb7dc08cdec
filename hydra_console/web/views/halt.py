from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from guardrails.autonomy import halting
from guardrails.autonomy.operations import HALT, VOTE_TO_RESUME
from guardrails.ledger.models import Halt
from guardrails.ledger.queries import unacknowledged_faults
from hydra_console.web.forms import Done, ServiceForm, text_field
from hydra_console.web.pages import Request, page
from hydra_console.web.paging import paged


class HaltSystem(ServiceForm[None]):
    operation = HALT
    tone = "danger"

    reason = forms.CharField(help_text="Everyone sees it, and every refused write quotes it.")

    def button(self) -> str:
        return "Record it, and clear the votes" if self.request.facts.halt else "Halt the system"

    def perform(self, **fields: Any) -> Done:
        halting.halt(**fields, actor=self.actor)
        return Done("The system is halted.", to=reverse("halt"))


class VoteToResume(ServiceForm[None]):
    operation = VOTE_TO_RESUME

    reason = text_field("Why is it safe to resume?")
    confirm = forms.BooleanField(label="I have checked that the cause of the halt is dealt with.")

    def objection(self) -> str | None:
        if unacknowledged_faults().exists():
            return "Acknowledge the ledger's fault first."
        return super().objection() if self.request.facts.halt else "The system is not halted."

    def perform(self, **fields: Any) -> Done:
        halt = halting.vote_to_resume(reason=fields["reason"], actor=self.actor)
        if halt.ended_at:
            return Done("The system has resumed.", to=reverse("halt"))
        needed = halting.still_needed(halt)
        return Done(f"Your vote is recorded. Resuming still needs {needed}.", to=reverse("halt"))


@page
def halt(request: Request) -> HttpResponse:
    halted = request.facts.halt
    context = {
        "halt": halted,
        "votes": halted.votes.select_related("person") if halted else [],
        "needed": halted and halting.still_needed(halted),
        "fault": unacknowledged_faults().first(),
        "halt_form": HaltSystem(request),
        "resume_form": VoteToResume(request),
        "earlier": paged(request, Halt.objects.exclude(ended_at=None).order_by("-began_at")),
    }
    return render(request, "halt/halt.html", context)
