from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers

from guardrails.accounts import people
from guardrails.accounts.models import Account, Person
from guardrails.accounts.operations import ADD_PERSON, CHANGE_ROLE, REMOVE_PERSON, RESET_PASSWORD
from guardrails.accounts.roles import PEOPLE
from hydra_console.api.endpoints import Route, endpoint, find
from hydra_console.api.fields import Boolean, Input, Nothing, Output, Text, Time
from hydra_console.api.paging import Paging
from hydra_console.output import links


class AccountOut(Output):
    name = Text()
    role = Text()


class PersonOut(AccountOut):
    is_active = Boolean()
    created_at = Time()


class ResetIn(Input):
    revoke_tokens = Boolean(default=False, help_text="Otherwise their tokens keep working.")


class InvitedOut(Output):
    name = Text(source="person.name")
    role = Text(source="person.role")
    invite_url = serializers.SerializerMethodField(help_text="Shown only this once.")

    def get_invite_url(self, invited: people.Invited) -> str:
        return links.invitation_url(invited.invitation)


class RoleIn(Input):
    role = serializers.ChoiceField(sorted(PEOPLE.roles))


class PersonIn(RoleIn):
    name = Text()


class Me(Route):
    @endpoint(answer=AccountOut)
    def get(self) -> Account:
        """Say whose key or token this is."""
        return self.actor


class People(Route):
    @endpoint(query=Paging, answer=PersonOut)
    def get(self) -> QuerySet[Person]:
        """List people, removed ones too."""
        return PEOPLE.narrow(self.actor, Person.objects.all())

    @endpoint(performs=ADD_PERSON, body=PersonIn, answer=InvitedOut, status=201)
    def post(self, **fields: Any) -> people.Invited:
        """Invite a person."""
        return people.add_person(**fields, actor=self.actor)


class PersonRole(Route):
    @endpoint(performs=CHANGE_ROLE, body=RoleIn, answer=PersonOut)
    def post(self, name: str, role: str) -> Person:
        """Change a person's role."""
        return people.change_role(person=find(Person, name=name), role=role, actor=self.actor)


class PersonReset(Route):
    @endpoint(performs=RESET_PASSWORD, body=ResetIn, answer=InvitedOut)
    def post(self, name: str, revoke_tokens: bool) -> people.Invited:
        """End a person's password, and get a link that sets a new one."""
        return people.reset_password(
            person=find(Person, name=name), revoke_tokens=revoke_tokens, actor=self.actor
        )


class PersonRemoval(Route):
    @endpoint(performs=REMOVE_PERSON, body=Nothing, answer=PersonOut)
    def post(self, name: str) -> Person:
        """End a person's access."""
        return people.remove_person(person=find(Person, name=name), actor=self.actor)
