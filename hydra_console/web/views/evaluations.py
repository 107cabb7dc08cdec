"""A candidate against its champion, window by window."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django import forms
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from guardrails.accounts.models import Person
from guardrails.approvals.teams import is_private_from
from guardrails.promotions import evaluations
from guardrails.promotions.evaluations import PromotionKind
from guardrails.promotions.models import Evaluation, GovernedModel
from guardrails.promotions.operations import REPORT_SCORES
from guardrails.refusals import InvalidError
from guardrails.rules.numbers import Direction, exact, figure, mean
from guardrails.rules.plain_words import named
from guardrails.rules.promotion import PromotionConfig
from hydra_console.web.charts import Axis, middle_of, style_for
from hydra_console.web.decisions import Presentation
from hydra_console.web.file_choices import FileChoices
from hydra_console.web.forms import Done, ServiceForm
from hydra_console.web.pages import Request, page
from hydra_console.web.views.comparisons import examples_of, page_of_result

MOST_LABELLED = 12  # windows on the chart


@dataclass(frozen=True)
class WindowRow:
    name: str
    bounds: str
    candidate: float
    champion: float
    difference: float
    won: bool
    x: float
    candidate_y: float
    champion_y: float


class PromotionPresentation(Presentation, kind=PromotionKind):
    template = "models/evidence.html"

    def context(self) -> dict[str, Any]:
        return evidence_of(self.approval.evaluation, self.request.user)

    def same_thing(self) -> Q:
        evaluation = self.approval.evaluation
        return Q(evaluation__model=evaluation.model, evaluation__candidate=evaluation.candidate)

    def button(self) -> str:
        evaluation = self.approval.evaluation
        return f"Promote {named(evaluation.candidate)}, replacing {evaluation.against}"

    def consequence(self) -> str:
        evaluation = self.approval.evaluation
        return (
            f"{named(evaluation.candidate, first=True)} becomes the champion, the version in "
            "production. If its live fitness stays degraded, the console rolls back to "
            f"{evaluation.against}."
        )


class UploadScores(ServiceForm[GovernedModel]):
    about = GovernedModel
    operation = REPORT_SCORES
    aid = "models/scores_preview.html"
    renewed = ("champion",)

    candidate = forms.CharField(label="The candidate's version")
    champion = forms.CharField(widget=forms.HiddenInput)
    digest = forms.CharField(required=False, help_text="Of the candidate's artifact.")
    file = forms.FileField(
        label="Scores", widget=forms.FileInput({"accept": ".csv,.tsv,.txt", "hx-preserve": True})
    )

    def prepare(self) -> None:
        self.choices = FileChoices(self.data)
        self.initial["champion"] = self.subject.reign.version
        self.fields["file"].help_text = (
            f"A CSV file with the columns “candidate” and “champion”, and {self.subject.n_windows} "
            "rows: one for each window."
        )

    def button(self) -> str:
        return f"Judge it against {self.subject.reign}"

    def title(self) -> str:
        return f"Upload scores for {self.subject}"

    def explanation(self) -> str:
        return "A pass is promoted at once if the agent may promote, and otherwise awaits approval."

    def _submit(self) -> HttpResponse:
        if "preview" not in self.request.GET:
            return super()._submit()
        context: dict[str, Any] = {"form": self}
        try:
            if file := self.files.get("file"):
                self.choices.read_scores(file)
        except InvalidError as refusal:
            context["refusal"] = refusal
        return render(self.request, f"{self.aid}#preview", context)

    def perform(self, **fields: Any) -> Done:
        scores, taken = self.choices.read_scores(fields.pop("file"))
        with taken.added_to_refusals():
            judged = evaluations.evaluate(model=self.subject, **fields, **scores, actor=self.actor)
        candidate = named(judged.candidate, first=True)
        said = " ".join([f"{candidate} has been judged.", taken.summary, *taken.warnings])
        return Done(said, to=page_of_result(judged))


@page
def evaluation(request: Request, id: UUID) -> HttpResponse:
    rows = Evaluation.objects.select_related("model", "against", "approval")
    evidence = evidence_of(get_object_or_404(rows, id=id), request.user)
    return render(request, "models/evaluation.html", evidence)


def evidence_of(evaluation: Evaluation, reader: Person) -> dict[str, Any]:
    """What `models/evidence.html` shows, by the policy that the candidate was judged under."""
    rule = PromotionConfig(
        min_improvement=evaluation.policy["min_improvement"],
        direction=Direction(evaluation.model.direction),
    )
    every_score = [*evaluation.candidate_scores, *evaluation.champion_scores]
    axis = Axis(every_score)
    # A mean over examples usually has many decimals, so it is rounded for display.
    shown = [float(figure(each, 4)) for each in every_score] if evaluation.examples else every_score
    pairs = evaluation.window_scores
    described = evaluation.windows or [{}] * len(pairs)
    windows = [
        WindowRow(
            name=window.get("name") or f"Window {index + 1}",
            bounds=f"{window['start']} to {window['end']}" if "start" in window else "",
            candidate=candidate,
            champion=champion,
            difference=float(exact(candidate) - exact(champion)),
            won=rule.wins(candidate, champion),
            x=middle_of(index, len(pairs)),
            candidate_y=axis.y(candidate),
            champion_y=axis.y(champion),
        )
        for index, ((candidate, champion), window) in enumerate(zip(pairs, described, strict=True))
    ]
    is_private = is_private_from(reader, evaluation.model.agent, evaluation.approval)
    return {
        **examples_of(evaluation),
        **({"metadata_diff": ""} if is_private else {}),
        "evaluation": evaluation,
        "axis": axis,
        "style": style_for(shown),
        "windows": windows,
        "is_crowded": len(windows) > MOST_LABELLED,
        "candidate_mean": mean(evaluation.candidate_scores),
        "champion_mean": mean(evaluation.champion_scores),
    }
