"""Trying a policy on the past. It is posted, since it may bring a file, but changes nothing."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.utils.text import capfirst
from django.views.decorators.http import require_http_methods

from guardrails.promotions import backtests
from guardrails.promotions.events import in_words
from guardrails.promotions.models import GovernedModel
from guardrails.promotions.policy import ModelPolicy
from guardrails.refusals import RefusalError
from hydra_console.output import backtest_words
from hydra_console.output.statuses import status_of
from hydra_console.runtime.bodies import SMALL_BYTES, largest_body
from hydra_console.spreadsheets.readings import MAX_BYTES
from hydra_console.web.backtest_chart import backtest_chart
from hydra_console.web.file_choices import FileChoices
from hydra_console.web.guard_lines import GuardLines
from hydra_console.web.pages import Request, signed_in
from hydra_console.web.policies import Settings


class ModelSettings(Settings):
    policy = ModelPolicy
    own_fields = {"guards": GuardLines}
    headings = {
        "n_windows": "Promotion",
        "metric": "Evaluations by example",
        "degradation_threshold": "Rollback",
        "expected_interval_seconds": "Readings",
    }


class PastReadings(forms.Form):
    file = forms.FileField(
        label="Past readings",
        required=False,
        widget=forms.FileInput({"accept": ".csv,.tsv,.txt"}),
        help_text="A CSV file, such as an export of MLflow or Grafana. It is not kept.",
    )
    baseline = forms.FloatField(
        label="Their baseline", required=False, help_text="If not the present champion's."
    )


@largest_body(MAX_BYTES + SMALL_BYTES)
@signed_in
@require_http_methods(["GET", "HEAD", "POST"])
def backtest(request: Request, name: str) -> HttpResponse:
    model = get_object_or_404(GovernedModel, name=name)
    data, files = (request.POST, request.FILES) if request.method == "POST" else (None, None)
    settings, past = ModelSettings(data), PastReadings(data, files)
    settings.add_settings(model)
    choices = FileChoices(data)
    context = {"model": model, "form": settings, "past": past, "choices": choices, "still": True}
    status = 200
    if settings.is_valid() and past.is_valid():
        try:
            context |= _result(request, model, settings.cleaned_data, choices, **past.cleaned_data)
        except RefusalError as refusal:
            context["faults"], status = [settings.in_own_words(refusal)], status_of(refusal)
    elif settings.is_bound:
        wrong = [field for field in [*settings, *past] if field.errors]
        context["faults"], status = [f"{each.label}: {each.errors[0]}" for each in wrong], 400
    if request.htmx:
        # Only the result is swapped, so a chosen file stays chosen from one try to the next.
        return render(request, "evidence/backtest_result.html", context)
    return render(request, "evidence/backtest.html", context, status=status)


def _result(
    request: Request,
    model: GovernedModel,
    policy: dict[str, Any],
    choices: FileChoices,
    file: Any,
    baseline: Any,
) -> dict[str, Any]:
    zone = timezone.get_current_timezone()
    readings = choices.read_readings(file, zone) if file else None
    result = backtests.backtest(
        model=model, policy=policy, readings=readings, baseline=baseline, actor=request.user
    )
    names = {field.name: capfirst(field.verbose_name) for field in ModelPolicy._meta.fields}
    return {
        "backtest": result,
        "file": file,
        "summary": backtest_words.summary(result),
        "caveats": backtest_words.caveats(result),
        "changes": {names[name]: change for name, change in in_words(result.changes).items()},
        "chart": backtest_chart(result),
        "reversals": [each for each in result.retrials if each.present != each.proposed],
    }
