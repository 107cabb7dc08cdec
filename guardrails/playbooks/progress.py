"""How a run moves on, waits and ends. Each function is a step of a larger write."""

from typing import Any

from celery import current_app

from guardrails.approvals.models import Status as ApprovalStatus
from guardrails.approvals.services import end_request
from guardrails.autonomy.queries import effective_level, interruption, was_lowered
from guardrails.ledger.background import wake
from guardrails.ledger.models import Event
from guardrails.ledger.queries import events_about
from guardrails.ledger.writing import Recorder
from guardrails.playbooks import events
from guardrails.playbooks.models import WORKING, Run, Status, Workspace
from guardrails.rules.autonomy import AutonomyLevel

ENDINGS: dict[str, type[events.RunEnded]] = {
    "completed": events.RunCompleted,
    "cancelled": events.RunCancelled,
    "failed": events.RunFailed,
    "exhausted": events.RunExhausted,
    "tampering": events.RunTampering,
}


def about(run: Run) -> dict[str, Any]:
    """The fields that every event of a run has."""
    return {"agent": run.agent.name, "project": run.project.name, "feature_name": str(run)}


def witness(kind: str, run: Run, record: Recorder, /, **data: Any) -> Event:
    """Record an event whose name and data a playbook's EMIT phase chose."""
    return record(kind, run, **{**data, **about(run)})


def log(run: Run, record: Recorder, message: str) -> None:
    run.log.create(at=record.now, phase=run.phase, message=storable(message))


def storable(text: str) -> str:
    """Text from git or a program, less what a database or the ledger cannot hold."""
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")


def allow(run: Run, record: Recorder) -> None:
    """Let a run start. From now on a lowered level stops it."""
    run.level, run.allowed_at = effective_level(run.agent), record.now
    queue(run, record)
    record(events.RunStarted, run, **about(run), level=run.level)


def queue(run: Run, record: Recorder) -> None:
    run.recorded_status, run.woken_at, run.patch_due_at = Status.QUEUED, record.now, None
    run.woken_seq = record.head.seq
    run.save()
    call_worker(run)


def call_worker(run: Run) -> None:
    # By name, since the task imports all that calls it.
    wake(current_app.tasks["guardrails.playbooks.tasks.advance"], str(run.id))


def end(
    run: Run, record: Recorder, event: str, *, reason: str = "", cause: str = "", **data: Any
) -> None:
    """End a run with one of the `ENDINGS`. All but the first two mean that it failed."""
    statuses = {"completed": Status.COMPLETED, "cancelled": Status.CANCELLED}
    run.recorded_status = statuses.get(event, Status.FAILED)
    run.recorded_reason, run.cause = storable(reason), cause or event
    run.ended_at, run.patch, run.patch_due_at = record.now, b"", None
    if not run.commit:
        run.sealing = run.branch = ""
    run.save()
    Workspace.objects.filter(run=run).delete()
    log(run, record, f"{run.recorded_status.label}. {reason}".strip())
    ending: dict[str, Any] = {
        "reason": run.recorded_reason,
        "cause": run.cause,
        "failed_audits": run.failed_audits,
    }
    record(ENDINGS[event], run, **about(run), **ending, **data)
    if run.approval:
        run.approval.refresh_from_db()
        if run.approval.status == ApprovalStatus.PENDING:
            why = f"Its run has ended. {reason}"
            end_request(run.approval, ApprovalStatus.STALE, record.as_system(), reason=why)


def stop_reason(run: Run) -> str | None:
    """Why this run may go no further: LOCKDOWN, a lowered level, or a halt while it worked.

    A run that waited through a halt may go on, since only a new patch or approval wakes it.
    """
    agent, level = run.agent, effective_level(run.agent)
    if level is AutonomyLevel.LOCKDOWN:
        return f"{agent.name} {'has been ceased' if agent.ceased_at else 'is at LOCKDOWN'}."
    if run.level is None or run.allowed_at is None:
        return None
    started = events_about(run).of(events.RunStarted).earliest("seq").seq
    if level < run.level or was_lowered(agent, level=run.level, since=started):
        return f"{agent.name}'s level was lowered since the run started."
    if run.recorded_status in WORKING:
        return interruption(agent, level=run.level, since=run.woken_seq)
    return None


def reread(run: Run) -> Run:
    """Read a run again, with its project and agent, before deciding anything on it."""
    run.refresh_from_db(from_queryset=Run.objects.select_related("project__agent", "approval"))
    return run
