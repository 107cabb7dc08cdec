"""A run's files between phases. The database has them, so a worker's mirror is only a cache."""

from guardrails.ledger.writing import Recorder
from guardrails.playbooks.models import Attempt, Run, Workspace
from guardrails.refusals import ConflictError
from guardrails.workshop.chronicle.mirror import Mirror


def keep(attempt: Attempt, record: Recorder, *, pack: bytes) -> None:
    """Store a new attempt, whose files replace those of the last."""
    attempt.created_at = record.now
    attempt.save()
    Workspace.objects.update_or_create(run=attempt.run, defaults={"pack": pack})


def restore(run: Run, mirror: Mirror) -> None:
    """Give this worker's mirror the run's base and its last attempt, wherever those were made."""
    if run.base and not mirror.holds(run.base):
        tip = mirror.fetch(run.project.base)
        if mirror.source_is_partial and mirror.is_ancestor(run.base, of=tip):
            mirror.fetch_commit(run.base)
        if not mirror.holds(run.base):
            raise ConflictError(
                f"{run.project.base} no longer holds {run.base[:10]}, on which this run began.",
                code="base_moved",
            )
    attempt = run.attempts.last()
    if attempt and not mirror.holds(attempt.tree):
        mirror.unpack(bytes(Workspace.objects.get(run=run).pack))
