"""The list of runs, and one run as it happens."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from guardrails.ledger.queries import events_about
from guardrails.playbooks import queries
from guardrails.playbooks import runs as services
from guardrails.playbooks.models import Attempt, Run, Status
from guardrails.playbooks.operations import CANCEL_RUN, SEND_PATCH
from hydra_console.web.diffs import review
from hydra_console.web.forms import Done, ServiceForm, text_field
from hydra_console.web.pages import Request, page
from hydra_console.web.paging import lately, number_in, paged
from hydra_console.web.views.new_run import NewRun, PatchFile

PRESENT_STEP = {
    Status.QUEUED: ("wait", "Waiting for a worker"),
    Status.RUNNING: ("wait", "Under way"),
    Status.NEEDS_PATCH: ("warn", "Waiting for a patch"),
    Status.NEEDS_OATH: ("warn", "Waiting for an oath"),
    Status.PENDING: ("warn", "Waiting for a person"),
    Status.FAILED: ("bad", "Ended here"),
    Status.CANCELLED: ("plain", "Cancelled here"),
}
VERIFY = (
    "hydra-console allowed-signers > signers\n"
    "git -c gpg.ssh.allowedSignersFile=signers verify-commit {commit}"
)
PAST_STEP = {True: ("good", "Done"), False: ("bad", "Failed"), None: ("", "Skipped")}


@dataclass(frozen=True)
class Step:
    name: str
    tone: str
    state: str
    is_current: bool = False


class RunForm(ServiceForm[Run]):
    about = Run

    def objection(self) -> str | None:
        return super().objection() or (None if self.subject.is_open else "This run has ended.")

    def done(self, message: str) -> Done:
        return Done(message, to=reverse("run", args=[self.subject.id]))


class SendPatch(RunForm):
    operation = SEND_PATCH

    patch = PatchFile(help_text="A git diff of the whole change, against the run's base.")

    def button(self) -> str:
        return "Audit this patch"

    def perform(self, **fields: Any) -> Done:
        services.send_patch(run=self.subject, **fields, actor=self.actor)
        return self.done("The patch is queued.")


class Cancel(RunForm):
    operation = CANCEL_RUN
    tone = "danger"

    reason = text_field("Reason")

    def button(self) -> str:
        return "Cancel this run"

    def perform(self, **fields: Any) -> Done:
        services.cancel(run=self.subject, **fields, actor=self.actor)
        return self.done("The run is cancelled. It leaves no commit.")


@page
def runs(request: Request) -> HttpResponse:
    status = request.GET.get("status", "")
    status = status if status in Status.values else ""
    project = request.GET.get("project", "").replace("\0", "")
    context = {
        "runs": paged(request, queries.search_runs(status=status, project=project)),
        "statuses": Status.values,
        "status": status,
        "project": project,
        "new": NewRun(request),
    }
    return render(request, "runs/list.html", context)


@page
def run(request: Request, id: UUID) -> HttpResponse:
    run = get_object_or_404(queries.all_runs(), id=id)
    shown = (
        run.attempts.filter(pk=number_in(request, "attempt") or 0).first() or run.attempts.last()
    )
    is_hidden = queries.is_hidden(request.user, run)
    context = {
        "run": run,
        "is_hidden": is_hidden,
        "steps": list(_steps(run)),
        "attempts": run.attempts.defer("diff", "transcript"),
        "review": review(shown) if shown and not is_hidden else None,
        "metrics": queries.metrics(run),
        "patch_refusal": queries.patch_refusal(run),
        "pull_request": queries.new_pull_request(run),
        "send_patch": SendPatch(request, run),
        "cancel": Cancel(request, run),
        "events": lately(events_about(run), 12),
        "verify": VERIFY.format(commit=run.commit),
        # A page that was opened while the run worked must still be told how it ended.
        "still": not run.is_open and not request.htmx,
    }
    return render(request, "runs/run.html", context)


@page
def attempt_diff(request: Request, id: int) -> HttpResponse:
    attempt = get_object_or_404(Attempt, id=id)
    if queries.is_hidden(request.user, attempt.run):
        raise PermissionDenied(f"This diff is private to the team {attempt.run.agent.team}.")
    return HttpResponse(attempt.diff, content_type="text/plain; charset=utf-8")


def _steps(run: Run) -> Iterator[Step]:
    """The playbook's phases, as they went on the latest way through."""
    outcomes = {step["phase"]: step["ok"] for step in run.steps}
    is_over = run.cause in ("completed", "exhausted")
    reached, is_past = run.steps[-1]["phase"] if is_over else run.phase, True
    for phase in run.playbook.phases.values():
        if phase.id == reached and not is_over:
            yield Step(phase.name, *PRESENT_STEP[run.status], is_current=True)
        elif phase.id.isdigit():  # a branch, such as 4B, is no step on the way
            state = PAST_STEP[outcomes.get(phase.id)] if is_past else ("", "Not reached")
            yield Step(phase.name, *state)
        is_past = is_past and phase.id != reached
