from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from guardrails.rules.autonomy import AutonomyLevel
from guardrails.rules.events import Changes, EventData, Fingerprinted, approved_by, changed, saying
from guardrails.rules.setting_labels import labelled


class ProjectEvent(EventData):
    agent: str
    ready: bool

    @property
    def readiness(self) -> str:
        return "its base is ready" if self.ready else "there is something to mend"


class ProjectRegistered(ProjectEvent, Fingerprinted, kind="project.registered"):
    repository: str
    base: str
    python: str
    engineer: Mapping[str, Any]
    policy: Mapping[str, Any]

    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} registered the project {subject} for {self.agent}; {self.readiness}"


class ProjectChanged(ProjectEvent, Fingerprinted, kind="project.changed"):
    changes: Changes

    def sentence(self, actor: str, subject: str) -> str:
        settings = " and ".join(self.changes) or "nothing"
        return f"{actor} changed {settings} of {subject}; {self.readiness}"


class ProjectTried(ProjectEvent, Fingerprinted, kind="project.tried"):
    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} tried {subject} again; {self.readiness}"


class ProjectPolicyChanged(ProjectEvent, kind="project.policy_changed"):
    changes: Changes

    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} changed {subject}'s {changed(labelled(self.changes))}"


class ConstitutionAmended(EventData, kind="constitution.amended"):
    text: str
    reason: str
    sha256: str
    previous: str

    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} amended the constitution, which voids every oath: {self.reason}"


class OathSworn(EventData, kind="oath.sworn"):
    agent: str
    sha256: str

    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} swore {self.agent}'s oath to the constitution"


class CommitKeyCreated(EventData, kind="chronicle.key_created"):
    public_key: str
    file: str

    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} made a key for signing commits"


class RunDenied(EventData, kind="run.denied"):
    agent: str
    reason: str

    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} was refused a run in {subject}: {self.reason}"


class RunEvent(EventData):
    agent: str
    project: str
    feature_name: str


class RunRequested(RunEvent, Fingerprinted, kind="run.requested"):
    intent: str
    playbook_id: str
    playbook_sha256: str
    variables_digest: str
    patch_sha256: str | None
    acceptance_files: int

    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} asked for '{self.feature_name}' in {self.project}"


class RunStarted(RunEvent, kind="run.started"):
    level: AutonomyLevel

    def sentence(self, actor: str, subject: str) -> str:
        return f"Work on '{self.feature_name}' began, with {self.agent} at {self.level.name}"


class RunNeedsPatch(RunEvent, kind="run.needs_patch"):
    base: str
    due_at: datetime
    refusal: str = ""  # why the last patch could not be applied

    def sentence(self, actor: str, subject: str) -> str:
        return f"'{self.feature_name}' waits for a patch from {self.agent}{saying(self.refusal)}"


class RunNeedsOath(RunEvent, kind="run.needs_oath"):
    def sentence(self, actor: str, subject: str) -> str:
        return f"'{self.feature_name}' waits for {self.agent}'s oath to the amended constitution"


class RunResumed(RunEvent, kind="run.resumed"):
    def sentence(self, actor: str, subject: str) -> str:
        return f"'{self.feature_name}' goes on, now that {self.agent} has sworn"


class PatchReceived(RunEvent, Fingerprinted, kind="run.patch_received"):
    sha256: str

    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} sent a patch for '{self.feature_name}'"


class PhaseEnded(RunEvent, Fingerprinted, kind="run.phase_ended"):
    phase: str
    ok: bool
    new_attempt: Mapping[str, Any] | None = None  # its id, number, base and tree

    def sentence(self, actor: str, subject: str) -> str:
        ending = "succeeded" if self.ok else "did not succeed"
        return f"Phase {self.phase} of '{self.feature_name}' {ending}"


class RunAudited(RunEvent, Fingerprinted, kind="run.audited"):
    attempt: int
    base: str
    tree: str
    passed: bool
    reason: str
    checks: Sequence[str]
    failures: int
    concerns: int
    sandbox: str
    result_digest: str

    def sentence(self, actor: str, subject: str) -> str:
        return f"Attempt {self.attempt} at '{self.feature_name}' was audited: {self.reason}"


class RunSentBack(RunEvent, Fingerprinted, kind="run.sent_back"):
    comment: str
    approval: UUID

    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} sent '{self.feature_name}' back to its engineer: {self.comment}"


class RunReplayed(RunEvent, kind="run.replayed"):
    base: str
    tree: str

    def sentence(self, actor: str, subject: str) -> str:
        return f"The base of {self.project} moved, so '{self.feature_name}' is audited again"


class SealEvent(RunEvent):
    commit: str
    branch: str
    timestamp: datetime
    tree: str
    base: str
    audit: int  # the place of the audit's event in the ledger
    message: str
    approvers: list[str]


class RunSealing(SealEvent, kind="run.sealing"):
    def sentence(self, actor: str, subject: str) -> str:
        commit = f"The commit {self.commit:.7} of '{self.feature_name}'"
        return f"{commit} is signed, and goes to {self.branch}"


class RunSealed(SealEvent, kind="run.sealed"):
    def sentence(self, actor: str, subject: str) -> str:
        where = f"{self.commit:.7} on {self.branch} of {self.project}"
        return f"'{self.feature_name}' was sealed as {where}, {approved_by(self.approvers)}"


class RunEnded(RunEvent):
    reason: str
    cause: str
    failed_audits: int


class RunCompleted(RunEnded, kind="run.completed"):
    commit: str

    def sentence(self, actor: str, subject: str) -> str:
        return f"The run of '{self.feature_name}' completed{saying(self.reason)}"


class RunFailed(RunEnded, kind="run.failed"):
    def sentence(self, actor: str, subject: str) -> str:
        return f"The run of '{self.feature_name}' in {self.project} failed: {self.reason}"


class RunExhausted(RunEnded, kind="run.exhausted"):
    def sentence(self, actor: str, subject: str) -> str:
        return f"{self.agent} did not get '{self.feature_name}' through the audit: {self.reason}"


class RunCancelled(RunEnded, kind="run.cancelled"):
    def sentence(self, actor: str, subject: str) -> str:
        return f"The run of '{self.feature_name}' in {self.project} was cancelled: {self.reason}"


class RunTampering(RunEnded, kind="run.tampering"):
    approval: UUID

    def sentence(self, actor: str, subject: str) -> str:
        return f"{self.agent}'s run of '{self.feature_name}' ended: {self.reason}"


class FindingsReturned(RunEvent, kind="audit_failed_notification"):
    """Emitted by the playbook that ships, as is the next."""

    reason: str = ""

    def sentence(self, actor: str, subject: str) -> str:
        return f"The findings on '{self.feature_name}' were returned to {self.agent}"


class FeatureImplemented(RunEvent, kind="feature_implemented_success"):
    commit: str = ""

    def sentence(self, actor: str, subject: str) -> str:
        return f"{self.agent} has implemented '{self.feature_name}' in {self.project}"
