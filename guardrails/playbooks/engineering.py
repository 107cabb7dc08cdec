"""The phases that get a change written and staged."""

from datetime import timedelta
from typing import Any

from guardrails.ledger.writing import Recorder
from guardrails.playbooks import events, progress, workspaces
from guardrails.playbooks.models import Attempt, Run, Status
from guardrails.playbooks.turn import Turn
from guardrails.workshop.chronicle.mirror import Mirror
from guardrails.workshop.chronicle.patches import PatchError
from guardrails.workshop.engineers import Brief, Desk

LONGEST_DIFF = 512 * 1024
LONGEST_TRANSCRIPT = 64 * 1024


def write_code(turn: Turn, *, prompt: str, target_files: list[str], context: str) -> None:
    run, premises = turn.run, turn.premises
    base = run.base or premises.mirror.fetch(run.project.base)
    with turn.writing() as record:
        run.base = base
        if run.failed_audits >= run.project.max_attempts:
            return exhaust(run, record)
        if run.project.takes_patches and not run.patch:
            return _wait_for_patch(turn, record)

    last = run.attempts.last()
    findings = last.findings if last else ()
    brief = Brief(prompt, [str(path) for path in target_files], context, findings)
    desk = Desk(
        premises.mirror,
        base=base,
        start=last.tree if last else base,
        sandbox=premises.sandbox,
        interpreter=premises.interpreter,
        seconds=turn.seconds,
        stop=turn.should_stop,
        patch=bytes(run.patch),
    )
    try:
        draft = premises.engineer.write_code(brief, desk)
    except PatchError as error:
        with turn.writing() as record:
            run.patch = b""
            turn.count_step(record, ok=False)
            return _wait_for_patch(turn, record, refusal=progress.storable(str(error)))
    files = [progress.storable(change.path) for change in premises.mirror.changes(base, draft.tree)]
    attempt = Attempt(
        run=run,
        number=last.number + 1 if last else 1,
        base=base,
        tree=draft.tree,
        summary=progress.storable(draft.summary),
        transcript=progress.storable(draft.transcript[-LONGEST_TRANSCRIPT:]),
    )
    pack = premises.mirror.pack(base, draft.tree)
    with turn.writing() as record:
        run.patch = b""
        workspaces.keep(attempt, record, pack=pack)
        turn.stored(attempt)
        status = "success" if files else "no_change"
        written = {"modified_files": files, "status": status, "summary": attempt.summary}
        note = f"Attempt {attempt.number} changed {_named(files)}."
        return turn.finish(record, ok=True, note=note, value=written)


def manifest_reality(turn: Turn, *, files: list[str]) -> None:
    """Stage the attempt's whole tree. `files` narrows nothing: no part may go unaudited."""
    attempt = turn.attempt
    staged = stage(turn.premises.mirror, attempt, seconds=turn.seconds)
    with turn.writing() as record:
        attempt.save()
        turn.stored(attempt, "files", "diff", "diff_is_cut")
        turn.finish(record, ok=True, note=staged["message"], value=staged)


def stage(mirror: Mirror, attempt: Attempt, *, seconds: float) -> dict[str, Any]:
    """Check an attempt's tree, and fill in its files and diff, unsaved."""
    if mirror.changes(attempt.base, attempt.tree):
        attempt.files = [each.path for each in mirror.checked_changes(attempt.base, attempt.tree)]
    else:
        attempt.files = []
    # A ref keeps the tree through any `git gc` of the mirror.
    mirror.git("update-ref", f"refs/staged/{attempt.tree}", attempt.tree, seconds=seconds)
    diff = mirror.diff(attempt.base, attempt.tree)
    attempt.diff = progress.storable(diff[:LONGEST_DIFF].decode(errors="replace"))
    attempt.diff_is_cut = len(diff) > LONGEST_DIFF
    message = f"Staged {_named(attempt.files)} as the tree {attempt.tree[:10]}."
    return {"staged_files": attempt.files, "message": message}


def exhaust(run: Run, record: Recorder, *, last_fault: str = "") -> None:
    attempts = run.project.max_attempts
    reason = f"It used up its attempts ({attempts} of {attempts}). {last_fault}".strip()
    progress.end(run, record, "exhausted", reason=reason)


def _wait_for_patch(turn: Turn, record: Recorder, *, refusal: str = "") -> None:
    run = turn.run
    run.patch_due_at = record.now + timedelta(seconds=run.project.patch_wait_seconds)
    note = f"{refusal} Waiting for a patch against {run.base[:10]}."
    turn.wait(record, Status.NEEDS_PATCH, note.strip())
    waiting: dict[str, Any] = {"base": run.base, "due_at": run.patch_due_at, "refusal": refusal}
    record(events.RunNeedsPatch, run, **progress.about(run), **waiting)


def _named(files: list[str]) -> str:
    return f"{len(files)} files" if len(files) > 3 else ", ".join(files) or "nothing"
