from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from rest_framework import serializers

from guardrails.accounts import keys, machines
from guardrails.accounts.models import Agent, Key, Monitor
from guardrails.accounts.operations import ISSUE_KEY, MAKE_TOKEN, REGISTER_MONITOR, REVOKE_KEY
from guardrails.accounts.roles import PEOPLE
from hydra_console.api.endpoints import Route, endpoint, find
from hydra_console.api.fields import Input, Nothing, Output, Text, Time
from hydra_console.api.paging import Paging


class KeyOut(Output):
    id = serializers.UUIDField()
    owner = Text(source="owner.name")
    role = Text(source="owner.role")
    purpose = Text()
    created_at = Time()
    revoked_at = Time(allow_null=True)


class IssuedOut(Output):
    id = serializers.UUIDField(source="key.id")
    owner = Text(source="key.owner.name")
    key = Text(source="secret", required=False, help_text="Shown only this once.")


class KeyIn(Input):
    purpose = Text(required=False)


class KeyFilter(Paging):
    owner = Text(required=False)


class MonitorIn(Input):
    name = Text()


class MonitorOut(Output):
    name = Text()
    created_at = Time()


class NewMonitorOut(MonitorOut):
    key = Text(required=False, help_text="Shown only this once.")


class Monitors(Route):
    @endpoint(query=Paging, answer=MonitorOut)
    def get(self) -> QuerySet[Monitor]:
        """List monitors."""
        return PEOPLE.narrow(self.actor, Monitor.objects.all())

    @endpoint(performs=REGISTER_MONITOR, body=MonitorIn, answer=NewMonitorOut, status=201)
    def post(self, name: str) -> dict[str, Any]:
        """Register a monitor, and get its key."""
        monitor, key = machines.register_monitor(name=name, actor=self.actor)
        return {"name": monitor.name, "created_at": monitor.created_at, "key": key}


class Keys(Route):
    @endpoint(query=KeyFilter, answer=KeyOut)
    def get(self, owner: str = "") -> QuerySet[Key]:
        """List keys and tokens, without their secrets."""
        named = Q(person__name=owner) | Q(agent__name=owner) | Q(monitor__name=owner)
        return keys.visible_keys(self.actor).filter(named if owner else Q())


class Tokens(Route):
    @endpoint(performs=MAKE_TOKEN, body=KeyIn, answer=IssuedOut, status=201)
    def post(self, purpose: str = "") -> keys.IssuedKey:
        """Make another personal token for yourself."""
        return keys.issue_key(owner=self.actor, purpose=purpose, actor=self.actor)


class AgentKeys(Route):
    @endpoint(performs=ISSUE_KEY, body=KeyIn, answer=IssuedOut, status=201)
    def post(self, name: str, purpose: str = "") -> keys.IssuedKey:
        """Give an agent another key."""
        return keys.issue_key(owner=find(Agent, name=name), purpose=purpose, actor=self.actor)


class MonitorKeys(Route):
    @endpoint(performs=ISSUE_KEY, body=KeyIn, answer=IssuedOut, status=201)
    def post(self, name: str, purpose: str = "") -> keys.IssuedKey:
        """Give a monitor another key."""
        return keys.issue_key(owner=find(Monitor, name=name), purpose=purpose, actor=self.actor)


class KeyRotation(Route):
    @endpoint(performs=ISSUE_KEY, body=Nothing, answer=IssuedOut, status=201)
    def post(self, id: UUID) -> keys.IssuedKey:
        """Revoke a key and issue its successor, at once."""
        return keys.rotate_key(key=find(Key, id=id), actor=self.actor)


class KeyRevocation(Route):
    @endpoint(performs=REVOKE_KEY, body=Nothing, answer=KeyOut)
    def post(self, id: UUID) -> Key:
        """Revoke a key. This works under a halt."""
        return keys.revoke_key(key=find(Key, id=id), actor=self.actor)
