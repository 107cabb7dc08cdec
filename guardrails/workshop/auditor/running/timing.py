"""Decides who is to blame when a run of tests reaches the time limit."""

import os

from guardrails.workshop.auditor.result import BusyMachineError, NotAuditedError

# A base that needs more of the limit than this leaves a change no room.
MOST_OF_THE_LIMIT = 2 / 3


def is_busy() -> bool:
    return os.getloadavg()[0] > 1.5 * (os.cpu_count() or 1)


def too_slow(what: str, limit: float) -> NotAuditedError:
    """Give the error for something that no change made slow, such as "The base's own tests"."""
    cause = f"{what} could not finish well within the time limit of {limit:g} seconds"
    if is_busy():
        return BusyMachineError(
            f"{cause}, and this machine is busy. Audit again later, or raise the time limit."
        )
    return NotAuditedError(f"{cause}. Raise the time limit.", code="time_limit")
