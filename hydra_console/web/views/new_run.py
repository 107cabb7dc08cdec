"""The envoy, as a page."""

from typing import Any

from django import forms
from django.core import signing
from django.core.exceptions import BadRequest
from django.core.files.uploadedfile import SimpleUploadedFile, UploadedFile
from django.urls import reverse

from guardrails.playbooks import envoy
from guardrails.playbooks.engine import PlaybookEngine
from guardrails.playbooks.models import Project
from guardrails.playbooks.operations import START_RUN
from guardrails.rules.encodings import encoding_of
from guardrails.workshop.auditor.checks.acceptance import MOST_CHARACTERS
from guardrails.workshop.chronicle.patches import MAX_PATCH_BYTES
from hydra_console.web.forms import Done, Lines, ServiceForm, text_field

KEPT_FILE_SALT = "new-run-file"


class PatchFile(forms.FileField):
    def clean(self, data: Any, initial: Any = None) -> bytes | None:
        file = super().clean(data, initial)
        return _content(file, MAX_PATCH_BYTES) if file else None


class SeveralFiles(forms.FileInput):
    allow_multiple_selected = True


class AcceptanceTests(forms.FileField):
    widget = SeveralFiles

    def clean(self, data: Any, initial: Any = None) -> dict[str, str]:
        tests = {}
        for file in data or []:
            content = _content(file, MOST_CHARACTERS)
            if (path := f"tests/{file.name}") in tests:
                raise forms.ValidationError(f"Two of the files are called {file.name}.")
            try:
                tests[path] = content.decode(encoding_of(content))
            except UnicodeError:
                raise forms.ValidationError(f"{file.name} is not UTF-8 text.") from None
        return tests


class NewRun(ServiceForm[None]):
    operation = START_RUN

    project = forms.ModelChoiceField(Project.objects.all(), to_field_name="name", empty_label=None)
    message = text_field(
        "What should be built?",
        "Begin with implement, add, fix, build or write, as in 'add a divide function'. The first"
        " sentence names the feature, and the engineer gets all of it.",
    )
    target_files = Lines("Files that probably need to change", "A hint for the engineer.")
    project_context = text_field("What to know about the project", required=False)
    acceptance_tests = AcceptanceTests(
        required=False,
        help_text="pytest files, run as if they were in tests/. The engineer never sees them, and"
        " learns only which failed.",
    )
    patch = PatchFile(
        required=False, help_text="A first attempt, for a project whose engineer sends diffs."
    )

    def prepare(self) -> None:
        self.initial["project"] = self.request.GET.get("project")
        if self.is_bound:
            self._restore_kept_files()

    def full_clean(self) -> None:
        super().full_clean()
        if self.is_bound:
            self._keep_files()

    def _keep_files(self) -> None:
        """A browser empties file inputs, so a refused form carries each file in a checkbox."""
        choices = []
        for field in ("acceptance_tests", "patch"):
            for file in self.files.getlist(field) if field in self.cleaned_data else []:
                file.seek(0)
                kept = [field, file.name, file.read().decode("latin-1")]
                choices.append((signing.dumps(kept, salt=KEPT_FILE_SALT, compress=True), file.name))
        if choices:
            self.fields["kept"] = forms.MultipleChoiceField(
                label="Still attached",
                help_text="Untick a file to leave it out. A new upload replaces its namesake.",
                choices=choices,
                widget=forms.CheckboxSelectMultiple,
            )
            self.data = data = self.request.POST.copy()
            data.setlist("kept", [value for value, _ in choices])

    def _restore_kept_files(self) -> None:
        self.files = self.request.FILES.copy()
        for value in self.request.POST.getlist("kept"):
            try:
                field, name, content = signing.loads(value, salt=KEPT_FILE_SALT)
            except signing.BadSignature:
                raise BadRequest("An attached file was altered. Attach it again.") from None
            newer = [file.name for file in self.request.FILES.getlist(field)]
            if name not in newer and not (field == "patch" and newer):
                self.files.appendlist(field, SimpleUploadedFile(name, content.encode("latin-1")))

    def title(self) -> str:
        return "New run"

    def button(self) -> str:
        return "Start the run"

    def explanation(self) -> str:
        return "Starting a run approves the work. Nothing is committed unless it passes the audit."

    def objection(self) -> str | None:
        missing = None if Project.objects.exists() else "An admin must register a project first."
        return super().objection() or missing

    def perform(self, **fields: Any) -> Done:
        given = {name: fields.pop(name) for name in ("project", "patch", "acceptance_tests")}
        intent = envoy.interpret(fields.pop("message"), fields)
        run = PlaybookEngine().start(intent, **given, actor=self.actor)
        return Done(f"Started '{run}', as {run.intent}.", to=reverse("run", args=[run.id]))


def _content(file: UploadedFile, limit: int) -> bytes:
    content: bytes = file.read(limit + 1)
    if len(content) > limit:
        raise forms.ValidationError(f"{file.name} is over the limit of {limit:,} bytes.")
    return content
