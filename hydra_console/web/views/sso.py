"""Single sign-on. Authlib is imported by the first sign-in, so other consoles never load it."""

import time
from collections.abc import Callable
from dataclasses import asdict
from datetime import timedelta
from functools import wraps

from django import forms
from django.conf import settings
from django.contrib import auth, messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_GET

from guardrails.accounts import identities
from guardrails.accounts.models import Person
from guardrails.refusals import InvalidError, RefusalError
from hydra_console.output.statuses import status_of

View = Callable[[HttpRequest], HttpResponse]

SESSION_LIFE = timedelta(hours=12)  # groups are read only at sign-in
SECONDS_TO_LINK = 600


class LinkForm(forms.Form):
    password = forms.CharField(
        label="Its password",
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )


def step(view: View) -> View:
    @never_cache
    @wraps(view)
    def guarded(request: HttpRequest) -> HttpResponse:
        if not settings.HYDRA_OIDC_ISSUER:
            raise Http404("Single sign-on is not set up.")
        try:
            return view(request)
        except RefusalError as refusal:
            context = {"refusal": refusal}
            return render(request, "accounts/sso_refused.html", context, status=status_of(refusal))

    return guarded


@step
@require_GET
def start(request: HttpRequest) -> HttpResponse:
    from hydra_console.web import openid

    wanted = request.GET.get("next", "")
    is_ours = wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, None)
    request.session["sso_next"] = wanted if is_ours else "/"
    return openid.send_to_provider(request)


@step
@require_GET
def callback(request: HttpRequest) -> HttpResponse:
    from hydra_console.web import openid

    vouched = openid.hear_from_provider(request)
    try:
        return _sign_in(request, identities.admit(vouched))
    except identities.LinkNeededError as needed:
        request.session.cycle_key()
        request.session["sso_link"] = {
            "name": needed.person.name,
            "vouched": asdict(vouched),
            "until": time.time() + SECONDS_TO_LINK,
        }
        return redirect("sso-link")


@step
@sensitive_post_parameters()
def link(request: HttpRequest) -> HttpResponse:
    waiting = request.session.get("sso_link")
    if not waiting or time.time() > waiting["until"]:
        raise InvalidError("No account is waiting to be linked. Sign in again.")
    form = LinkForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        # As on the sign-in page, wrong passwords count towards the same limit.
        person = auth.authenticate(request, username=waiting["name"], **form.cleaned_data)
        if isinstance(person, Person):
            vouched = identities.Vouched(**request.session.pop("sso_link")["vouched"])
            return _sign_in(request, identities.link(person=person, vouched=vouched))
        form.add_error("password", "That is not this account's password.")
    context = {"form": form, "name": waiting["name"]}
    return render(request, "accounts/sso_link.html", context, status=400 if form.errors else 200)


def _sign_in(request: HttpRequest, admitted: identities.Admitted) -> HttpResponse:
    wanted = request.session.pop("sso_next", "/")
    auth.login(request, admitted.person, "django.contrib.auth.backends.ModelBackend")
    request.session.set_expiry(SESSION_LIFE)
    if admitted.note:
        messages.warning(request, admitted.note)
    return redirect(wanted)
