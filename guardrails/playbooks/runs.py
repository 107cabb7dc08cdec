"""What people and agents can do to a run: begin it, send it a patch, cancel it."""

import hashlib
from collections.abc import Mapping
from typing import Any

from django.utils import timezone

from guardrails.accounts.models import Actor, Agent, Person
from guardrails.ledger.background import skipping_on_error
from guardrails.ledger.labels import SYSTEM
from guardrails.ledger.queries import halt_after
from guardrails.ledger.tables import fingerprints
from guardrails.ledger.writing import Recorder, writing
from guardrails.playbooks import events, progress
from guardrails.playbooks.constitution import require_oath
from guardrails.playbooks.definition import Playbook
from guardrails.playbooks.models import OPEN, Project, Run, Status
from guardrails.playbooks.operations import CANCEL_RUN, SEND_PATCH, START_RUN
from guardrails.playbooks.requests import request_start, starting, what_is_asked
from guardrails.refusals import ConflictError, InvalidError, ThrottledError
from guardrails.rules.autonomy import Answer, PermissionDeniedError
from guardrails.rules.rulebooks.judging import Judgement
from guardrails.rules.text import require_text
from guardrails.workshop.auditor import validate_acceptance_tests
from guardrails.workshop.chronicle.patches import check_patch_size

MOST_OPEN_RUNS = 100  # per project


class CheckedTests(dict[str, str]):
    """Acceptance tests that were found sound. Checking them again costs nothing."""


def checked_tests(files: Mapping[str, str]) -> CheckedTests:
    """Parsing long tests takes seconds, so the API calls this before the write lock is taken."""
    if not isinstance(files, CheckedTests):
        validate_acceptance_tests(files)
    return CheckedTests(files)


def begin(
    playbook: Playbook,
    intent: Mapping[str, Any],
    *,
    project: Project,
    patch: bytes | None,
    acceptance_tests: Mapping[str, str],
    actor: Actor,
) -> Run:
    """Starting a run is an experiment. A supervisor who starts one has approved that."""
    acceptance_tests = checked_tests(acceptance_tests)
    with START_RUN.writing(actor, project) as record:
        project = Project.objects.select_related("agent").get(pk=project.pk)
        variables = playbook.variables_from(intent)
        if patch is not None:
            _check_patch(project, patch)
        question = starting(project, intent["intent"])
        permission = question.judge()
        if permission.answer is Answer.DENIED:
            record(events.RunDenied, project, agent=project.agent.name, reason=permission.reason)
            raise record.keeping(PermissionDeniedError(permission.reason))
        require_oath(project.agent)
        if project.runs.open().count() >= MOST_OPEN_RUNS:
            raise ThrottledError(
                f"{project.name} has {MOST_OPEN_RUNS} open runs. Cancel some, or wait.",
                code="queue_full",
            )
        run = project.runs.create(
            intent=intent["intent"],
            playbook_source=playbook.source,
            state=variables,
            acceptance_tests=dict(acceptance_tests),
            patch=patch or b"",
            started_by=actor.label,
            created_at=record.now,
            recorded_status=Status.PENDING,
            phase=playbook.first.id,
        )
        asked = what_is_asked(run)
        record(
            events.RunRequested, run, **progress.about(run), **asked, fingerprints=fingerprints(run)
        )
        progress.log(run, record, f"{actor.name} asked for '{run}' ({playbook.id}).")
        by_hand = not isinstance(actor, Agent)
        if permission.allowed or (by_hand and _suffices_alone(actor, permission)):
            question.go_ahead(record, approved=by_hand)
            progress.allow(run, record)
        else:
            why = f"Starting a run counts as 'experiment'. {permission.reason}"
            request_start(run, record, **asked, why=why)
            progress.log(run, record, f"Waiting for approval to start. {why}")
            run.save()
    return run


def send_patch(*, run: Run, patch: bytes, actor: Actor) -> Run:
    """Give a run its next attempt: a git diff of the whole change, against the run's base."""
    with SEND_PATCH.writing(actor, run) as record:
        progress.reread(run)
        _check_patch(run.project, patch)
        if _end_if_it_must(run, record.as_system()):
            raise record.keeping(ConflictError(f"This run has ended. {run.reason}", code=run.cause))
        # A client may be quicker with its first patch than a worker is to ask for it.
        is_early = run.recorded_status in (Status.QUEUED, Status.RUNNING) and not run.steps
        if run.recorded_status != Status.NEEDS_PATCH and not (is_early and not run.patch):
            raise ConflictError(
                f"This run is {run.status}, and takes a patch only when it is needs_patch.",
                code="no_patch_needed",
            )
        require_oath(run.agent)
        run.patch = patch
        progress.log(run, record, f"{actor.name} sent a patch of {len(patch):,} bytes.")
        record(
            events.PatchReceived,
            run,
            **progress.about(run),
            sha256=hashlib.sha256(patch).hexdigest(),
            fingerprints=fingerprints(run, "patch"),
        )
        progress.queue(run, record)
    return run


def cancel(*, run: Run, reason: str, actor: Actor) -> Run:
    with CANCEL_RUN.writing(actor, run) as record:
        progress.reread(run)
        reason = require_text(reason, "A reason")
        if not run.is_open:
            raise ConflictError(f"This run has ended already: it is {run.status}.", code="ended")
        if run.sealing:
            raise ConflictError("It is too late: the commit is being published.", code="sealing")
        progress.end(run, record, "cancelled", reason=f"{actor.name}: {reason}")
    return run


def stop_due_runs() -> None:
    """End each run that may go no further, whether or not a worker would ever look at it."""
    for run in Run.objects.open().select_related("project__agent").defer("patch"):
        with skipping_on_error(f"stopping {run.label}"):
            if _why_it_must_end(run):
                with writing(SYSTEM) as record:
                    _end_if_it_must(progress.reread(run), record)


def _end_if_it_must(run: Run, record: Recorder) -> bool:
    if due := _why_it_must_end(run):
        progress.end(run, record, "failed", cause=due[0], reason=due[1])
    return bool(due)


def _why_it_must_end(run: Run) -> tuple[str, str] | None:
    """The run's `cause` and `reason`, if it may not go on."""
    # Only a worker can find out whether a commit that was being published has landed.
    if run.recorded_status not in OPEN or run.sealing:
        return None
    if reason := progress.stop_reason(run):
        return "stopped", reason
    if run.patch_due_at and run.patch_due_at <= timezone.now():
        late = f"No patch came by {run.patch_due_at:%Y-%m-%d %H:%M:%S %Z}."
        halt = halt_after(run.woken_seq)
        if halt and halt.began_at <= run.patch_due_at:
            return "stopped", f"{late} The system was halted for some of that time."
        return "no_patch", late
    return None


def _check_patch(project: Project, patch: bytes) -> None:
    if not project.takes_patches:
        raise InvalidError(f"{project.name} has an engineer of its own, and takes no patches.")
    check_patch_size(patch)
    if not patch.strip():
        raise InvalidError("The patch is empty.")


def _suffices_alone(actor: Actor, judgement: Judgement) -> bool:
    """Whether starting a run by hand gives all the approval that the rules ask for."""
    memberships = actor.memberships.select_related("team") if isinstance(actor, Person) else ()
    own = {each.team.name for each in memberships}
    return judgement.approvals == 1 and judgement.teams.keys() <= own
