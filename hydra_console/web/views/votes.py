"""A form for each choice, so that every button names what its vote would bring about."""

from typing import Any, ClassVar

from django import forms
from django.urls import reverse

from conclave import review
from conclave.models import Placement
from conclave.operations import VOTE
from conclave.queries import vote_obstacle
from conclave.rules import LONGEST_DEFERRAL, Choice
from hydra_console.web.forms import Done, ServiceForm, text_field


class Ballot(ServiceForm[Placement]):
    about = Placement
    operation = VOTE
    choice: ClassVar[Choice]

    rationale = text_field("Rationale", "It stays on record, whichever way the vote goes.")

    @property
    def whom(self) -> str:
        return self.subject.agent_name or "every agent"

    def objection(self) -> str | None:
        return super().objection() or vote_obstacle(self.subject, self.choice)

    def perform(self, **fields: Any) -> Done:
        before = self._stage()
        review.vote(item=self.subject, choice=self.choice, **fields, actor=self.actor)
        news = "and a choice has carried" if self._stage() != before else "but nothing has carried"
        return Done(
            f"Your vote to {self.choice} is recorded, {news}.",
            to=reverse("agenda-item", args=[self.subject.id]),
        )

    def _stage(self) -> tuple[object, ...]:
        return self.subject.deferred_at, self.subject.decided_at, self.subject.lifted_at


class Dismiss(Ballot):
    choice = Choice.DISMISS

    def button(self) -> str:
        return "Vote to dismiss this item"

    def explanation(self) -> str:
        return "The item closes. Its evidence stays on record, and counts towards the next one."


class Defer(Ballot):
    choice = Choice.DEFER

    days = forms.IntegerField(min_value=1, max_value=LONGEST_DEFERRAL, initial=LONGEST_DEFERRAL)

    def button(self) -> str:
        return "Vote to defer this item"

    def explanation(self) -> str:
        return "The due date moves, once, by the fewest days voted for. Then everyone votes again."


class Restrict(Ballot):
    choice = Choice.RESTRICT

    def button(self) -> str:
        if self.subject.restricting:
            return "Vote to keep the restriction"
        return f"Vote to restrict {self.whom}"

    def explanation(self) -> str:
        return f"This holds {self.whom} at SUPERVISED, whatever any override says, until lifted."


class Cease(Ballot):
    choice = Choice.CEASE
    tone = "danger"

    confirm = forms.CharField(widget=forms.TextInput({"autocomplete": "off"}))

    def prepare(self) -> None:
        self.fields["confirm"].label = f"Type {self.subject.confirmation} to confirm"

    def button(self) -> str:
        return f"Vote to cease {self.whom} for good"

    def explanation(self) -> str:
        return (
            f"This cannot be undone. It holds {self.whom} at LOCKDOWN, revokes keys, stops runs "
            "and ends waiting requests. The history stays readable."
        )


class Lift(Ballot):
    choice = Choice.LIFT

    def button(self) -> str:
        return "Vote to lift the restriction"

    def explanation(self) -> str:
        return f"This item stops holding {self.whom} at SUPERVISED."


ON_AN_OPEN_ITEM = (Dismiss, Defer, Restrict, Cease)
ON_A_RESTRICTION = (Lift, Restrict)
