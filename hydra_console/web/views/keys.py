"""The keys of agents and monitors, and the tokens of people."""

from typing import Any

from django import forms
from django.db.models import F
from django.urls import reverse

from guardrails.accounts import keys
from guardrails.accounts.models import Account, Agent, Key, Monitor, Person
from guardrails.accounts.operations import ISSUE_KEY, MAKE_TOKEN, issuing_for, revoking
from hydra_console.output.links import page_of
from hydra_console.web.commands import first_call
from hydra_console.web.forms import Done, ServiceForm
from hydra_console.web.pages import Request
from hydra_console.web.paging import paged


class IssueKey(ServiceForm[Account]):
    operation = ISSUE_KEY

    purpose = forms.CharField(required=False, help_text="Such as where it will be kept.")

    def button(self) -> str:
        return "Issue another key"

    def perform(self, **fields: Any) -> Done:
        owner = self.subject or self.actor
        return _shown_once(keys.issue_key(owner=owner, **fields, actor=self.actor), self.home())


class IssueAgentKey(IssueKey):
    about = Agent


class IssueMonitorKey(IssueKey):
    about = Monitor


class IssueToken(IssueKey):
    operation = MAKE_TOKEN

    def button(self) -> str:
        return "Make a token"

    def home(self) -> str:
        return reverse("account")


class KeyForm(ServiceForm[Key]):
    about = Key
    tone = "danger"

    @property
    def is_own(self) -> bool:
        return self.subject.owner == self.actor

    def home(self) -> str:
        return reverse("account") if self.is_own else page_of(self.subject.owner.label)

    def objection(self) -> str | None:
        return "This key is revoked." if self.subject.revoked_at else super().objection()


class RotateKey(KeyForm):
    def prepare(self) -> None:
        self.operation = issuing_for(self.subject.owner)

    def button(self) -> str:
        return f"Rotate the key {self.subject} of {self.subject.owner}"

    def explanation(self) -> str:
        return "The old key stops working at once. To move over with no gap, issue another first."

    def objection(self) -> str | None:
        if isinstance(self.subject.owner, Person) and not self.is_own:
            return "A personal token is made only by the person it belongs to."
        return super().objection()

    def perform(self, **fields: Any) -> Done:
        return _shown_once(keys.rotate_key(key=self.subject, actor=self.actor), self.home())


class RevokeKey(KeyForm):
    def prepare(self) -> None:
        self.operation = revoking(self.subject, self.actor)

    def button(self) -> str:
        return f"Revoke the key {self.subject} of {self.subject.owner}"

    def explanation(self) -> str:
        return "It stops working at once, and for good."

    def perform(self, **fields: Any) -> Done:
        keys.revoke_key(key=self.subject, actor=self.actor)
        return Done(f"The key {self.subject} is revoked.")


def keys_of(request: Request, owner: Account) -> dict[str, Any]:
    """What `accounts/keys.html` shows."""
    live_first = owner.keys.order_by(F("revoked_at").desc(nulls_first=True), "-created_at")
    found = paged(request, live_first, size=10, name="keys")
    rows = [(key, RotateKey(request, key), RevokeKey(request, key)) for key in found]
    objections = {form.objection() for key, *both in rows if not key.revoked_at for form in both}
    return {"page": found, "rows": rows, "objections": sorted(filter(None, objections))}


def _shown_once(issued: keys.IssuedKey, to: str) -> Done:
    owner = issued.key.owner
    return Done(
        f"This is the new {'token' if isinstance(owner, Person) else 'key'} of {owner}.",
        to=to,
        secret=issued.secret,
        command=first_call(issued.secret, "me"),
    )
