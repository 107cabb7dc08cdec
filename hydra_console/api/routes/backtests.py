import json
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from django.utils import timezone
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from guardrails.promotions import backtests
from guardrails.promotions.models import GovernedModel
from guardrails.promotions.operations import BACKTEST
from hydra_console.api.endpoints import Route, endpoint, find
from hydra_console.api.fields import Input, Integer, Number, Output, Text, Time
from hydra_console.api.files import TakenOut, choice_in
from hydra_console.api.parsing import is_spreadsheet, json_body, raw_body
from hydra_console.api.routes.models import Policy
from hydra_console.output import backtest_words
from hydra_console.spreadsheets.readings import ROLES, open_readings, read_readings


@extend_schema_field(str)
class Zone(serializers.Field[Any, Any, str, Any]):
    def to_internal_value(self, data: Any) -> tzinfo:
        try:
            return ZoneInfo(data)
        except (KeyError, OSError, TypeError, ValueError):
            raise ValidationError("Expected a time zone, such as Europe/Berlin.") from None


class BacktestIn(Input):
    policy = Policy(required=False, help_text="The settings to try. The rest stay as they are.")
    baseline = Number(required=False, help_text="For a file. By default, the champion's.")
    zone = Zone(required=False, help_text="For times without an offset, and the summary. UTC.")


class FiringOut(Output):
    reading = Integer(help_text="Its place among the readings replayed, from 1.")
    at = Time(allow_null=True)
    value = Number()
    champion = Text(allow_null=True)


class OutcomeOut(Output):
    rollbacks = Integer()
    firings = FiringOut(many=True, help_text=f"The newest {backtests.MOST_LISTED} of them.")
    degraded = Integer(help_text="How many readings were degraded.")
    evaluations = serializers.DictField(
        child=Integer(), help_text="How many passed, were queued, lost or were refused."
    )


class FateOut(Output):
    id = serializers.UUIDField(source="evaluation.id")
    candidate = Text(source="evaluation.candidate")
    present = Text()
    proposed = Text()


class BacktestOut(Output):
    summary = serializers.SerializerMethodField()
    caveats = serializers.SerializerMethodField()
    changes = serializers.DictField(help_text="Each setting that differs, with `old` and `new`.")
    readings = Integer()
    present = OutcomeOut()
    proposed = OutcomeOut()
    evaluations = FateOut(source="retrials", many=True)
    file = TakenOut(required=False, help_text="What was read of a `text/csv` body.")

    def get_summary(self, backtest: backtests.Backtest) -> str:
        return backtest_words.summary(backtest)

    def get_caveats(self, backtest: backtests.Backtest) -> list[str]:
        return backtest_words.caveats(backtest)


class Backtest(Route):
    def read_body(self, request: Request) -> Any:
        if is_spreadsheet(request):
            return _from_query(choice_in(request, ROLES)[1])
        if request.query_params:
            raise ValidationError("Settings go in the query only beside a `text/csv` body.")
        return json_body(request)

    @endpoint(performs=BACKTEST, body=BacktestIn, answer=BacktestOut, slow=True)
    def post(
        self,
        name: str,
        policy: Mapping[str, Any] | None = None,
        baseline: float | None = None,
        zone: tzinfo = UTC,
    ) -> Response:
        """Replay a model's readings and evaluations under other settings. It changes nothing.

        Or send past readings as `text/csv`, with everything else flat in the query:
        `?sustained_periods=5&baseline=0.9&zone=Europe/Berlin`. To choose what is read, add
        `value_column`, `time_column`, `series` (as `key=accuracy`), `rows` or `skip_missing`.
        """
        model, request = find(GovernedModel, name=name), self.request
        backtests.require_backtester(self.actor)  # before the file, which may be large
        readings, file = None, {}
        if is_spreadsheet(request):
            sheet = open_readings(raw_body(request))
            readings, taken = read_readings(sheet, choice_in(request, ROLES)[0], zone)
            file = {"file": TakenOut(taken).data}
        backtest = backtests.backtest(
            model=model, policy=policy or {}, readings=readings, baseline=baseline, actor=self.actor
        )
        with timezone.override(zone):
            return Response(BacktestOut(backtest).data | file)


def _from_query(query: Mapping[str, Any]) -> dict[str, Any]:
    """A flat query, as the JSON body that means the same."""
    policy = dict(query)
    for name, text in query.items():
        with suppress(ValueError, RecursionError):
            policy[name] = json.loads(text)
    return {name: policy.pop(name, None) for name in ("baseline", "zone")} | {"policy": policy}
