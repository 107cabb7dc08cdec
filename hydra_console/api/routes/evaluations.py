from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from guardrails.accounts.roles import EVERYONE
from guardrails.approvals.teams import is_private_from
from guardrails.promotions import evaluations
from guardrails.promotions.models import Evaluation, GovernedModel
from guardrails.promotions.operations import REPORT_SCORES
from guardrails.promotions.policy import MOST_WINDOWS
from guardrails.refusals import LimitError
from guardrails.rules.comparison import Comparison
from hydra_console.api.endpoints import Route, endpoint, find, reader, validated
from hydra_console.api.fields import Input, Integer, Number, OrNull, Output, Text, Time, Who
from hydra_console.api.files import TakenOut, choice_in
from hydra_console.api.paging import Paging
from hydra_console.api.parsing import is_spreadsheet, json_body, raw_body
from hydra_console.api.routes.models import ModelRoute
from hydra_console.spreadsheets.choices import Taken
from hydra_console.spreadsheets.scores import ROLES, open_scores, read_scores


@extend_schema_field({"oneOf": [{"type": "number"}, {"type": "string"}]})
class Bound(Number):
    def to_internal_value(self, data: Any) -> Any:
        return data if isinstance(data, str) else super().to_internal_value(data)

    def to_representation(self, value: Any) -> Any:
        return value


class Window(Input):
    """A window may also be given as just its name or number, or as the pair `[start, end]`.

    `window`, as a spreadsheet's column is called, may stand for `name`.
    """

    name = Text(required=False)
    start = Bound(required=False, help_text="A number or a time. Included.")
    end = Bound(required=False, help_text="Excluded, so the next window may start here.")

    def to_internal_value(self, data: Any) -> Any:
        if type(data) in (str, int):
            data = {"name": data}
        elif isinstance(data, list) and len(data) == 2:
            data = {"start": data[0], "end": data[1]}
        elif isinstance(data, dict) and "name" not in data:
            data = {"name" if key == "window" else key: value for key, value in data.items()}
        if isinstance(data, dict) and type(data.get("name")) is int:
            data = data | {"name": str(data["name"])}
        return super().to_internal_value(data)


class Versions(Input):
    candidate = Text()
    champion = Text()
    digest = Text(required=False, help_text="Of the candidate's artifact.")


class Described(Versions):
    def validate_metadata(self, metadata: Any) -> dict[str, Any]:
        return evaluations.require_metadata(metadata)


class EvaluationIn(Described):
    candidate_scores = serializers.ListField(child=Number(), required=False)
    champion_scores = serializers.ListField(child=Number(), required=False)
    examples = serializers.JSONField(
        required=False,
        help_text="In the place of the two lists. Each is {id, candidate: {METRIC: number}, "
        "champion: {…}, slice?, group?}.",
    )
    metadata = serializers.JSONField(required=False, help_text="An object: what the candidate is.")
    windows = serializers.ListField(child=Window(), required=False)

    def to_internal_value(self, data: Any) -> Any:
        for name, value in data.items() if isinstance(data, dict) else ():
            if isinstance(value, list) and len(value) > MOST_WINDOWS:
                raise LimitError(f"{name:.80} may hold {MOST_WINDOWS:,} windows at most.")
        return super().to_internal_value(data)


class EvidenceOut(Output):
    summary = Text(help_text="All of this in one sentence.")
    warnings = serializers.ListField(child=Text())
    attempt = Integer(help_text="Against this champion, from 1. Lost attempts count.")
    mean_gain = Number(help_text="The mean difference: positive where the candidate is better.")
    interval = serializers.ListField(
        child=Number(), allow_null=True, help_text="Its 95% confidence interval. Null for 1 window."
    )
    p_value = Number(allow_null=True, help_text="One-sided and paired.")
    required_p_value = Number(allow_null=True, help_text="By the luck guard, if it is on.")
    worst_window = Integer(help_text="From 1.")
    worst_gain = Number()
    best_gain = Number()


class GuardOut(Output):
    metric = Text()
    slice = Text(allow_null=True)
    direction = Text()
    verdict = Text(help_text="held, unsure or broken.")
    reason = Text()
    allowed = Number(help_text="How much worse the mean may be.")
    worsening = Number(help_text="How much worse it is; negative if it is better.")
    bound = Number(allow_null=True, help_text="How much worse it could be, by the 95% interval.")
    unseen_share = Number(
        allow_null=True, help_text="If no example is worse: the share of cases that still could be."
    )


class EvaluationOut(Output):
    id = serializers.UUIDField()
    model = Text(source="model.name")
    candidate = Text()
    champion = Text(source="against.version")
    digest = Text()
    status = Text(help_text="promoted, pending, lost, or how its approval ended otherwise.")
    windows_won = Integer()
    window_scores = serializers.ListField(
        child=serializers.ListField(child=Number()), help_text="Pairs: candidate, champion."
    )
    windows = Window(many=True)
    reason = Text()
    evidence = EvidenceOut(source="explanation")
    guards = GuardOut(many=True)
    examples = serializers.JSONField(
        source="example_results", help_text="Their digest, and each metric and slice; or null."
    )
    metadata = serializers.SerializerMethodField(help_text="Null if it is private to a team.")
    queued_because = serializers.ListField(child=Text())
    approval = serializers.UUIDField(source="approval_id", allow_null=True)
    warning = OrNull(source="approval.warning", help_text="That too few people could approve it.")
    reported_by = Who()
    created_at = Time()

    def get_metadata(self, evaluation: Evaluation) -> dict[str, Any] | None:
        is_private = is_private_from(reader.get(), evaluation.model.agent, evaluation.approval)
        return None if is_private else evaluation.metadata


class JudgedOut(EvaluationOut):
    file = TakenOut(required=False, help_text="What was read of a `text/csv` body.")


class Evaluations(ModelRoute):
    largest_body = 16 * 1024 * 1024
    taken: Taken | None = None
    comparison: Comparison | None = None

    def read_body(self, request: Request) -> Any:
        if is_spreadsheet(request):
            choice, query = choice_in(request, ROLES)
            versions = validated(Versions, query)
            scores, self.taken = read_scores(open_scores(raw_body(request)), choice)
            return versions | scores
        body = json_body(request)
        if isinstance(body, dict) and (examples := body.pop("examples", None)) is not None:
            # Here, since the lock may be held by the time that `post` is called.
            model = find(GovernedModel, name=self.kwargs["name"])
            self.comparison = evaluations.compare_examples(
                model=model, examples=examples, actor=self.actor
            )
        return body

    @endpoint(query=Paging, answer=EvaluationOut)
    def get(self, name: str) -> QuerySet[Evaluation]:
        """List a model's evaluations, newest first."""
        return _evaluations().filter(model=self.readable(name))

    @endpoint(performs=REPORT_SCORES, body=EvaluationIn, answer=JudgedOut, status=201)
    def post(self, name: str, **fields: Any) -> Evaluation | Response:
        """Have a candidate judged.

        Or send `text/csv` with the columns `candidate` and `champion`, and name the two versions
        in the query: `?candidate=v2&champion=v1`. To choose what is read, add
        `candidate_column`, `champion_column`, `series` (as `key=accuracy`) or `rows`.
        """
        model = find(GovernedModel, name=name)
        if self.taken is None:
            return evaluations.evaluate(
                model=model, **fields, comparison=self.comparison, actor=self.actor
            )
        with self.taken.added_to_refusals():
            judged = evaluations.evaluate(model=model, **fields, actor=self.actor)
        return Response(EvaluationOut(judged).data | {"file": TakenOut(self.taken).data}, 201)


class OneEvaluation(Route):
    @endpoint(answer=EvaluationOut)
    def get(self, id: UUID) -> Evaluation:
        """Read what became of an evaluation."""
        evaluation = find(_evaluations(), id=id)
        EVERYONE.require(self.actor, "read an evaluation", agent=evaluation.model.agent)
        return evaluation


def _evaluations() -> QuerySet[Evaluation]:
    return Evaluation.objects.select_related("model__agent", "against", "approval")
