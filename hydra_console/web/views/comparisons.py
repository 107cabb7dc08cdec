"""Evaluations by example: uploading two files of results, and showing what they gave."""

import json
from dataclasses import dataclass
from typing import Any

from django import forms
from django.urls import reverse

from guardrails.promotions import evaluations
from guardrails.promotions.models import Evaluation, GovernedModel
from guardrails.promotions.operations import REPORT_SCORES
from guardrails.rules.comparison import ALL, Comparison
from guardrails.rules.numbers import Direction
from guardrails.rules.paired import Difference
from guardrails.rules.plain_words import named
from hydra_console.runtime.bodies import SMALL_BYTES
from hydra_console.spreadsheets.results.joining import join_files
from hydra_console.spreadsheets.results.rows import MAX_BYTES, Wanted
from hydra_console.web.forms import Done, Lines, ServiceForm
from hydra_console.web.text import diff_lines


def _results_field(label: str, help_text: str = "") -> forms.FileField:
    widget = forms.FileInput({"accept": ".csv,.tsv,.json,.jsonl,.eval", "hx-preserve": True})
    return forms.FileField(label=label, help_text=help_text, widget=widget)


class UploadResults(ServiceForm[GovernedModel]):
    about = GovernedModel
    operation = REPORT_SCORES
    renewed = ("champion",)
    largest_body = 2 * MAX_BYTES + SMALL_BYTES
    headings = {
        "candidate_file": "The two files, on the same examples",
        "id_field": "Only if the console does not find what to read",
    }

    candidate = forms.CharField(label="The candidate's version")
    champion = forms.CharField(widget=forms.HiddenInput)
    digest = forms.CharField(required=False, help_text="Of the candidate's artifact.")
    candidate_file = _results_field(
        "The candidate's results",
        "CSV or JSON Lines with a row for each example, or an Inspect log.",
    )
    champion_file = _results_field("The champion's results", "They are joined by id.")
    id_field = forms.CharField(required=False, help_text="It joins the two files.")
    slice_field = forms.CharField(
        required=False, help_text="It says which part of the data an example is from."
    )
    group_field = forms.CharField(
        required=False, help_text="It ties related examples together, such as a conversation's."
    )
    metrics = Lines("Only these metrics", "By default, all that have numbers.")

    def prepare(self) -> None:
        self.initial["champion"] = self.subject.reign.version

    def button(self) -> str:
        return f"Judge it against {self.subject.reign}"

    def title(self) -> str:
        return f"Compare results by example for {self.subject}"

    def perform(self, **fields: Any) -> Done:
        model, actor = self.subject, self.actor
        REPORT_SCORES.require(actor, model)
        files = [
            fields.pop(f"{side}_file").read(MAX_BYTES + 1) for side in ("candidate", "champion")
        ]
        chosen = {role: fields.pop(f"{role}_field") for role in ("id", "slice", "group")}
        wanted = Wanted(**chosen, metrics=fields.pop("metrics"), needed=model.named_metrics())
        joined = join_files(files[0], files[1], wanted)
        with joined.added_to_refusals():
            compared = evaluations.compare_examples(
                model=model, examples=joined.examples, actor=actor
            )
            judged = evaluations.evaluate(model=model, **fields, comparison=compared, actor=actor)
        said = f"{named(judged.candidate, first=True)} has been judged. {joined.summary}"
        return Done(said, to=page_of_result(judged))


def page_of_result(judged: Evaluation) -> str:
    if judged.approval_id:
        return reverse("approval", args=[judged.approval_id])
    return reverse("evaluation", args=[judged.id])


@dataclass(frozen=True)
class MeasureRow:
    metric: str
    slice: str
    found: Difference
    state: str  # a guard's verdict, "clearly_worse", or nothing
    reach: float  # the farthest that any interval of this metric lies from no change

    @property
    def tone(self) -> str:
        return {"broken": "bad", "clearly_worse": "bad", "unsure": "warn"}.get(self.state, "")

    @property
    def bar(self) -> dict[str, float] | None:
        """Its interval, in percentages of a line that has no change in the middle."""
        if not self.found.interval or not self.reach:
            return None
        low, high = self.found.interval
        places = {"low": low, "high": high, "mean": self.found.group_change}
        return {name: round(50 + 45 * value / self.reach, 1) for name, value in places.items()}


def examples_of(evaluation: Evaluation) -> dict[str, Any]:
    """What `models/examples.html` shows."""
    comparison, earlier = evaluation.comparison, evaluation.against.evaluation
    return {
        "metadata_diff": _diff(earlier.metadata if earlier else {}, evaluation.metadata),
        "comparison": comparison,
        **(_measures(evaluation, comparison) if comparison else {}),
    }


def _measures(evaluation: Evaluation, comparison: Comparison) -> dict[str, Any]:
    direction = Direction(evaluation.model.direction)
    states = {(comparison.metric, name): "clearly_worse" for name in evaluation.worse_slices}
    for verdict in ("held", "unsure", "broken"):  # of two guards on one measure, the worse shows
        judged = (each for each in evaluation.guards if each["verdict"] == verdict)
        states |= {(each["metric"], each["slice"] or ALL): verdict for each in judged}
    leading, others = list[MeasureRow](), list[MeasureRow]()
    for metric in sorted(
        comparison.differences, key=lambda name: (name != comparison.metric, name)
    ):
        slices = comparison.differences[metric]
        ends = [abs(end) for found in slices.values() for end in found.interval or ()]
        for slice, found in sorted(slices.items()):
            state = states.get((metric, slice), "")
            rows = leading if state or slice == ALL or metric == comparison.metric else others
            rows.append(MeasureRow(metric, slice, found, state, max(ends, default=0)))
    return {
        "measures": leading,
        "other_slices": others,
        "better": comparison.main.better(direction),
        "worse": comparison.main.worse(direction),
    }


def _diff(old: dict[str, Any], new: dict[str, Any]) -> str:
    def lines(metadata: dict[str, Any]) -> list[str]:
        found = []
        for name, value in sorted(metadata.items()):
            text = value if isinstance(value, str) else json.dumps(value, indent=2, sort_keys=True)
            found += [f"{name}:", *(f"  {line}" for line in text.splitlines())]
        return found

    return "\n".join(diff_lines(lines(old), lines(new)))
