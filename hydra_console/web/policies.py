"""A policy as a form: a field for each of its settings."""

import re
from collections.abc import Callable
from typing import Any, ClassVar

from django import forms
from django.db.models import Model

from guardrails.accounts.operations import CHANGE_POLICY
from guardrails.refusals import InvalidError, RefusalError
from hydra_console.web.editing import EditForm
from hydra_console.web.forms import Done, Lines, Subject


class Settings(forms.Form):
    policy: ClassVar[type[Model]]
    headings: ClassVar[dict[str, str]] = {}  # each stands before the setting that is its key
    own_fields: ClassVar[dict[str, Callable[[], forms.Field]]] = {}  # where the usual will not do

    def add_settings(self, owner: Model) -> None:
        for name, field in forms.fields_for_model(self.policy).items():
            is_list = isinstance(field, forms.JSONField)
            self.fields[name] = Lines(str(field.label), str(field.help_text)) if is_list else field
            if name in self.own_fields:
                self.fields[name] = self.own_fields[name]()
            self.fields[name].initial = getattr(owner, name)

    def in_own_words(self, refusal: RefusalError) -> str:
        """A service calls a setting what the API does. A person knows it by its label."""
        labels = {name: f"“{field.label}”" for name, field in self.fields.items()}
        return re.sub(r"\w+", lambda word: labels.get(word[0], word[0]), str(refusal))


class PolicyForm(EditForm[Subject], Settings):
    operation = CHANGE_POLICY

    def prepare(self) -> None:
        assert isinstance(self.subject, Model)
        self.add_settings(self.subject)

    def button(self) -> str:
        return "Save the policy"

    def title(self) -> str:
        return f"The policy of {self.subject}"

    def perform(self, **fields: Any) -> Done:
        try:
            self.change({name: fields[name] for name in self.changed_data if name in fields})
        except InvalidError as refusal:
            raise InvalidError(self.in_own_words(refusal)) from None
        return Done("The policy is saved.")

    def change(self, settings: dict[str, Any]) -> None:
        raise NotImplementedError
