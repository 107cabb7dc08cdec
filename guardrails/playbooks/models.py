import uuid
from functools import cached_property
from typing import Any, Self

from django.db import models
from django.db.models import Q
from django.utils.text import slugify

from guardrails.accounts.models import LEVELS, Agent, Named
from guardrails.approvals.models import Approval
from guardrails.ledger.models import Halt
from guardrails.ledger.queries import halt_after
from guardrails.playbooks.definition import Playbook, parse
from guardrails.playbooks.policy import ProjectPolicy
from guardrails.workshop.chronicle.git import without_credentials


class Project(Named, ProjectPolicy):
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="projects")
    folder_name = models.UUIDField(default=uuid.uuid4, unique=True)
    repository = models.TextField()  # may hold credentials: show `shown_repository`
    base = models.TextField()
    python = models.TextField()
    engineer = models.JSONField()
    trial = models.JSONField(help_text="What the last trial audit of the base showed.")
    trial_id = models.UUIDField(default=uuid.uuid4)
    tried_at = models.DateTimeField()

    class Meta(Named.Meta):
        pass

    @property
    def shown_repository(self) -> str:
        return without_credentials(self.repository)

    @property
    def takes_patches(self) -> bool:
        return bool(self.engineer["kind"] == "patch")


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    NEEDS_PATCH = "needs_patch"
    NEEDS_OATH = "needs_oath"
    PENDING = "pending"
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELLED = "cancelled"


WORKING = (Status.QUEUED, Status.RUNNING)
OPEN = (*WORKING, Status.NEEDS_PATCH, Status.NEEDS_OATH, Status.PENDING)


class RunQuerySet(models.QuerySet["Run"]):
    def open(self) -> Self:
        return self.filter(recorded_status__in=OPEN)

    def working(self) -> Self:
        return self.filter(recorded_status__in=WORKING)


class Run(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, models.PROTECT, related_name="runs")
    intent = models.TextField()
    # Kept whole, so that a run which waits for days ends under the playbook that it began with.
    playbook_source = models.TextField()
    state = models.JSONField(help_text="The variables, and what each phase has stored.")
    acceptance_tests = models.JSONField(default=dict)  # never shown to an agent or an engineer
    started_by = models.TextField()
    created_at = models.DateTimeField(db_index=True)

    recorded_status = models.CharField(max_length=16, choices=Status)
    phase = models.CharField(max_length=16, help_text="The phase that is next, or under way.")
    steps = models.JSONField(default=list, help_text="Each phase that has ended, and how.")
    tries = models.PositiveIntegerField(default=0, help_text="How often this phase has begun.")
    # The agent's effective level when the run was allowed to start, and when that was.
    level = models.PositiveSmallIntegerField(choices=LEVELS, null=True)
    allowed_at = models.DateTimeField(null=True)
    woken_at = models.DateTimeField(null=True, help_text="When it last stopped waiting.")
    woken_seq = models.PositiveBigIntegerField(default=0, help_text="The newest event then.")
    approval = models.ForeignKey(Approval, models.PROTECT, null=True, related_name="+")

    base = models.CharField(max_length=64, blank=True)
    patch = models.BinaryField(default=b"", help_text="Received, and not yet applied.")
    patch_due_at = models.DateTimeField(null=True)
    # From the moment that `sealing` names a commit, the repository may hold it.
    sealing = models.CharField(max_length=64, blank=True)
    commit = models.CharField(max_length=64, blank=True)
    branch = models.TextField(blank=True)
    ended_at = models.DateTimeField(null=True)
    recorded_reason = models.TextField(blank=True)
    cause = models.CharField(max_length=32, blank=True, help_text="Why it ended, for programs.")

    objects = RunQuerySet.as_manager()

    class Meta:
        ordering = ["-created_at"]
        indexes = [
            models.Index(fields=["project", "created_at"]),
            models.Index(fields=["recorded_status", "created_at"]),
        ]
        constraints = [
            models.CheckConstraint(
                name="run_is_dated_when_ended",
                condition=Q(recorded_status__in=OPEN, ended_at=None)
                | (~Q(recorded_status__in=OPEN) & Q(ended_at__isnull=False)),
            ),
            models.CheckConstraint(
                name="run_is_completed_only_with_a_commit",
                condition=~Q(recorded_status=Status.COMPLETED, commit=""),
            ),
        ]

    def __str__(self) -> str:
        return str(self.state["feature_name"])

    @property
    def label(self) -> str:
        return f"run:{self.id}"

    @property
    def agent(self) -> Agent:
        return self.project.agent

    @property
    def playbook(self) -> Playbook:
        return parse(self.playbook_source)

    @property
    def destination(self) -> str:
        """The branch that a seal would go to."""
        if self.project.fast_forward:
            return self.project.base
        return f"hydra/{slugify(str(self))[:40].strip('-') or 'feature'}-{self.id.hex[:8]}"

    @property
    def halted_by(self) -> Halt | None:
        """The halt that has stopped this run's work. Nothing is written until it is over."""
        if self.recorded_status not in WORKING or self.sealing:
            return None
        return halt_after(self.woken_seq)

    @property
    def status(self) -> Status:
        return Status.FAILED if self.halted_by else Status(self.recorded_status)

    @property
    def reason(self) -> str:
        """Why it ended without a commit."""
        halt = self.halted_by
        return f"The system was halted ({halt.reason})." if halt else self.recorded_reason

    @property
    def present_cause(self) -> str:
        """`reason` as a code, even while a halt keeps `cause` from being written."""
        return "stopped" if self.halted_by else self.cause

    @property
    def is_open(self) -> bool:
        return self.status in OPEN

    @property
    def failed_audits(self) -> int:
        return self.attempts.filter(passed=False).count()


class Attempt(models.Model):
    """One change, always against the base. Replayed on a moved base, it keeps its number."""

    run = models.ForeignKey(Run, models.PROTECT, related_name="attempts")
    number = models.PositiveIntegerField()
    base = models.CharField(max_length=64)
    tree = models.CharField(max_length=64)
    summary = models.TextField(blank=True)
    transcript = models.TextField(blank=True)
    created_at = models.DateTimeField()

    files = models.JSONField(null=True, help_text="The changed paths, once staged.")
    diff = models.TextField(blank=True)
    diff_is_cut = models.BooleanField(default=False)

    audit = models.JSONField(null=True)
    passed = models.BooleanField(null=True)
    audit_seq = models.PositiveBigIntegerField(null=True)

    approval = models.OneToOneField(Approval, models.PROTECT, null=True, related_name="attempt")
    comment = models.TextField(blank=True, help_text="Why a person sent it back.")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"attempt {self.number}"

    @cached_property
    def findings(self) -> list[str]:
        """What the engineer must mend, each as `file:line message`."""
        failures: list[dict[str, Any]] = self.audit["failures"] if self.audit else []
        found = [
            f"{':'.join(str(f[key]) for key in ('file', 'line') if f[key])} {f['message']}".strip()
            for f in failures
        ]
        return [*found, f"A supervisor sent it back: {self.comment}"] if self.comment else found


class Workspace(models.Model):
    """The last attempt's files, as a git pack of what the base lacks. It ends with its run."""

    run = models.OneToOneField(Run, models.PROTECT, primary_key=True, related_name="+")
    pack = models.BinaryField()

    def __str__(self) -> str:
        return f"the workspace of {self.run}"


class LogLine(models.Model):
    run = models.ForeignKey(Run, models.PROTECT, related_name="log")
    at = models.DateTimeField()
    phase = models.CharField(max_length=16, blank=True)
    message = models.TextField()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.message


class Amendment(models.Model):
    """A text of the constitution. With none, the one that ships with the console holds."""

    text = models.TextField()
    reason = models.TextField()
    actor = models.TextField()
    at = models.DateTimeField()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.reason


class Oath(models.Model):
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="oaths")
    amendment = models.ForeignKey(Amendment, models.PROTECT, null=True, related_name="+")
    sha256 = models.CharField(max_length=64)
    sworn_by = models.TextField()
    at = models.DateTimeField()
    event_seq = models.PositiveBigIntegerField()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.agent}'s oath"
