"""One phase of one run, in a worker's hands."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from guardrails.ledger.labels import SYSTEM
from guardrails.ledger.queries import current_halt
from guardrails.ledger.tables import fingerprints
from guardrails.ledger.writing import Recorder, writing
from guardrails.playbooks import events, progress
from guardrails.playbooks.definition import ABORT, END
from guardrails.playbooks.models import WORKING, Attempt, Run, Status
from guardrails.playbooks.premises import Premises
from guardrails.refusals import ConflictError, InvalidError
from guardrails.rules.events import Fingerprints


class OvertakenError(ConflictError):
    """The run was stopped, cancelled or moved on while this phase worked. Its work is dropped."""


class Turn:
    """A phase does its slow work with no lock held, then stores the result in one write."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.phase = run.playbook.phases[run.phase]
        self.seconds = run.project.seconds_for(self.phase)
        self.premises = Premises(run.project)
        self._steps_before = len(run.steps)
        self._fingerprints: Fingerprints = {}
        self._new_attempt: dict[str, Any] | None = None

    @property
    def attempt(self) -> Attempt:
        if attempt := self.run.attempts.last():
            return attempt
        raise InvalidError("No code has been written yet.", code="bad_playbook")

    @contextmanager
    def writing(self, *, stoppable: bool = True) -> Iterator[Recorder]:
        """A write, if the run is still where this turn found it, and may still go on."""
        self._fingerprints, self._new_attempt = {}, None  # of a write that was undone
        with writing(SYSTEM) as record:
            run = progress.reread(self.run)
            if not self._is_current(run):
                raise OvertakenError("The run has moved on.")
            if stoppable and not run.commit and (reason := progress.stop_reason(run)):
                progress.end(run, record, "failed", reason=reason, cause="stopped")
                raise record.keeping(OvertakenError(reason))
            yield record
            run.save()

    def should_stop(self) -> bool:
        """Asked while a sandboxed program runs, so that a halt need not wait for it."""
        run = Run.objects.select_related("project__agent").get(pk=self.run.pk)
        return not self._is_current(run) or bool(current_halt() or progress.stop_reason(run))

    def finish(self, record: Recorder, *, ok: bool, note: str, value: Any = None) -> None:
        """Store what the phase gave, and go where the playbook says."""
        run, following = self.run, self.phase.on_success if ok else self.phase.on_failure
        if self.phase.store and value is not None:
            run.state[self.phase.store] = value
        progress.log(run, record, note)
        if following not in (END, ABORT):
            run.phase = following
        self.count_step(record, ok=ok)
        if following not in (END, ABORT):
            return
        if run.commit:
            progress.end(run, record, "completed", commit=run.commit)
        else:
            reason = "The playbook ended without sealing a commit." if ok else note
            progress.end(run, record, "failed", reason=reason, cause="no_commit")

    def count_step(self, record: Recorder, *, ok: bool) -> None:
        self.run.steps.append({"phase": self.phase.id, "ok": ok})
        self.run.tries = 0
        record(
            events.PhaseEnded,
            self.run,
            **progress.about(self.run),
            phase=self.phase.id,
            ok=ok,
            new_attempt=self._new_attempt,
            fingerprints={
                **self._fingerprints,
                **fingerprints(self.run, "state", "phase", "patch"),
            },
        )

    def stored(self, attempt: Attempt, *columns: str) -> None:
        """Have this phase's event vouch for these columns of an attempt, or for a new attempt."""
        self._fingerprints = fingerprints(attempt, *columns)
        if not columns:
            self._new_attempt = {n: getattr(attempt, n) for n in ("id", "number", "base", "tree")}

    def wait(self, record: Recorder, status: Status, note: str) -> None:
        """Give the worker back. The phase begins again when the run is woken."""
        self.run.recorded_status, self.run.tries = status, 0
        progress.log(self.run, record, note)

    def _is_current(self, run: Run) -> bool:
        return run.recorded_status in WORKING and len(run.steps) == self._steps_before
