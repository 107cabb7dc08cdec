"""The filters of the ledger's page, which its CSV download takes too."""

from django import forms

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
