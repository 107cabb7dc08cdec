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
    renewed = ("answering",)

    answering = forms.IntegerField(widget=forms.HiddenInput, required=False, max_value=2**53)
    reason = text_field("Why is it safe to resume?")
    confirm = forms.BooleanField(label="I have checked that every cause above is dealt with.")

    def prepare(self) -> None:
        if halted := self.request.facts.halt:
            self.initial["answering"] = halting.reasons(halted).values_list("seq", flat=True).last()

    def objection(self) -> str | None:
        if unacknowledged_faults().exists():
            return "Acknowledge the ledger's fault first."
        if (halted := self.request.facts.halt) is None:
            return "The system is not halted."
        return super().objection() or halting.vote_denial_reason(halted, self.actor)

    def perform(self, **fields: Any) -> Done:
        del fields["confirm"]
        halt = halting.vote_to_resume(**fields, actor=self.actor)
        if halt.ended_at:
            return Done("The system has resumed.", to=reverse("halt"))
        needed = halting.still_needed(halt)
        return Done(f"Your vote is recorded. Resuming still needs {needed}.", to=reverse("halt"))


@page
def halt(request: Request) -> HttpResponse:
    halted = request.facts.halt
    context = {
        **(_resuming(halted) if halted else {}),
        "halt": halted,
        "fault": unacknowledged_faults().first(),
        "halt_form": HaltSystem(request),
        "resume_form": VoteToResume(request),
        "earlier": paged(request, Halt.objects.exclude(ended_at=None).order_by("-began_at")),
    }
    return render(request, "halt/halt.html", context)


def _resuming(halted: Halt) -> dict[str, Any]:
    votes = list(halting.counted_votes(halted))
    voted = {vote.person for vote in votes}
    return {
        "reasons": halting.reasons(halted),
        "votes": votes,
        "needed": halting.still_needed(halted),
        "awaited": [person for person in halting.voters(halted) if person not in voted],
    }
