from typing import Any

from django.db.models import Q

from guardrails.approvals.events import ApprovalApproved, ApprovalRequested
from guardrails.approvals.models import Approval
from guardrails.ledger.replay import UNKNOWN, Entry, Rows, new_values, replays
from guardrails.ledger.tables import Table, table_of
from guardrails.playbooks import events
from guardrails.playbooks.models import OPEN, Amendment, Attempt, Oath, Project, Run, Status
from guardrails.playbooks.requests import RunKind, SealKind
from guardrails.rules.verifying import sha256


def _status(run: Run) -> str:
    """A worker takes up a queued run with no event."""
    return Status.QUEUED if run.recorded_status == Status.RUNNING else run.recorded_status


def _position(amendment: Amendment) -> int:
    """The highest id is the text in force."""
    return Amendment.objects.filter(id__lt=amendment.id).count()


Table(
    Project,
    key="name",
    fingerprinted=["folder_name", "repository", "trial", "trial_id"],
    exempt=["created_at"],
)
Table(
    Run,
    live=Q(recorded_status__in=OPEN),
    fingerprinted=["state", "acceptance_tests", "phase", "patch"],
    read={"recorded_status": _status, "playbook_source": lambda run: sha256(run.playbook_source)},
    exempt=["tries", "base"],
)
Table(
    Attempt,
    live=Q(run__recorded_status__in=OPEN),
    fingerprinted=["summary", "transcript", "files", "diff", "diff_is_cut", "audit"],
)
Table(Amendment, key="at", read={"id": _position})
Table(Oath, key="event_seq")


@replays
def _project_registered(event: Entry[events.ProjectRegistered], rows: Rows) -> None:
    set_up = event.quote("agent", "base", "python", "engineer")
    rows.add(Project, event.name, **set_up, **event.data.policy, tried_at=event.at)


@replays
def _project_changed(
    event: Entry[events.ProjectChanged | events.ProjectPolicyChanged], rows: Rows
) -> None:
    changed = new_values(event.data.changes)
    changed.pop("repository", None)  # the event gives it without its credentials
    rows.change(Project, event.name, **changed)


@replays
def _project_tried(event: Entry[events.ProjectChanged | events.ProjectTried], rows: Rows) -> None:
    rows.change(Project, event.name, tried_at=event.at)


@replays
def _amended(event: Entry[events.ConstitutionAmended], rows: Rows) -> None:
    position = len(rows.find(Amendment))
    rows.add(Amendment, event.at, id=position, **event.quote("text", "reason"), actor=event.actor)


@replays
def _sworn(event: Entry[events.OathSworn], rows: Rows) -> None:
    amendments = rows.find(Amendment)
    in_force = amendments[-1] if amendments else None
    sworn = {"amendment": in_force, "sworn_by": event.actor, "at": event.at}
    rows.add(Oath, event.seq, **event.quote("agent", "sha256"), **sworn)


@replays
def _requested(event: Entry[events.RunRequested], rows: Rows) -> None:
    rows.add(
        Run,
        event.name,
        **event.quote("project", "intent"),
        playbook_source=event.data.playbook_sha256,
        started_by=event.actor,
        created_at=event.at,
        recorded_status=Status.PENDING,
    )
    if not event.data.fingerprints:
        rows.add_unrecorded(Attempt)


@replays
def _started(event: Entry[events.RunStarted], rows: Rows) -> None:
    _queue(event.name, event, rows, level=event.data.level, allowed_at=event.at)


@replays
def _needs_patch(event: Entry[events.RunNeedsPatch], rows: Rows) -> None:
    rows.change(Run, event.name, recorded_status=Status.NEEDS_PATCH, patch_due_at=event.data.due_at)


@replays
def _needs_oath(event: Entry[events.RunNeedsOath], rows: Rows) -> None:
    rows.change(Run, event.name, recorded_status=Status.NEEDS_OATH)


@replays
def _woken(event: Entry[events.PatchReceived | events.RunResumed], rows: Rows) -> None:
    _queue(event.name, event, rows)


@replays
def _phase_ended(event: Entry[events.PhaseEnded], rows: Rows) -> None:
    if new := event.data.new_attempt:
        rows.add(Attempt, new["id"], **new, run=event.name, created_at=event.at)
    steps = [*rows.get(Run, event.name)["steps"], event.quote("phase", "ok")]
    rows.change(Run, event.name, steps=steps)


@replays
def _audited(event: Entry[events.RunAudited], rows: Rows) -> None:
    _change_attempt(event.name, rows, passed=event.data.passed, audit_seq=event.seq)


@replays
def _waits(event: Entry[ApprovalRequested], rows: Rows) -> None:
    if event.data.kind in (RunKind.name, SealKind.name):
        run = event.data.request["run"]
        rows.change(Run, run, approval=event.name, recorded_status=Status.PENDING)
        if event.data.kind == SealKind.name:
            _change_attempt(run, rows, approval=event.name)


@replays
def _approved(event: Entry[ApprovalApproved], rows: Rows) -> None:
    if event.data.kind in (RunKind.name, SealKind.name):
        _queue(rows.get(Approval, event.name)["request"]["run"], event, rows)


@replays
def _sent_back(event: Entry[events.RunSentBack], rows: Rows) -> None:
    _queue(event.name, event, rows, approval=None)
    _change_attempt(event.name, rows, comment=event.data.comment)


@replays
def _replayed(event: Entry[events.RunReplayed], rows: Rows) -> None:
    rows.change(Run, event.name, sealing="", branch="", approval=None)


@replays
def _sealing(event: Entry[events.RunSealing], rows: Rows) -> None:
    rows.change(Run, event.name, sealing=event.data.commit, branch=event.data.branch)


@replays
def _sealed(event: Entry[events.RunSealed], rows: Rows) -> None:
    rows.change(Run, event.name, commit=event.data.commit)


@replays
def _ended(event: Entry[events.RunEnded], rows: Rows) -> None:
    ending = event.data.KIND.removeprefix("run.")
    rows.change(
        Run,
        event.name,
        recorded_status=ending if ending in Status.values else Status.FAILED,
        recorded_reason=event.data.reason,
        cause=event.data.cause,
        ended_at=event.at,
        patch="",
        patch_due_at=None,
    )
    if not rows.get(Run, event.name)["commit"]:
        rows.change(Run, event.name, sealing="", branch="")


def _queue(run: str, event: Entry[Any], rows: Rows, **values: Any) -> None:
    woken = {"recorded_status": Status.QUEUED, "woken_at": event.at, "patch_due_at": None}
    is_recorded_after_waking = isinstance(event.data, events.RunStarted | events.RunResumed)
    seq = event.seq - 1 if is_recorded_after_waking else event.seq
    # For the runs of release 0.1.0, a migration chose the number.
    is_older = table_of(Attempt).name in rows.incomplete
    rows.change(Run, run, **woken, **values, woken_seq=UNKNOWN if is_older else seq)


def _change_attempt(run: str, rows: Rows, **values: Any) -> None:
    """Change a run's last attempt, unless release 0.1.0 stored it and the upgrade is yet to."""
    if attempts := rows.find(Attempt, run=run):
        rows.change(Attempt, max(attempts, key=int), **values)
