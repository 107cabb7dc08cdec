"""The filters of the ledger's page, which its CSV download takes too."""

from datetime import datetime
from typing import Any

from django import forms
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlencode

from guardrails.refusals import InvalidError
from guardrails.rules.chain import timestamp
from guardrails.rules.events import KINDS
from hydra_console.output.periods import read_moment


class Search(forms.Form):
    text = forms.CharField(label="Words", required=False, max_length=200)
    kind = forms.CharField(
        required=False,
        widget=forms.Select(choices=[("", "Any"), *((kind, kind) for kind in sorted(KINDS))]),
    )
    agent = forms.CharField(required=False)
    actor = forms.CharField(required=False, widget=forms.HiddenInput)
    subject = forms.CharField(required=False, widget=forms.HiddenInput)
    team = forms.CharField(required=False, widget=forms.HiddenInput)
    since = forms.CharField(required=False, widget=forms.HiddenInput)
    until = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.moments: dict[str, datetime] = {}
        if "," in (kinds := self.data.get("kind", "")):
            self.fields["kind"].widget.choices += [(kinds, kinds.replace(",", " or "))]

    def clean(self) -> None:
        for name in ("since", "until"):
            if text := self.cleaned_data.get(name):
                try:
                    self.moments[name] = read_moment(text, name, timezone.get_current_timezone())
                except InvalidError as error:
                    self.add_error(name, str(error))


def ledger_address(**filters: str | datetime | None) -> str:
    """The ledger's page, showing the events behind a figure."""
    query = {
        name: timestamp(value) if isinstance(value, datetime) else value
        for name, value in filters.items()
        if value
    }
    return f"{reverse('ledger')}?{urlencode(query)}"
