from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from guardrails.accounts.authority import is_outsider
from guardrails.accounts.models import Actor
from guardrails.approvals.teams import is_asked
from guardrails.ledger.queries import events_about
from guardrails.playbooks import events
from guardrails.playbooks.forges import pull_request_url
from guardrails.playbooks.models import Run, Status


def all_runs() -> QuerySet[Run]:
    return Run.objects.select_related("project__agent").defer("patch", "acceptance_tests")


def search_runs(*, status: str = "", project: str = "", agent: str = "") -> QuerySet[Run]:
    wanted = {"recorded_status": status, "project__name": project, "project__agent__name": agent}
    return all_runs().filter(**{field: value for field, value in wanted.items() if value})


def is_hidden(reader: Actor, run: Run) -> bool:
    """Whether its diffs, and the log, findings and variables that may quote them, are private."""
    if not is_outsider(reader, run.agent):
        return False
    requests = run.agent.approvals.filter(kind__in=("run", "seal"), request__run=str(run.id))
    return not any(is_asked(reader.team_ids, approval) for approval in requests)


def patch_refusal(run: Run) -> str:
    """Why the last patch could not be applied, while the run waits for another."""
    if run.status != Status.NEEDS_PATCH:
        return ""
    waiting = events_about(run).of(events.RunNeedsPatch).latest("seq")
    return waiting.read(events.RunNeedsPatch).refusal


def new_pull_request(run: Run) -> str | None:
    """The forge's page for opening a pull request from a sealed run's branch."""
    if not run.commit or run.branch == run.project.base:
        return None
    return pull_request_url(run.project.repository, base=run.project.base, branch=run.branch)


def metrics(run: Run) -> dict[str, Any]:
    """A run in numbers. Phases are counted once each, and a branch such as 4B is not one."""
    steps = [step for step in run.steps if step["phase"].isdigit()]
    audits = [attempt.passed for attempt in run.attempts.all() if attempt.passed is not None]
    commits, now = int(bool(run.commit)), run.ended_at or timezone.now()
    return {
        "playbook_id": run.playbook.id,
        "status": run.status.name,
        "phases_executed": len({step["phase"] for step in steps}),
        "phases_successful": len({step["phase"] for step in steps if step["ok"]}),
        "features_implemented": commits,
        "audit_attempts": len(audits),
        "audit_pass_rate": round(100 * sum(audits) / len(audits), 1) if audits else 0,
        "commits_created": commits,
        "commits_signed": commits,  # the chronicle verifies a signature before it publishes
        "total_duration_seconds": round((now - run.created_at).total_seconds(), 3),
        "timestamp": now,
    }
