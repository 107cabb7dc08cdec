from datetime import UTC, tzinfo
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from django.http import StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request

from guardrails.accounts.models import Account, Team
from guardrails.accounts.roles import PEOPLE_AND_MONITORS
from hydra_console.api.endpoints import Route, endpoint, validated
from hydra_console.api.fields import ByName, Input, Integer, Number, Output, Text, Time
from hydra_console.output import downloads
from hydra_console.output.periods import read_period
from hydra_console.oversight.report import MOST_LISTED, build_report


class ReportQuery(Input):
    since = Text(required=False, help_text="A date or a time. By default, 30 days before `until`.")
    until = Text(required=False, help_text="A date, which is included, or a time. By default, now.")
    team = ByName(Team, required=False, help_text="Only its agents, while it owned them.")
    zone = Text(required=False, help_text="For dates, such as `Europe/Berlin`. By default, UTC.")

    def validate_zone(self, name: str) -> tzinfo:
        try:
            return ZoneInfo(name)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValidationError("Expected a time zone, such as Europe/Berlin.") from None


class FiguresOut(Output):
    allowed = Integer(help_text="Calls that the gate allowed without asking.")
    asked = Integer(help_text="Calls that the gate made wait for a person.")
    denied = Integer()
    approved = Integer(help_text="Requests of any kind.")
    rejected = Integer()
    promotions = Integer()
    rollbacks = Integer()
    audits = Integer()
    failures = Integer(help_text="Failed integrity checks.")


class TotalsOut(FiguresOut):
    halts = Integer(help_text="Those that began in the period.")


class OverseenAgentOut(FiguresOut):
    name = Text()
    level = Text(help_text="With its holds, at the end of the period.")
    team = Text(allow_null=True)
    rulebook = Text(allow_null=True)
    rulebook_version = Integer(allow_null=True)
    actions = serializers.DictField(child=Text(), help_text="Its own, with their least levels.")


class PolicyInForceOut(Output):
    of = Text(help_text="Such as `model:digits`.")
    agent = Text()
    settings = serializers.DictField()


class OverseerOut(Output):
    name = Text()
    approved = Integer(help_text="Each yes, also where a request needed more.")
    rejected = Integer()
    share_approved = Number()
    median_wait_seconds = Number(help_text="From a request to this person's answer.")


class DecisionOut(Output):
    event = Integer()
    at = Time()
    agent = Text()
    approval = Text()
    title = Text()
    outcome = Text()
    people = serializers.ListField(child=Text())
    comment = Text()


class ToldEventOut(Output):
    event = Integer()
    at = Time()
    kind = Text()
    agent = Text(allow_null=True)
    sentence = Text()


class IncidentOut(ToldEventOut):
    incident = Text(help_text="Such as `rollback`.")


class LeftOutOut(Output):
    decisions = Integer()
    incidents = Integer()
    changes = Integer()


class CoverageOut(Output):
    last_event = Integer(help_text="The last before the end of the period.")
    verified_through = Integer()
    verified_at = Time(allow_null=True)
    faults = serializers.ListField(child=Text())
    witnessed_through = Integer()
    unreadable = serializers.ListField(child=Integer(), help_text="Damaged events of settings.")


class ReportOut(Output):
    since = Time()
    until = Time()
    team = Text(allow_null=True)
    totals = TotalsOut()
    agents = OverseenAgentOut(many=True)
    policies = PolicyInForceOut(many=True)
    people = OverseerOut(many=True)
    decisions = DecisionOut(many=True)
    incidents = IncidentOut(many=True)
    changes = ToldEventOut(many=True, help_text="Of levels, rulebooks and policies.")
    left_out = LeftOutOut(help_text=f"How many are older than the {MOST_LISTED:,} in each list.")
    ledger = CoverageOut()


class Report(Route):
    @endpoint(query=ReportQuery, answer=ReportOut)
    def get(self, **query: Any) -> dict[str, Any]:
        """Say who oversaw what in a period."""
        return _report(self.actor, **query)


class ReportSpreadsheet(Route):
    @extend_schema(
        "ReportSpreadsheet_get", parameters=[ReportQuery], responses={(200, "text/csv"): str}
    )
    def get(self, request: Request) -> StreamingHttpResponse:
        """Download the report as CSV."""
        asked = {name: value for name, value in request.query_params.items() if value}
        return downloads.report_csv(_report(self.actor, **validated(ReportQuery, asked)))


def _report(
    reader: Account, since: str = "", until: str = "", zone: tzinfo = UTC, team: Team | None = None
) -> dict[str, Any]:
    PEOPLE_AND_MONITORS.require(reader, "read the report")
    return build_report(read_period(since, until, zone), reader, team=team)
