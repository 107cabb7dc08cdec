from typing import Any

from django import forms
from django.contrib.auth import update_session_auth_hash
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from guardrails.accounts import people
from guardrails.accounts.operations import CHANGE_PASSWORD
from hydra_console.web.forms import Done, ServiceForm
from hydra_console.web.pages import Request, page
from hydra_console.web.views.keys import IssueToken, keys_of
from hydra_console.web.views.sign_in import NewPasswordForm


class ChangePassword(ServiceForm[None], NewPasswordForm):
    operation = CHANGE_PASSWORD

    old = forms.CharField(
        label="Present password",
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )
    field_order = ["old"]

    def objection(self) -> str | None:
        has_none = not self.actor.has_usable_password()
        return super().objection() or (people.password_objection(self.actor) if has_none else None)

    def home(self) -> str:
        return reverse("account")

    def perform(self, **fields: Any) -> Done:
        people.change_password(person=self.actor, old=fields["old"], new=fields["password"])
        update_session_auth_hash(self.request, self.actor)
        return Done("Your password is changed, and you are signed out everywhere else.")


@page
def account(request: Request) -> HttpResponse:
    context = {
        "change_password": ChangePassword(request),
        "issue": IssueToken(request),
        "keys": keys_of(request, request.user),
    }
    return render(request, "accounts/account.html", context)
