"""A form that edits stored values, and never undoes a change that it did not show."""

import json
from typing import Any

from django import forms
from django.http import QueryDict

from hydra_console.web.forms import ServiceForm, Subject
from hydra_console.web.pages import Request
from hydra_console.web.text import diff_lines

Value = str | list[str]


class EditForm(ServiceForm[Subject]):
    """It sends back the values that it was drawn with.

    A field that the person left alone takes the value that is stored now. One that both they and
    someone else changed is refused once, with the other change shown.
    """

    def __init__(self, request: Request, subject: Any = None, **options: Any) -> None:
        super().__init__(request, subject, **options)
        stored = {each.name: _plain(each.field.prepare_value(each.initial)) for each in self}
        self.collisions: dict[str, str] = {}  # for each field, the other person's change as a diff
        if self.is_bound:
            self.data = self._merged(request.POST.copy(), stored)
        self.fields["drawn_with"] = forms.JSONField(
            widget=forms.HiddenInput, required=False, initial=stored
        )

    def full_clean(self) -> None:
        super().full_clean()
        if self.is_bound:
            self.cleaned_data.pop("drawn_with", None)
        for name in self.collisions:
            self.add_error(
                name,
                "Someone else changed this while you were editing, as shown. Nothing is saved yet. "
                "Saving again replaces their value with the one here.",
            )

    def _merged(self, data: QueryDict, stored: dict[str, Value]) -> QueryDict:
        for name, drawn in _parse_drawn_values(data.get("drawn_with", "")).items():
            now = stored.get(name, drawn)
            if now == drawn:
                continue
            typed = _plain(self[name].data)
            if typed == drawn:
                data.setlist(name, [now] if now and isinstance(now, str) else list(now))
            elif typed != now:
                self.collisions[name] = _diff(drawn, now)
        data["drawn_with"] = json.dumps(stored)
        return data


def _plain(value: object) -> Value:
    """A value as a browser sends it back."""
    if isinstance(value, list):
        return sorted(map(str, value)) or ""
    return "" if value is None or value is False else str(value).replace("\r\n", "\n").strip()


def _parse_drawn_values(text: str) -> dict[str, Value]:
    try:
        return {name: _plain(value) for name, value in json.loads(text).items()}
    except (ValueError, AttributeError, RecursionError):
        return {}


def _diff(old: Value, new: Value) -> str:
    before, after = (each if isinstance(each, list) else each.splitlines() for each in (old, new))
    if len(before) <= 1 and len(after) <= 1:  # as a bare diff, 0.15 would read as -0.15
        return f"- was {''.join(before) or 'empty'}\n+ now {''.join(after) or 'empty'}"
    return "\n".join(diff_lines(before, after, context=1))
