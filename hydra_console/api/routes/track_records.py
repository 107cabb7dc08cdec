from typing import Any

from rest_framework import serializers

from conclave.track_record import track_records
from guardrails.accounts.models import Agent
from guardrails.accounts.roles import EVERYONE
from hydra_console.api.endpoints import Route, endpoint, find
from hydra_console.api.fields import Integer, Number, Output, Text

RATE = "From 0 to 1, or null where both counts are 0."


class RequestsOut(Output):
    approved = Integer(source="good")
    rejected = Integer(source="bad")
    rate = Number(allow_null=True, help_text=RATE)


class PromotionsOut(Output):
    held = Integer(source="promotions.good")
    rolled_back = Integer(source="promotions.bad")
    unproven = Integer(source="unproven_promotions", help_text="Neither, as yet. Not in the rate.")
    rate = Number(source="promotions.rate", allow_null=True, help_text=RATE)


class PassesOut(Output):
    passed = Integer(source="good")
    failed = Integer(source="bad")
    rate = Number(allow_null=True, help_text=RATE)


class SpanOut(Output):
    days = Integer()
    requests = RequestsOut()
    promotions = PromotionsOut(source="*")
    audits = PassesOut()
    integrity_checks = PassesOut()


class TrackRecordOut(Output):
    agent = Text()
    spans = serializers.ListField(child=SpanOut())


class TrackRecord(Route):
    @endpoint(answer=TrackRecordOut)
    def get(self, name: str) -> dict[str, Any]:
        """Read what an agent has earned over the last 30 and 90 days."""
        agent = find(Agent, name=name)
        EVERYONE.require(self.actor, "read a track record", agent=agent)
        return {"agent": agent.name, "spans": track_records(agent)}
