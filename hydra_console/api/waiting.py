"""`?wait=SECONDS` on a read. The route only says what to wait for: `server/waiting.py` waits."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request

from guardrails.approvals.models import Approval, Status
from hydra_console.api.fields import Input

AWAITED = "hydra.awaited"  # in META: the approval's id, and the seconds
LONGEST_WAIT = 60


class Wait(Input):
    wait = serializers.FloatField(
        required=False,
        min_value=0,
        help_text="While it is pending, hold the answer until it is decided, for up to this many "
        f"seconds. More than {LONGEST_WAIT} counts as {LONGEST_WAIT}.",
    )

    def to_internal_value(self, data: Any) -> Any:
        """These routes have always ignored other parameters."""
        return super().to_internal_value({"wait": data.get("wait")})


def hold_while_pending(request: Request, approval: Approval | None, seconds: float) -> None:
    if seconds > 0 and approval and approval.status == Status.PENDING:
        request.META[AWAITED] = approval.id, min(seconds, LONGEST_WAIT)
