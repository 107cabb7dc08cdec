"""The only code that commits. It reads the audit from the ledger, never from the run's state."""

from datetime import datetime
from typing import Any

from django.conf import settings

from guardrails.approvals.models import Status as ApprovalStatus
from guardrails.approvals.queries import approvers
from guardrails.ledger.models import Event
from guardrails.ledger.queries import events_about
from guardrails.playbooks import events, progress, workspaces
from guardrails.playbooks.constitution import oath_of
from guardrails.playbooks.definition import AUDIT
from guardrails.playbooks.engineering import stage
from guardrails.playbooks.models import Attempt, Run, Status
from guardrails.playbooks.requests import request_seal, sealing
from guardrails.playbooks.signing import commit_key
from guardrails.playbooks.turn import Turn
from guardrails.refusals import ConflictError, ForbiddenError, SetupError
from guardrails.rules.autonomy import Answer, PermissionDeniedError, Verdict
from guardrails.rules.text import require_text
from guardrails.workshop.auditor import CHECK_TYPES
from guardrails.workshop.chronicle.changes import ChangeError
from guardrails.workshop.chronicle.patches import replay
from guardrails.workshop.chronicle.sealing import is_published, publish, sign_commit

MOST_REPLAYS = 5


def seal_history(turn: Turn, *, message: str, files: list[str], sign: bool) -> None:
    """Commit exactly the audited tree. `files` narrows nothing: a part was never audited."""
    run, attempt, mirror = turn.run, turn.attempt, turn.premises.mirror
    if run.sealing and is_published(mirror, run.sealing, run.branch):
        return _record_seal(turn)  # the last worker died after its push
    if not sign:
        raise ForbiddenError("Every commit is signed, or is not made.", code="unsigned")
    message = require_text(message, "The commit's message")
    audit = require_passed_audit(run, attempt)
    key = commit_key()
    if _has_base_moved(turn):
        return _replay(turn, attempt)

    with turn.writing() as record:
        if not (oath := oath_of(run.agent)):
            note = f"The constitution was amended. Waiting for {run.agent.name} to swear to it."
            turn.wait(record, Status.NEEDS_OATH, note)
            record(events.RunNeedsOath, run, **progress.about(run))
            return None
        approved_by = _approvers(attempt)
        question = sealing(run, attempt.files)
        permission = question.judge()
        if permission.answer is Answer.DENIED or 0 < len(approved_by) < permission.approvals:
            raise PermissionDeniedError(f"Sealing counts as 'promote'. {permission.reason}")
        if not approved_by and (why := _why_a_person_must_look(permission, audit)):
            request_seal(run, attempt, record, why=why)
            return turn.wait(record, Status.PENDING, f"Waiting for approval to seal. {why}")
        question.go_ahead(record, approved=bool(approved_by))
    trailers = [
        f"Hydra-Agent: {run.agent.name}",
        f"Hydra-Run: {run.id}",
        f"Hydra-Constitution: {oath.sha256}",
        f"Hydra-Audit: {audit.seq} {audit.hash}",
        *(f"Hydra-Approved-By: {name}" for name in approved_by),
    ]
    # Dated by the ledger and not by the clock, so that a retry makes the same commit.
    at = (approved_by and attempt.approval and attempt.approval.decided_at) or audit.at
    commit = sign_commit(
        mirror,
        tree=attempt.tree,
        parent=attempt.base,
        message=f"{message}\n\n" + "\n".join(trailers) + "\n",
        author=run.agent.name,
        at=at,
        key=key,
        seconds=turn.seconds,
        committer_email=settings.HYDRA_COMMITTER_EMAIL,
    )
    return _publish(turn, commit, audit, message=message, at=at, approvers=approved_by)


def require_passed_audit(run: Run, attempt: Attempt) -> Event:
    audit = events_about(run).of(events.RunAudited).last()
    found = audit.read(events.RunAudited) if audit else None
    if not audit or not found or (found.base, found.tree) != (attempt.base, attempt.tree):
        fault = "no audit of this tree is on record"
    elif found.passed is not True:
        fault = "its audit failed"
    elif missing := [check for check in CHECK_TYPES if check not in found.checks]:
        fault = f"its audit left out {', '.join(missing)}"
    elif attempt.comment:
        fault = "a supervisor sent it back"
    else:
        return audit
    raise ForbiddenError(f"The chronicle will not seal this change: {fault}.", code="not_audited")


def _approvers(attempt: Attempt) -> list[str]:
    approval = attempt.approval
    return approvers(approval) if approval and approval.status == ApprovalStatus.APPROVED else []


def _why_a_person_must_look(permission: Verdict, audit: Event) -> str:
    if audit.read(events.RunAudited).concerns:
        return "The audit has concerns, which a person must judge at every level."
    return "" if permission.allowed else f"Sealing counts as 'promote'. {permission.reason}"


def _publish(turn: Turn, commit: str, audit: Event, *, at: datetime, **facts: Any) -> None:
    run, mirror = turn.run, turn.premises.mirror
    # The last look at the halt and the level. The ledger names the commit before git does.
    with turn.writing() as record:
        run.sealing, run.branch = commit, _approved_branch(turn)
        audited = audit.read(events.RunAudited)
        record(
            events.RunSealing,
            run,
            **progress.about(run),
            commit=commit,
            branch=run.branch,
            timestamp=at,
            tree=audited.tree,
            base=audited.base,
            audit=audit.seq,
            **facts,
        )
    try:
        publish(mirror, commit, run.branch, seconds=turn.seconds)
    except SetupError:
        # A push can fail after it has landed, or because someone else's landed first.
        if not is_published(mirror, commit, run.branch):
            if _has_base_moved(turn):
                return _replay(turn, turn.attempt)
            raise
    return _record_seal(turn)


def _approved_branch(turn: Turn) -> str:
    branch, approval = turn.run.destination, turn.attempt.approval
    if approval and approval.request["branch"] != branch:
        raise ConflictError(f"A seal on {approval.request['branch']} was approved, not {branch}.")
    return branch


def _record_seal(turn: Turn) -> None:
    run = turn.run
    with turn.writing(stoppable=False) as record:
        facts = events_about(run).of(events.RunSealing).latest("seq").data
        run.commit = run.sealing
        record(events.RunSealed, run, **facts)
        sealed = {
            "success": True,
            "commit_hash": run.commit,
            "commit_hash_short": run.commit[:7],
            "message": facts["message"],
            "timestamp": facts["timestamp"],
        }
        turn.finish(record, ok=True, note=f"Sealed {run.commit[:7]} on {run.branch}.", value=sealed)


def _has_base_moved(turn: Turn) -> bool:
    project = turn.run.project
    return project.fast_forward and turn.premises.mirror.fetch(project.base) != turn.attempt.base


def _replay(turn: Turn, attempt: Attempt) -> None:
    """On a moved base the same change is another tree, which needs its own audit and approval."""
    run, mirror = turn.run, turn.premises.mirror
    if run.attempts.filter(number=attempt.number).count() > MOST_REPLAYS:
        raise ConflictError(f"The base moved {MOST_REPLAYS + 1} times.", code="base_moved")
    base = mirror.fetch(run.project.base)
    try:
        tree = replay(mirror, tree=attempt.tree, old_base=attempt.base, new_base=base)
    except ChangeError as error:
        raise ConflictError(f"The base has moved. {error}", code="base_moved") from error
    moved = Attempt(run=run, number=attempt.number, base=base, tree=tree, summary=attempt.summary)
    stage(mirror, moved, seconds=turn.seconds)
    pack = mirror.pack(base, tree)
    with turn.writing() as record:
        workspaces.keep(moved, record, pack=pack)
        turn.stored(moved)
        progress.log(run, record, f"The base has moved to {base[:10]}; auditing the change again.")
        record(events.RunReplayed, run, **progress.about(run), base=base, tree=tree)
        run.base, run.sealing, run.branch, run.approval = base, "", "", None
        run.phase = run.playbook.phase_calling(AUDIT).id
        turn.count_step(record, ok=False)
