from typing import Any

from rest_framework import serializers

from guardrails.autonomy import halting
from guardrails.autonomy.operations import HALT, VOTE_TO_RESUME
from guardrails.ledger.halt_requests import requested_halts
from guardrails.ledger.queries import current_halt
from hydra_console.api.endpoints import Route, endpoint
from hydra_console.api.fields import Boolean, Output, Reason, Text, Time, Who


class HaltReasonOut(Output):
    event = serializers.IntegerField(source="seq")
    reason = Text(source="data.reason")
    by = Who(source="actor")
    at = Time()


class ResumeIn(Reason):
    answering = serializers.IntegerField(
        required=False,
        min_value=0,
        max_value=2**53,
        help_text="The `event` of the newest reason that you have read. A newer one refuses it.",
    )


class HaltOut(Output):
    halted = Boolean()
    reason = Text(allow_null=True)
    reasons = HaltReasonOut(many=True, default=list)
    by = Who()
    since = Time(allow_null=True)
    resume_votes = serializers.ListField(child=Text(), default=list)
    resume_needs = Text(allow_null=True)


class Halt(Route):
    @endpoint(answer=HaltOut)
    def get(self) -> dict[str, Any]:
        """Say whether the system is halted."""
        return _state()

    # Slow, or an Idempotency-Key would have it wait for the lock before the halt is in force.
    @endpoint(performs=HALT, body=Reason, answer=HaltOut, slow=True)
    def post(self, reason: str) -> dict[str, Any]:
        """Halt the system: every write fails until people resume it."""
        halting.halt(reason=reason, actor=self.actor)
        return _state()


class Resume(Route):
    @endpoint(performs=VOTE_TO_RESUME, body=ResumeIn, answer=HaltOut)
    def post(self, **vote: Any) -> dict[str, Any]:
        """Vote to resume. It takes two people, one of them an admin."""
        halting.vote_to_resume(**vote, actor=self.actor)
        return _state()


def _state() -> dict[str, Any]:
    halt = current_halt()
    if halt is None:
        for request in requested_halts():
            return {"halted": True, "reason": request.reason, "by": request.label}
        return {"halted": False}
    return {
        "halted": True,
        "reason": halt.reason,
        "reasons": halting.reasons(halt),
        "by": halt.actor,
        "since": halt.began_at,
        "resume_votes": [vote.person.name for vote in halting.counted_votes(halt)],
        "resume_needs": halting.still_needed(halt),
    }
