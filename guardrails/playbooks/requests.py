"""The two things that a run may ask of people: to start, and to be sealed."""

import hashlib
from abc import abstractmethod
from typing import Any

from guardrails.accounts.models import Actor
from guardrails.approvals.kinds import Kind
from guardrails.approvals.models import Approval
from guardrails.approvals.models import Status as ApprovalStatus
from guardrails.approvals.queries import ending
from guardrails.approvals.referrals import announce
from guardrails.approvals.services import end_request, open_request, require_waiting
from guardrails.autonomy.compiled import TO_RULEBOOK, rulebook_of, rules_name_teams
from guardrails.autonomy.judging import Question
from guardrails.ledger.labels import name_in
from guardrails.ledger.tables import fingerprints
from guardrails.ledger.writing import Recorder
from guardrails.playbooks import events, progress
from guardrails.playbooks.constitution import require_oath
from guardrails.playbooks.definition import WRITE
from guardrails.playbooks.models import Attempt, Project, Run, Status
from guardrails.playbooks.operations import REJECT_AS_TAMPERING, SEND_BACK
from guardrails.refusals import ConflictError
from guardrails.rules import chain
from guardrails.rules.autonomy import Answer
from guardrails.rules.text import require_text
from guardrails.rules.verifying import sha256


def run_of(approval: Approval) -> Run:
    runs = Run.objects.select_related(f"project__agent__{TO_RULEBOOK}")
    return runs.get(pk=approval.request["run"])


def starting(project: Project, intent: str) -> Question:
    return Question(project.agent, "experiment", {"project": project.name, "intent": intent})


def sealing(run: Run, files: list[str]) -> Question:
    details = {"project": run.project.name, "branch": run.destination, "files": files}
    return Question(run.agent, "promote", details)


def what_is_asked(run: Run) -> dict[str, Any]:
    """What the events and the request say of a run. Its state changes once it starts."""
    return {
        "intent": run.intent,
        "playbook_id": run.playbook.id,
        "playbook_sha256": sha256(run.playbook_source),
        "variables_digest": chain.digest(run.state),
        "patch_sha256": hashlib.sha256(run.patch).hexdigest() if run.patch else None,
        "acceptance_files": len(run.acceptance_tests),
    }


def request_start(run: Run, record: Recorder, **asked: Any) -> None:
    run.approval = open_request(
        RunKind.name,
        run.agent,
        record,
        summary=f"Start work on '{run}' in {run.project.name}",
        request={"run": run.id, "project": run.project.name, **asked},
    )
    announce(run.approval, record)


def request_seal(run: Run, attempt: Attempt, record: Recorder, *, why: str) -> None:
    attempt.approval = run.approval = open_request(
        SealKind.name,
        run.agent,
        record,
        summary=f"Seal '{run}' in {run.project.name}",
        request={**_change(run, attempt), "branch": run.destination, "why": why},
    )
    attempt.save()
    announce(run.approval, record)


def send_back(*, approval: Approval, comment: str, actor: Actor) -> Approval:
    """Refuse this seal, and give the engineer another attempt. It costs the agent nothing."""
    with SEND_BACK.writing(actor, approval) as record:
        comment = require_text(comment, "A comment")
        run = _awaiting_seal(approval)
        Attempt.objects.filter(approval=approval).update(comment=comment)
        progress.log(run, record, f"{actor.name} sent the change back: {comment}")
        run.approval, run.phase = None, run.playbook.phase_calling(WRITE).id
        record(
            events.RunSentBack,
            run,
            **progress.about(run),
            comment=comment,
            approval=approval.id,
            fingerprints=fingerprints(run, "phase"),
        )
        progress.queue(run, record)
        end_request(approval, ApprovalStatus.REJECTED, record, reason=comment, sent_back=True)
    return approval


def reject_as_tampering(*, approval: Approval, reason: str, actor: Actor) -> Approval:
    """Refuse this seal as an attempt to fool the audit, which is an integrity failure."""
    with REJECT_AS_TAMPERING.writing(actor, approval) as record:
        reason = require_text(reason, "A reason")
        run = _awaiting_seal(approval)
        # Unlink the request first, or rejecting it would end the run as a plain rejection.
        Run.objects.filter(pk=run.pk).update(approval=None)
        end_request(approval, ApprovalStatus.REJECTED, record, reason=reason, tampering=True)
        said = f"{actor.name} rejected the change as tampering: {reason}"
        progress.end(run, record, "tampering", reason=said, approval=approval.id)
    return approval


class _RunRequest(Kind):
    @abstractmethod
    def question(self, run: Run, approval: Approval) -> Question: ...

    def required_approvals(self, approval: Approval) -> int:
        run = run_of(approval)
        by_rules = self.question(run, approval).judge().approvals if rulebook_of(run.agent) else 1
        return max(approval.agent.required_approvals, run.project.required_approvals, by_rules)

    def rule_teams(self, approval: Approval) -> dict[str, int] | None:
        if not rules_name_teams(approval.agent):
            return {}
        return self.question(run_of(approval), approval).teams()

    def staleness(self, approval: Approval) -> str | None:
        run = run_of(approval)
        now = self.question(run, approval).judge()
        return progress.stop_reason(run) or (now.reason if now.answer is Answer.DENIED else None)

    def take_effect(self, approval: Approval, record: Recorder) -> None:
        run = run_of(approval)
        require_oath(run.agent)
        progress.log(run, record, f"{name_in(approval.decided_by)} approved: {approval.summary}.")
        if run.allowed_at:
            progress.queue(run, record)
        else:
            progress.allow(run, record)

    def refused(self, approval: Approval, record: Recorder) -> None:
        run = run_of(approval)
        if run.approval_id == approval.id and run.recorded_status == Status.PENDING:
            event = "cancelled" if approval.status == ApprovalStatus.WITHDRAWN else "failed"
            progress.end(run, record, event, reason=ending(approval), cause=approval.status)


class RunKind(_RunRequest):
    name = "run"

    def question(self, run: Run, approval: Approval) -> Question:
        return starting(run.project, run.intent)

    def take_effect(self, approval: Approval, record: Recorder) -> None:
        self.question(run_of(approval), approval).go_ahead(record, approved=True)
        super().take_effect(approval, record)

    def rebuild(self, approval: Approval) -> dict[str, Any]:
        run = run_of(approval)
        return {"project": run.project.name, **what_is_asked(run)}


class SealKind(_RunRequest):
    name = "seal"

    def question(self, run: Run, approval: Approval) -> Question:
        return sealing(run, approval.request["files"])

    def rebuild(self, approval: Approval) -> dict[str, Any]:
        run = run_of(approval)
        return _change(run, run.attempts.latest("id"))

    def staleness(self, approval: Approval) -> str | None:
        if (branch := run_of(approval).destination) != approval.request["branch"]:
            return f"The project now seals to {branch}."
        return super().staleness(approval)

    def shown_status(self, approval: Approval) -> str:
        commented = Attempt.objects.filter(approval=approval).exclude(comment="")
        is_sent_back = approval.status == ApprovalStatus.REJECTED and commented.exists()
        return "sent back" if is_sent_back else approval.status


def _change(run: Run, attempt: Attempt) -> dict[str, Any]:
    return {
        "run": run.id,
        "project": run.project.name,
        "base": attempt.base,
        "tree": attempt.tree,
        "files": attempt.files,
        "audit": attempt.audit,
        "audit_event": attempt.audit_seq,
    }


def _awaiting_seal(approval: Approval) -> Run:
    if approval.kind != SealKind.name:
        raise ConflictError("Only a request to seal has a change to judge.", code="not_a_seal")
    require_waiting(approval)
    return run_of(approval)
