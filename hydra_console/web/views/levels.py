"""The forms that change what an agent may do. Lowering is quick, and raising is not."""

from typing import Any

from django import forms
from django.utils.timezone import localtime

from conclave.track_record import TrackRecord
from guardrails.accounts.models import Agent
from guardrails.autonomy import levels
from guardrails.autonomy.operations import CHANGE_ACTIONS, LOWER_LEVEL, RAISE_LEVEL
from guardrails.autonomy.queries import effective_level
from guardrails.rules.autonomy import AutonomyLevel
from hydra_console.web.forms import Done, ServiceForm, moment_field, text_field

MEANINGS = {
    AutonomyLevel.LOCKDOWN: "Nothing is allowed, and nothing can be approved.",
    AutonomyLevel.SUPERVISED: "It looks and reasons. Anything more waits for a person.",
    AutonomyLevel.SEMI_AUTO: "It also experiments. A promotion waits for a person.",
    AutonomyLevel.AUTONOMOUS: "It also promotes, without asking.",
}


class Override(ServiceForm[Agent]):
    about = Agent
    aid = "evidence/earned.html"

    level = forms.TypedChoiceField(coerce=AutonomyLevel.__getitem__, widget=forms.RadioSelect)
    reason = text_field("Reason")
    until = moment_field("Until", "Then the last level that was set without an end returns.")

    def track_records(self) -> list[TrackRecord]:
        return self.request.facts.track_records(self.subject)

    def offer(self, offered: list[AutonomyLevel]) -> None:
        field = self.fields["level"]
        assert isinstance(field, forms.ChoiceField)
        field.choices = [(level.name, level.name) for level in offered]
        field.error_messages["invalid_choice"] = (
            f"The level has changed since this page was drawn: it is {self.subject.level.name} now."
        )

    def perform(self, **fields: Any) -> Done:
        fields.pop("confirm", None)
        agent = levels.override_level(agent=self.subject, **fields, actor=self.actor)
        effective = effective_level(agent)
        held = f", but a hold keeps it at {effective.name}" if effective < agent.level else ""
        until = agent.level_until and f" until {localtime(agent.level_until):%d %b %Y, %H:%M %Z}"
        return Done(f"{agent} is set to {agent.level.name}{until or ''}{held}.")


class LowerLevel(Override):
    operation = LOWER_LEVEL

    def prepare(self) -> None:
        self.offer([level for level in AutonomyLevel if level < self.subject.level])
        if self.subject.level_until:
            self.fields["until"].help_text += " If empty, a raised level keeps its present end."

    def clean(self) -> dict[str, Any]:
        fields, agent = self.cleaned_data, self.subject
        if not fields.get("until") and fields.get("level", 0) > agent.standing_level:
            fields["until"] = agent.level_until
        return fields

    def objection(self) -> str | None:
        is_lowest = self.subject.level is min(AutonomyLevel)
        return super().objection() or ("No level is lower." if is_lowest else None)

    def button(self) -> str:
        return "Lower the level"

    def explanation(self) -> str:
        return "This voids its unclaimed approvals and stops its running work."


class RaiseLevel(Override):
    operation = RAISE_LEVEL

    confirm = forms.BooleanField(label="I understand that it will then act with less oversight.")

    def prepare(self) -> None:
        self.offer([level for level in AutonomyLevel if level > self.subject.level])

    def button(self) -> str:
        return "Raise the level"

    def objection(self) -> str | None:
        is_highest = self.subject.level is max(AutonomyLevel)
        return super().objection() or ("No level is higher." if is_highest else None)


class SetAction(ServiceForm[Agent]):
    about = Agent
    operation = CHANGE_ACTIONS

    action = forms.CharField(help_text="A new one, such as deploy, or one to change. Case matters.")
    minimum = forms.ChoiceField(
        label="Allowed without asking",
        choices=[
            (levels.ALWAYS_ASK, "Never: always ask"),
            *((level.name, f"From {level.name}") for level in reversed(AutonomyLevel) if level),
        ],
    )

    def button(self) -> str:
        return "Save the action"

    def perform(self, **fields: Any) -> Done:
        action, minimum = fields["action"], AutonomyLevel.__members__.get(fields["minimum"])
        levels.set_action_minimum(
            agent=self.subject, action=action, minimum=minimum, actor=self.actor
        )
        if warning := levels.wildcard_warning(action):
            return Done(f"The action is saved. {warning}", is_warning=True)
        return Done(f"The action '{action}' is saved.")


class RemoveAction(ServiceForm[Agent]):
    about = Agent
    operation = CHANGE_ACTIONS
    tone = "danger"

    def prepare(self) -> None:
        own = sorted(rule.action for rule in self.subject.action_rules.all())
        self.fields["action"] = forms.ChoiceField(choices=[(name, name) for name in own])

    def button(self) -> str:
        return "Remove the rule"

    def explanation(self) -> str:
        return "The gate then denies an action of its own. A standard one gets its usual minimum."

    def perform(self, **fields: Any) -> Done:
        levels.remove_action(agent=self.subject, **fields, actor=self.actor)
        return Done(f"The rule for '{fields['action']}' is removed.")
