from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import PolymorphicProxySerializer, extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.fields import empty
from rest_framework.request import Request

from guardrails.promotions import readings
from guardrails.promotions.models import Reading
from guardrails.promotions.operations import REPORT_READINGS
from hydra_console.api.endpoints import endpoint
from hydra_console.api.fields import Boolean, Input, Integer, Number, Output, Text, Time, Who
from hydra_console.api.paging import Paging
from hydra_console.api.parsing import json_body
from hydra_console.api.routes.models import ModelRoute


@extend_schema_field({"oneOf": [{"type": "string"}, {"type": "integer"}]})
class Identifier(Text):
    def to_internal_value(self, data: Any) -> str:
        return super().to_internal_value(str(data) if type(data) is int else data)


class ReadingIn(Input):
    value = Number()
    id = Identifier(required=False, help_text="A repeat of it counts once.")
    at = Time(required=False)
    version = Text(required=False)

    def run_validation(self, data: Any = empty) -> readings.Report:
        """A sound reading goes straight to its fields; only a bad one needs DRF to say why."""
        if type(data) is dict and len(data) == 1 and type(data.get("value")) is float:
            return readings.Report(data["value"])  # the service checks its range
        fields = self.fields
        try:
            given = {name: fields[name].to_internal_value(value) for name, value in data.items()}
            return readings.Report(**given)
        except (AttributeError, KeyError, TypeError, ValidationError):
            return readings.Report(**super().run_validation(data))


class Batch(Input):
    readings = serializers.ListField(child=ReadingIn())


class TallyOut(Output):
    champion = Text()
    rolled_back = Boolean()
    counted = Integer()
    ignored = Integer(help_text="Kept, but late or about another version.")
    repeated = Integer(help_text="Known by their id already.")


class ReadingOut(Output):
    id = Text(source="external_id")
    value = Number()
    at = Time()
    version = Text()
    counted = Boolean()
    degraded = Boolean()
    reported_by = Who()


ONE_OR_MANY = PolymorphicProxySerializer(
    "Readings", [ReadingIn, ReadingIn(many=True)], resource_type_field_name=None, many=False
)


class Readings(ModelRoute):
    def read_body(self, request: Request) -> Any:
        body = json_body(request)
        batch = body if isinstance(body, list) else [body]
        readings.require_batch_size(len(batch))
        return {"readings": batch}

    @endpoint(query=Paging, answer=ReadingOut)
    def get(self, name: str) -> QuerySet[Reading]:
        """List a model's readings, newest first."""
        return self.readable(name).readings.order_by("-at", "-id")

    @extend_schema(request=ONE_OR_MANY)
    @endpoint(performs=REPORT_READINGS, body=Batch, answer=TallyOut, frequent=True)
    def post(self, name: str, **batch: Any) -> readings.Tally:
        """Report the champion's live fitness: one reading, or a list of them in order."""
        model, reports = self.named(name), batch["readings"]
        return readings.report_readings(model=model, reports=reports, actor=self.actor)
