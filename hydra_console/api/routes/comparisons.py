"""An evaluation from two files of results, which the console joins by id."""

import io
from typing import Any

from django.http.multipartparser import MultiPartParser, MultiPartParserError
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from guardrails.promotions import evaluations
from guardrails.promotions.models import GovernedModel
from guardrails.promotions.operations import REPORT_SCORES
from guardrails.refusals import InvalidError
from hydra_console.api.endpoints import Route, endpoint, find, validated
from hydra_console.api.fields import Output, Text
from hydra_console.api.parsing import raw_body
from hydra_console.api.routes.evaluations import Described, EvaluationOut
from hydra_console.runtime.bodies import SMALL_BYTES
from hydra_console.spreadsheets.results.joining import join_files
from hydra_console.spreadsheets.results.rows import MAX_BYTES, Wanted

FILES = ("candidate_file", "champion_file")


class ComparisonIn(Described):
    metadata = serializers.JSONField(binary=True, required=False, help_text="A JSON object.")
    id_field = Text(default="")
    slice_field = Text(default="")
    group_field = Text(default="")
    metrics = serializers.ListField(child=Text(), default=list, help_text="Read only these.")


class ReadOut(Output):
    summary = Text(help_text="Which fields were read, in words.")


class ComparedOut(EvaluationOut):
    file = ReadOut()


class Comparisons(Route):
    largest_body = 2 * MAX_BYTES + SMALL_BYTES

    def read_body(self, request: Request) -> Any:
        """The statistics are worked out here, since `post` may be called under the lock."""
        self.model = find(GovernedModel, name=self.kwargs["name"])
        REPORT_SCORES.require(self.actor, self.model)
        fields, files = _parts(request)
        given = validated(ComparisonIn, fields)
        chosen = {role: given[f"{role}_field"] for role in ("id", "slice", "group")}
        wanted = Wanted(**chosen, metrics=given["metrics"], needed=self.model.named_metrics())
        joined = join_files(*files, wanted)
        self.summary = joined.summary
        with joined.added_to_refusals():
            self.comparison = evaluations.compare_examples(
                model=self.model, examples=joined.examples, actor=self.actor
            )
        return fields

    @endpoint(performs=REPORT_SCORES, body=ComparisonIn, answer=ComparedOut, status=201)
    def post(self, name: str, **fields: Any) -> Response:
        """Have a candidate judged by two files of results.

        Send `multipart/form-data`, with the files as `candidate_file` and `champion_file`.
        """
        judged = evaluations.evaluate(
            model=self.model,
            candidate=fields["candidate"],
            champion=fields["champion"],
            digest=fields.get("digest", ""),
            metadata=fields.get("metadata"),
            comparison=self.comparison,
            actor=self.actor,
        )
        return Response(EvaluationOut(judged).data | {"file": {"summary": self.summary}}, 201)


def _parts(request: Request) -> tuple[dict[str, Any], tuple[bytes, bytes]]:
    body = io.BytesIO(raw_body(request))
    try:
        form, files = MultiPartParser(request.META, body, request.upload_handlers).parse()
        candidate, champion = (files.getlist(name)[0].read() for name in FILES)
    except (MultiPartParserError, IndexError):
        raise InvalidError(
            f"Send multipart/form-data, with the files as {' and '.join(FILES)}."
        ) from None
    return {**form.dict(), "metrics": form.getlist("metrics")}, (candidate, champion)
