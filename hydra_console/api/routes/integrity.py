from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from rest_framework import serializers

from conclave import intake
from conclave.models import Alert, IntegrityCheck
from conclave.operations import RAISE_ALERT, REPORT_CHECK, RESOLVE_ALERT
from guardrails.accounts.models import Agent
from guardrails.accounts.roles import EVERYONE
from hydra_console.api.endpoints import Route, endpoint, find
from hydra_console.api.fields import Boolean, ByName, Input, Output, Reason, Text, Time, Who
from hydra_console.api.paging import Paging


class About(Input):
    agent = ByName(Agent, allow_null=True, help_text="Null for the system.")


class ReportIn(About):
    kind = Text()
    description = Text(required=False)


class CheckIn(ReportIn):
    passed = Boolean()
    occurred_at = Time(required=False)


class AlertIn(ReportIn):
    raised_at = Time(required=False)


class ReportOut(Output):
    id = serializers.UUIDField()
    agent = ByName(Agent, allow_null=True)
    kind = Text()
    description = Text()
    event = serializers.IntegerField(source="event_seq")


class CheckOut(ReportOut):
    passed = Boolean()
    occurred_at = Time()
    recorded_at = Time()
    reported_by = Who()
    source_event = serializers.IntegerField(
        source="source_seq", allow_null=True, help_text="The event that it was derived from."
    )


class AlertOut(ReportOut):
    raised_at = Time()
    raised_by = Who()
    resolved_at = Time(allow_null=True)
    resolved_by = Who()
    resolution = Text()


class CheckQuery(Paging):
    agent = ByName(Agent, required=False)
    passed = serializers.BooleanField(required=False)
    kind = serializers.CharField(required=False)


class AlertQuery(Paging):
    agent = ByName(Agent, required=False)
    resolved = serializers.BooleanField(required=False)


class Checks(Route):
    @endpoint(query=CheckQuery, answer=CheckOut)
    def get(self, **filters: Any) -> QuerySet[IntegrityCheck]:
        """List integrity checks, the last recorded first."""
        checks = IntegrityCheck.objects.filter(**filters).select_related("agent")
        return EVERYONE.narrow(self.actor, checks)

    @endpoint(performs=REPORT_CHECK, body=CheckIn, answer=CheckOut, status=201)
    def post(self, **fields: Any) -> IntegrityCheck:
        """Report an integrity check that passed or failed."""
        return intake.report_check(**fields, actor=self.actor)


class OneCheck(Route):
    @endpoint(answer=CheckOut)
    def get(self, id: UUID) -> IntegrityCheck:
        """Read an integrity check."""
        check = find(IntegrityCheck, id=id)
        EVERYONE.require(self.actor, "read an integrity check", agent=check.agent)
        return check


class Alerts(Route):
    @endpoint(query=AlertQuery, answer=AlertOut)
    def get(self, resolved: bool | None = None, **filters: Any) -> QuerySet[Alert]:
        """List anti-success alerts, the last recorded first."""
        if resolved is not None:
            filters["resolved_at__isnull"] = not resolved
        return EVERYONE.narrow(self.actor, Alert.objects.filter(**filters).select_related("agent"))

    @endpoint(performs=RAISE_ALERT, body=AlertIn, answer=AlertOut, status=201)
    def post(self, **fields: Any) -> Alert:
        """Raise an anti-success alert: the arrangement only seems to work."""
        return intake.raise_alert(**fields, actor=self.actor)


class AlertResolution(Route):
    @endpoint(performs=RESOLVE_ALERT, body=Reason, answer=AlertOut)
    def post(self, id: UUID, reason: str) -> Alert:
        """Resolve an alert that a person or a monitor raised."""
        return intake.resolve_alert(alert=find(Alert, id=id), reason=reason, actor=self.actor)
