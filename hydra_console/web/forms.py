"""The one way in which a page changes something: a form that calls one service."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from typing import Any, ClassVar, Generic, TypeVar

from django import forms
from django.contrib import messages
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import Model
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.text import capfirst
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRedirect

from guardrails.accounts.authority import Operation
from guardrails.accounts.models import Agent, Named
from guardrails.refusals import RefusalError
from guardrails.rules.numbers import Direction
from hydra_console.output.links import page_of
from hydra_console.output.statuses import status_of
from hydra_console.runtime.bodies import largest_body
from hydra_console.web.pages import Request, View, signed_in
from hydra_console.web.widgets import LongSelect, Pairs

Subject = TypeVar("Subject")


@dataclass(frozen=True)
class Done:
    """What to tell the person, and where to take them: by default, back where they were."""

    message: str
    to: str = ""
    is_warning: bool = False  # it was done, but perhaps not as they hoped
    secret: str = field(default="", repr=False)  # shown once, in the form's place
    command: str = field(default="", repr=False)  # something to paste, shown with the secret


class ServiceForm(forms.Form, Generic[Subject]):
    """A form has its own address, so it can stand on any page, or alone as a page of its own."""

    about: ClassVar[type[Model] | None] = None  # the subject, found by the route's one argument
    needs_an_agent: ClassVar[bool] = False
    tone: ClassVar[str] = "primary"  # or "danger", or "plain"
    aid: ClassVar[str] = ""  # a template that helps to decide, drawn just above the button
    largest_body: ClassVar[int | None] = None  # in bytes, as on an API route
    # Hidden fields that quote the subject's state. Once a refusal has told the person of a change,
    # they quote the new state, so that sending the form again can succeed.
    renewed: ClassVar[tuple[str, ...]] = ()
    page_template: ClassVar[str] = "form.html"  # for its own address

    operation: Operation  # the one that the service enforces
    subject: Subject

    def __init__(self, request: Request, subject: Any = None, **options: Any) -> None:
        self.request, self.actor, self.subject = request, request.user, subject
        self.id = f"{type(self).__name__}-{subject.pk if subject else ''}".lower()
        super().__init__(auto_id=f"{self.id}-%s", label_suffix="", **options)
        self.prepare()

    def prepare(self) -> None:
        """Fit the fields and their initial values to the subject."""

    def button(self) -> str:
        """The consequence, in a few words."""
        return capfirst(self.operation.doing)

    def title(self) -> str:
        return self.button()

    def explanation(self) -> str:
        return ""

    def objection(self) -> str | None:
        """Why the button is dead. This only explains: the service is what refuses."""
        if reason := self.operation.denial_reason(self.actor, self.subject):
            return reason
        if isinstance(self.subject, Agent) and self.subject.ceased_at:
            return f"{self.subject} has been ceased, for good."
        if self.request.facts.halt and not self.operation.during_halt(self.actor):
            return "The system is halted, so this must wait until it resumes."
        if self.needs_an_agent and not Agent.objects.filter(ceased_at=None).exists():
            return "Register an agent first."
        return None

    def doubt(self, **fields: Any) -> str | None:
        """A question to ask first, about a value that is allowed but is probably a slip."""
        return None

    def home(self) -> str:
        """The page that this form belongs to."""
        return page_of(getattr(self.subject, "label", "")) or reverse("inbox")

    def perform(self, **fields: Any) -> Done | None:
        """Call the service with the cleaned fields. Its refusal is shown on the form.

        None shows the form again, with whatever it has found out.
        """
        raise NotImplementedError

    @property
    def url(self) -> str:
        if not isinstance(self.subject, Model):
            return reverse(self.as_view())
        key = self.subject.name if isinstance(self.subject, Named) else self.subject.pk
        return reverse(self.as_view(), args=[key])

    @classmethod
    @cache
    def as_view(cls) -> View:
        @largest_body(cls.largest_body)
        @signed_in
        @require_http_methods(["GET", "HEAD", "POST"])
        def view(request: Request, **lookup: Any) -> HttpResponse:
            subject = get_object_or_404(cls.about, **lookup) if cls.about else None
            if request.method != "POST":
                return cls(request, subject)._show(200)
            return cls(request, subject, data=request.POST, files=request.FILES)._submit()

        return view

    def _submit(self) -> HttpResponse:
        if not self.is_valid():
            return self._show(400)
        if (doubt := self.doubt(**self.cleaned_data)) and self.data.get("meant") != doubt:
            return self._show(400, doubt=doubt)
        try:
            done = self.perform(**self.cleaned_data)
        except RefusalError as refusal:
            self.add_error(None, refusal.in_plain_words)
            if isinstance(self.subject, Model):
                self.subject.refresh_from_db()  # the write was undone, but not in this copy
            self._renew()
            return self._show(status_of(refusal))
        if done is None:
            return self._show(200)
        to = done.to or self._origin()
        if done.secret:
            return self._show(200, done=done, to=to)
        (messages.warning if done.is_warning else messages.success)(self.request, done.message)
        return HttpResponseClientRedirect(to) if self.request.htmx else redirect(to)

    def _renew(self) -> None:
        if self.renewed:
            present = type(self)(self.request, self.subject).initial
            self.data = self.request.POST.copy()
            for name in self.renewed:
                self.data[name] = present.get(name, "")

    def _show(self, status: int, **context: Any) -> HttpResponse:
        context |= {"form": self, "still": True}
        if self.request.htmx:
            # htmx swaps in only a success, and the script reports anything else as a fault.
            return render(self.request, "components/form.html", context)
        return render(self.request, self.page_template, context, status=status)

    def _origin(self) -> str:
        origin = self.request.headers.get("Referer", "")
        ours = url_has_allowed_host_and_scheme(origin, self.request.get_host())
        return origin if ours and not origin.endswith(self.url) else self.home()


class Lines(forms.CharField):
    """A list, typed one item to a line."""

    def __init__(self, label: str, help_text: str, **options: Any) -> None:
        widget = forms.Textarea({"rows": 2})
        help_text = f"{help_text} One to a line."
        super().__init__(label=label, help_text=help_text, required=False, widget=widget, **options)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


def text_field(label: str, help_text: str = "", *, required: bool = True) -> forms.CharField:
    """A few lines of prose, such as a reason."""
    widget = forms.Textarea({"rows": 2, "dir": "auto"})
    return forms.CharField(label=label, help_text=help_text, required=required, widget=widget)


def secret_field(label: str, help_text: str = "", *, required: bool = True) -> forms.CharField:
    """A credential for another service. No page shows it again, not even after a refusal."""
    widget = forms.PasswordInput({"autocomplete": "new-password"})
    return forms.CharField(
        label=label, help_text=help_text, required=required, strip=False, widget=widget
    )


def agent_field(help_text: str) -> "forms.ModelChoiceField[Agent]":
    agents = Agent.objects.filter(ceased_at=None)
    choice = forms.ModelChoiceField(
        agents, to_field_name="name", help_text=help_text, widget=LongSelect
    )
    choice.choices = Pairs(lambda: [("", "Choose…"), *agents.values_list("name", "name")])
    return choice


def direction_field() -> forms.ChoiceField:
    return forms.ChoiceField(
        label="Which scores are better?",
        choices=[
            (Direction.HIGHER.value, "Higher, as with accuracy"),
            (Direction.LOWER.value, "Lower, as with an error or a loss"),
        ],
        initial=Direction.HIGHER.value,
        widget=forms.RadioSelect,
    )


def name_field(autocomplete: str = "off") -> forms.CharField:
    return forms.CharField(
        help_text="Letters, digits and . _ - @. The ledger quotes it, so it never changes.",
        widget=forms.TextInput({"autocomplete": autocomplete, "autocapitalize": "none"}),
    )


def moment_field(label: str, help_text: str = "") -> forms.DateTimeField:
    """An optional time, in the reader's zone."""
    widget = forms.DateTimeInput({"type": "datetime-local"}, format="%Y-%m-%dT%H:%M")
    first, last = (datetime(year, 1, 1, tzinfo=UTC) for year in (1970, 9000))
    return forms.DateTimeField(
        label=label,
        help_text=help_text,
        required=False,
        widget=widget,
        validators=[MinValueValidator(first), MaxValueValidator(last)],
    )
