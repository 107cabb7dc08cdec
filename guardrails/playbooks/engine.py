"""Runs a playbook phase by phase. All that it knows between phases is in the database."""

import logging
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from django.conf import settings
from django.db import DatabaseError

from guardrails.accounts.models import Actor, Agent, Person
from guardrails.accounts.names import by_name
from guardrails.ledger.errors import SystemHaltedError
from guardrails.ledger.queries import refuse_if_halted
from guardrails.playbooks import (
    auditing,
    chronicle,
    definition,
    engineering,
    progress,
    runs,
    workspaces,
)
from guardrails.playbooks.claims import claim
from guardrails.playbooks.models import Project, Run, Status
from guardrails.playbooks.templating import look_up, render
from guardrails.playbooks.turn import OvertakenError, Turn
from guardrails.refusals import InvalidError, RefusalError, SetupError
from guardrails.rules.encodings import encoding_of
from guardrails.workshop.chronicle.changes import ChangeError
from guardrails.workshop.engineers import EngineerError

logger = logging.getLogger(__name__)

SHIPPED_PLAYBOOK = Path(__file__).with_name("feature_implement_safe.yaml")
MOST_STEPS = 300
MOST_TRIES = 3
CALLS: dict[str, Callable[..., None]] = {
    definition.WRITE: engineering.write_code,
    definition.STAGE: engineering.manifest_reality,
    definition.AUDIT: auditing.check_code_quality,
    definition.SEAL: chronicle.seal_history,
}


class PlaybookEngine:
    def __init__(self, path: Path | None = None) -> None:
        """Use the playbook at `path`, or else at HYDRA_PLAYBOOK, or else the one that ships."""
        path = Path(path or settings.HYDRA_PLAYBOOK or SHIPPED_PLAYBOOK)
        try:
            content = path.read_bytes()
            source = content.decode(encoding_of(content))
        except (OSError, UnicodeError) as error:
            raise SetupError(f"The playbook cannot be read: {error}", code="bad_playbook") from None
        self.playbook = definition.parse(source)

    def start(
        self,
        intent: Mapping[str, Any],
        *,
        project: Project | str,
        actor: Actor | str,
        patch: bytes | None = None,
        acceptance_tests: Mapping[str, str] | None = None,
    ) -> Run:
        """Begin a run, given `intent` and the playbook's variables. A worker takes it from here.

        The project, and the person or agent who acts, may each be given by name.
        """
        refuse_if_halted()
        project = by_name(project, Project) if isinstance(project, str) else project
        actor = cast(Actor, by_name(actor, Person, Agent)) if isinstance(actor, str) else actor
        tests = acceptance_tests or {}
        return runs.begin(
            self.playbook, intent, project=project, patch=patch, acceptance_tests=tests, actor=actor
        )


def advance(run_id: uuid.UUID | str) -> None:
    """Take a run as far as it can go without waiting. Calling this twice at once is harmless."""
    due = Run.objects.working().filter(pk=run_id).select_related("project__agent")
    # Asked again with the claim released: whoever woke the run meanwhile found it claimed.
    while due.exists():
        with claim(uuid.UUID(str(run_id))) as is_ours:
            if not is_ours:
                return
            while run := due.first():
                with suppress(OvertakenError):
                    _take(Turn(run))


def _take(turn: Turn) -> None:
    try:
        _begin(turn)
        _act(turn)
    except (OvertakenError, SystemHaltedError, DatabaseError):
        raise
    except RefusalError as refusal:
        _abort(turn, refusal)
    except Exception as error:
        logger.exception("Phase %s of %s broke.", turn.phase.id, turn.run.label)
        cause = f"The console itself failed ({type(error).__name__}); the worker's log has more."
        _abort(turn, SetupError(cause, code="internal_error"))


def _begin(turn: Turn) -> None:
    run = turn.run
    with turn.writing(stoppable=not run.sealing) as record:
        if run.commit and turn.phase.action == "CALL":
            raise InvalidError("A run makes one commit, and calls nothing after it.")
        if len(run.steps) >= MOST_STEPS:
            raise InvalidError(f"The playbook took {MOST_STEPS} steps.", code="bad_playbook")
        if run.tries >= MOST_TRIES and not run.sealing:
            raise SetupError(f"Its worker was lost {MOST_TRIES} times.", code="worker_lost")
        if run.tries:
            progress.log(run, record, "The last worker was lost; beginning this phase again.")
        run.recorded_status, run.tries = Status.RUNNING, run.tries + 1


def _act(turn: Turn) -> None:
    run, phase = turn.run, turn.phase
    arguments = render(phase.arguments, run.state)
    if phase.action == "CALL":
        for name, kind in definition.CALLS[phase.target].items():
            if not isinstance(arguments[name], kind):
                raise InvalidError(f"{name} must be a {kind.__name__}.", code="bad_playbook")
        workspaces.restore(run, turn.premises.mirror)
        CALLS[phase.target](turn, **arguments)
    elif phase.action == "CHECK_STATE":
        holds = look_up(phase.target, run.state) is True
        with turn.writing() as record:
            turn.finish(record, ok=holds, note=f"{phase.target} is {str(holds).lower()}.")
    else:
        with turn.writing() as record:
            progress.witness(phase.target, run, record, **arguments)
            turn.finish(record, ok=True, note=f"Emitted {phase.target}.")


def _abort(turn: Turn, refusal: RefusalError) -> None:
    """An error is no verdict, so it ends the run wherever the playbook's on_failure leads."""
    run, reason = turn.run, str(refusal)
    with turn.writing() as record:
        turn.count_step(record, ok=False)
        if run.sealing and not run.commit and refusal.code != "push_rejected":
            reason += f" The commit {run.sealing} may have reached {run.branch} all the same."
        if isinstance(refusal, EngineerError) and refusal.transcript:
            progress.log(run, record, f"The engineer's last output:\n{refusal.transcript[-2000:]}")
        if run.commit:
            progress.end(run, record, "completed", reason=reason, commit=run.commit)
        elif isinstance(refusal, ChangeError) and run.failed_audits + 1 >= max(
            run.project.max_attempts, 2
        ):
            # Or an agent about to fail for the last time could slip away by sending nonsense.
            engineering.exhaust(run, record, last_fault=reason)
        else:
            progress.end(run, record, "failed", reason=reason, cause=refusal.code)
