from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.template.defaultfilters import pluralize
from django.urls import reverse

from guardrails.accounts import people as services
from guardrails.accounts.models import Person, Role
from guardrails.accounts.operations import ADD_PERSON, CHANGE_ROLE, REMOVE_PERSON, RESET_PASSWORD
from guardrails.ledger.queries import events_about
from hydra_console.output.links import invitation_url
from hydra_console.web.forms import Done, ServiceForm, name_field
from hydra_console.web.pages import Request, page
from hydra_console.web.paging import paged
from hydra_console.web.views.keys import keys_of

ROLES = [
    (Role.VIEWER.value, "Viewer: reads everything but secrets."),
    (Role.SUPERVISOR.value, "Supervisor: also decides requests, rolls back, votes and halts."),
    (Role.ADMIN.value, "Admin: also raises levels, and manages people, agents and policies."),
]


class Invite(ServiceForm[None]):
    operation = ADD_PERSON

    name = name_field()
    role = forms.ChoiceField(choices=ROLES, initial=Role.SUPERVISOR.value, widget=forms.RadioSelect)

    def button(self) -> str:
        return "Make an invitation link"

    def home(self) -> str:
        return reverse("people")

    def perform(self, **fields: Any) -> Done:
        return _link_for(services.add_person(**fields, actor=self.actor))


class PersonForm(ServiceForm[Person]):
    about = Person

    def objection(self) -> str | None:
        return super().objection() if self.subject.is_active else f"{self.subject} was removed."


class ChangeRole(PersonForm):
    operation = CHANGE_ROLE

    role = forms.ChoiceField(choices=ROLES, widget=forms.RadioSelect)

    def prepare(self) -> None:
        self.initial["role"] = self.subject.role
        if self.request.facts.halt:
            self.fields["role"].help_text = "Under a halt, a role can only be lowered."

    def button(self) -> str:
        return "Change the role"

    def perform(self, **fields: Any) -> Done:
        person = services.change_role(person=self.subject, **fields, actor=self.actor)
        return Done(f"{person}'s role is {person.role}.")


class ResetPassword(PersonForm):
    operation = RESET_PASSWORD
    tone = "danger"

    def prepare(self) -> None:
        if count := self.subject.keys.filter(revoked_at=None).count():
            self.fields["revoke_tokens"] = forms.BooleanField(
                label=f"Also revoke their {count} API token{pluralize(count)}",
                help_text="Otherwise a token keeps working, whoever holds it.",
                required=False,
            )

    def objection(self) -> str | None:
        return super().objection() or services.password_objection(self.subject)

    def button(self) -> str:
        return f"Reset {self.subject}'s password"

    def explanation(self) -> str:
        said = "This signs them out of every browser, and makes a link that sets a new password."
        return f"{said} They cannot vote to end this halt." if self.request.facts.halt else said

    def perform(self, **fields: Any) -> Done:
        return _link_for(services.reset_password(person=self.subject, **fields, actor=self.actor))


class RemovePerson(PersonForm):
    operation = REMOVE_PERSON
    tone = "danger"

    def button(self) -> str:
        return f"Remove {self.subject} for good"

    def explanation(self) -> str:
        return "Their password and tokens stop working. The ledger keeps their name."

    def perform(self, **fields: Any) -> Done:
        services.remove_person(person=self.subject, actor=self.actor)
        return Done(f"{self.subject} is removed.")


@page
def people(request: Request) -> HttpResponse:
    everyone = paged(request, Person.objects.order_by("-is_active", "name"))
    return render(request, "accounts/people.html", {"people": everyone, "invite": Invite(request)})


@page
def person(request: Request, name: str) -> HttpResponse:
    person = get_object_or_404(Person, name=name)
    context = {
        "person": person,
        "keys": keys_of(request, person),
        "change_role": ChangeRole(request, person),
        "reset": ResetPassword(request, person),
        "remove": RemovePerson(request, person),
        "events": events_about(person).order_by("-seq")[:8],
    }
    return render(request, "accounts/person.html", context)


def _link_for(invited: services.Invited) -> Done:
    days = services.INVITATION_LIFE.days
    message = f"Send this link to {invited.person}. It works once, within {days} days."
    link = invitation_url(invited.invitation)
    if urlsplit(link).hostname in ("127.0.0.1", "::1", "localhost"):
        message += (
            " It opens only on the console's own machine. For others, put the console behind a"
            " TLS proxy and set HYDRA_BASE_URL."
        )
    return Done(message, secret=link)
