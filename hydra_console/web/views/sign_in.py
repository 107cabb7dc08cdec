"""The pages that need nobody signed in."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import auth
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from guardrails.accounts import people
from guardrails.refusals import RefusalError
from hydra_console.web.forms import name_field


class SignInForm(AuthenticationForm):
    error_messages = {"invalid_login": "That name and password do not match. Both mind their case."}


class NewPasswordForm(forms.Form):
    password = forms.CharField(
        label="New password",
        strip=False,
        help_text="At least 10 characters, and not a common one.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    again = forms.CharField(
        label="The same again",
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )

    def clean(self) -> dict[str, Any]:
        fields = self.cleaned_data
        if fields.pop("again", None) != fields.get("password") and not self.errors:
            raise forms.ValidationError("The two passwords differ.")
        return fields


class FirstAdminForm(NewPasswordForm):
    name = name_field(autocomplete="username")
    field_order = ["name"]


sign_in = LoginView.as_view(
    template_name="accounts/sign_in.html",
    form_class=SignInForm,
    extra_context={
        "has_sso": lambda: bool(settings.HYDRA_OIDC_ISSUER),
        "has_admin": people.has_admin,
    },
)


@never_cache
@sensitive_post_parameters()
def join(request: HttpRequest, secret: str) -> HttpResponse:
    """Reading the link spends nothing, since mail scanners and chat previews follow links."""
    try:
        invited = people.find_invitation(secret).person
    except RefusalError as refusal:
        return render(request, "accounts/link_ended.html", {"refusal": refusal}, status=410)
    kind = NewPasswordForm if invited else FirstAdminForm
    form = kind(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            person = people.accept_invitation(secret=secret, **form.cleaned_data)
        except RefusalError as refusal:
            form.add_error(None, refusal.in_plain_words)
        else:
            auth.login(request, person, "django.contrib.auth.backends.ModelBackend")
            return redirect("inbox")
    context = {"form": form, "invited": invited}
    return render(request, "accounts/join.html", context, status=400 if form.errors else 200)
