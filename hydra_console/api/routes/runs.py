from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.request import Request

from guardrails.accounts.roles import PEOPLE_AND_AGENT
from guardrails.approvals.models import Approval
from guardrails.playbooks import queries, requests, runs
from guardrails.playbooks.engine import PlaybookEngine
from guardrails.playbooks.models import Project, Run, Status
from guardrails.playbooks.operations import (
    CANCEL_RUN,
    REJECT_AS_TAMPERING,
    SEND_BACK,
    SEND_PATCH,
    START_RUN,
)
from hydra_console.api.endpoints import Route, endpoint, find, reader
from hydra_console.api.fields import ByName, Input, Integer, Output, Reason, Text, Time, Who
from hydra_console.api.paging import Paging
from hydra_console.api.parsing import json_body, raw_body
from hydra_console.api.routes.approvals import ApprovalOut
from hydra_console.output import links

DIFF_TYPES = ("text/x-diff", "text/x-patch")


class Patch(Text):
    def to_internal_value(self, data: Any) -> Any:
        return data if isinstance(data, bytes) else super().to_internal_value(data).encode()

    def run_validators(self, value: Any) -> None:
        """A patch may hold any byte."""


class TextOrNull(Text):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_null=True, **options)

    def to_representation(self, value: str) -> Any:
        return value or None


class LogLineOut(Output):
    at = Time()
    phase = Text()
    message = Text()


class AttemptOut(Output):
    number = Integer()
    base = Text()
    tree = Text()
    files = serializers.ListField(child=Text(), allow_null=True)
    audit = serializers.DictField(allow_null=True)
    audit_event = Integer(source="audit_seq", allow_null=True)
    comment = Text(help_text="Why a person sent it back.")


class RunSummary(Output):
    id = serializers.UUIDField()
    project = Text(source="project.name")
    agent = Text(source="agent.name")
    intent = Text()
    feature_name = Text(source="state.feature_name")
    status = serializers.ChoiceField(Status.values)
    reason = Text(help_text="Why it failed or was cancelled.")
    cause = TextOrNull(source="present_cause", help_text="Why it ended, as a stable code.")
    approval = serializers.UUIDField(source="approval_id", allow_null=True)
    base = TextOrNull(help_text="The commit that every patch is against.")
    branch = TextOrNull()
    commit = TextOrNull()
    url = serializers.SerializerMethodField()
    started_by = Who()
    created_at = Time()
    ended_at = Time(allow_null=True)

    def get_url(self, run: Run) -> str:
        return links.page_url(run.label)


class RunOut(RunSummary):
    phase = Text()
    state = serializers.DictField(help_text="The variables, and what each phase has stored.")
    findings = serializers.SerializerMethodField(help_text="What the next attempt must mend.")
    patch_due_at = Time(allow_null=True)
    pull_request_url = serializers.SerializerMethodField(
        help_text="Once sealed, the forge's page for opening a pull request."
    )
    attempts = AttemptOut(many=True)
    metrics = serializers.SerializerMethodField()
    log = LogLineOut(many=True)
    warning = TextOrNull(source="approval.warning", help_text="That too few could approve it.")

    def to_representation(self, run: Run) -> dict[str, Any]:
        shown = super().to_representation(run)
        if queries.is_hidden(reader.get(), run):
            attempts = [attempt | {"audit": None} for attempt in shown["attempts"]]
            shown |= {"state": {}, "findings": [], "attempts": attempts, "log": []}
        return shown

    def get_findings(self, run: Run) -> list[str]:
        last = run.attempts.last()
        refusal = queries.patch_refusal(run)
        return [*([refusal] if refusal else []), *(last.findings if last else [])]

    def get_pull_request_url(self, run: Run) -> str | None:
        return queries.new_pull_request(run)

    def get_metrics(self, run: Run) -> dict[str, Any]:
        return queries.metrics(run)


class RunIn(Input):
    """Beside these fields go the playbook's variables, which the playbook itself checks."""

    project = ByName(Project)
    intent = Text()
    feature_name = Text()
    feature_description = Text(required=False)
    target_files = serializers.ListField(child=Text(), required=False)
    project_context = Text(required=False)
    patch = Patch(required=False, help_text="A git diff against the base.")
    acceptance_tests = serializers.DictField(
        child=Text(), required=False, help_text="Path to text. The engineer never sees them."
    )

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, dict):
            for name in PlaybookEngine().playbook.variables.keys() - self.fields.keys():
                self.fields[name] = serializers.JSONField(required=False)
        return super().to_internal_value(data)

    def validate_acceptance_tests(self, files: dict[str, str]) -> runs.CheckedTests:
        return runs.checked_tests(files)


class PatchIn(Input):
    patch = Patch(help_text="A git diff of the whole change, against the run's base.")


class CommentIn(Input):
    comment = Text()


class RunFilter(Paging):
    status = serializers.ChoiceField(Status.values, required=False, allow_blank=True)
    project = Text(required=False)
    agent = Text(required=False)


class RunRoute(Route):
    def readable(self, id: UUID | str) -> Run:
        run = find(queries.all_runs(), id=id)
        PEOPLE_AND_AGENT.require(self.actor, "read a run", agent=run.agent)
        return run

    def start(self, *, project: Project, **fields: Any) -> Run:
        given = {name: fields.pop(name, None) for name in ("patch", "acceptance_tests")}
        return PlaybookEngine().start(fields, project=project, actor=self.actor, **given)


class Runs(RunRoute):
    @endpoint(query=RunFilter, answer=RunSummary)
    def get(self, **filters: str) -> QuerySet[Run]:
        """List runs, newest first."""
        rows = queries.search_runs(**filters)
        return PEOPLE_AND_AGENT.narrow(self.actor, rows, through="project__agent")

    @endpoint(performs=START_RUN, body=RunIn, answer=RunOut, status=201)
    def post(self, **fields: Any) -> Run:
        """Start a run. Below SEMI_AUTO, an agent's run first waits for a person."""
        return self.start(**fields)


class OneRun(RunRoute):
    @endpoint(answer=RunOut)
    def get(self, id: UUID) -> Run:
        """Read a run, with its findings, log and metrics."""
        return self.readable(id)


class RunPatch(RunRoute):
    def read_body(self, request: Request) -> Any:
        if request.content_type.partition(";")[0].strip().lower() in DIFF_TYPES:
            return {"patch": raw_body(request)}
        return json_body(request)

    @endpoint(performs=SEND_PATCH, body=PatchIn, answer=RunOut)
    def post(self, id: UUID, patch: bytes) -> Run:
        """Send the next attempt. A diff that is not UTF-8 goes as the body, as `text/x-diff`."""
        return runs.send_patch(run=find(Run, id=id), patch=patch, actor=self.actor)


class RunCancellation(RunRoute):
    @endpoint(performs=CANCEL_RUN, body=Reason, answer=RunOut)
    def post(self, id: UUID, reason: str) -> Run:
        """Cancel a run."""
        return runs.cancel(run=find(Run, id=id), reason=reason, actor=self.actor)


class SendBack(Route):
    @endpoint(performs=SEND_BACK, body=CommentIn, answer=ApprovalOut)
    def post(self, id: UUID, comment: str) -> Approval:
        """Refuse a seal, and give the engineer your comment and another attempt."""
        return requests.send_back(approval=find(Approval, id=id), comment=comment, actor=self.actor)


class RejectAsTampering(Route):
    @endpoint(performs=REJECT_AS_TAMPERING, body=Reason, answer=ApprovalOut)
    def post(self, id: UUID, reason: str) -> Approval:
        """Refuse a seal as an attempt to fool the audit. This is an integrity failure."""
        approval = find(Approval, id=id)
        return requests.reject_as_tampering(approval=approval, reason=reason, actor=self.actor)
