from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from rest_framework import serializers

from guardrails.accounts.roles import PEOPLE_AND_AGENT
from guardrails.autonomy import grants
from guardrails.autonomy.models import Grant
from guardrails.autonomy.operations import REVOKE_GRANT
from hydra_console.api.endpoints import Route, endpoint, find
from hydra_console.api.fields import Input, Integer, OrNull, Output, Text, Time
from hydra_console.api.paging import Paging


class GrantOut(Output):
    id = serializers.UUIDField()
    agent = Text(source="agent.name")
    approval = serializers.UUIDField(source="approval_id", help_text="With which it was given.")
    given_by = Text(source="given_by.name")
    scope = serializers.ChoiceField(Grant.Scope.values)
    action = Text()
    rule = OrNull()
    session = OrNull()
    created_at = Time()
    expires_at = Time()
    uses = Integer(allow_null=True)
    used = Integer()
    status = serializers.SerializerMethodField(help_text="active or ended.")
    reason = serializers.SerializerMethodField(help_text="Why it ended.")

    def get_status(self, grant: Grant) -> str:
        return "ended" if grants.end_reason(grant) else "active"

    def get_reason(self, grant: Grant) -> str:
        return grants.end_reason(grant) or ""


class GrantFilter(Paging):
    agent = Text(required=False)


class RevokeIn(Input):
    reason = Text(required=False)


class Grants(Route):
    @endpoint(query=GrantFilter, answer=GrantOut)
    def get(self, agent: str = "") -> QuerySet[Grant]:
        """List grants, newest first. One is given by approving with `grant`."""
        found = Grant.objects.select_related("agent", "given_by")
        found = found.filter(agent__name__iexact=agent) if agent else found
        return PEOPLE_AND_AGENT.narrow(self.actor, found)


class GrantRevocation(Route):
    @endpoint(performs=REVOKE_GRANT, body=RevokeIn, answer=GrantOut)
    def post(self, id: UUID, **fields: Any) -> Grant:
        """End a grant. It works under a halt."""
        return grants.revoke(grant=find(Grant, id=id), **fields, actor=self.actor)
