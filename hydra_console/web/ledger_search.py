"""The filters of the ledger's page, which its CSV download takes too."""

import json

from django import forms
from django.db.models import QuerySet

from guardrails.ledger.models import Event
from guardrails.ledger.queries import search_events
from guardrails.rules.events import KINDS


class Search(forms.Form):
    text = forms.CharField(label="Words", required=False, max_length=200)
    kind = forms.CharField(
        required=False,
        widget=forms.Select(choices=[("", "Any"), *((kind, kind) for kind in sorted(KINDS))]),
    )
    agent = forms.CharField(required=False)
    actor = forms.CharField(required=False, widget=forms.HiddenInput)
    subject = forms.CharField(required=False, widget=forms.HiddenInput)


def matching(filters: dict[str, str]) -> QuerySet[Event]:
    """Events that hold every word, newest first."""
    exact = {name: value for name, value in filters.items() if name != "text"}
    events = search_events(**exact)
    for word in filters.get("text", "").split():
        # As the body spells it, where a quote or a backslash is escaped.
        events &= search_events(text=json.dumps(word, ensure_ascii=False)[1:-1])
    return events.order_by("-seq")
