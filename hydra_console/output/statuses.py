"""The HTTP status of each kind of refusal."""

from guardrails import refusals
from guardrails.ledger.errors import HaltNotRecordedError, LockBusyError, SystemHaltedError
from hydra_console.runtime.bodies import SlowBodyError

STATUSES: dict[type[Exception], int] = {
    refusals.RefusalError: 400,
    refusals.ForbiddenError: 403,
    SlowBodyError: 408,
    refusals.ConflictError: 409,
    refusals.LimitError: 413,
    refusals.ThrottledError: 429,
    refusals.SetupError: 503,
    HaltNotRecordedError: 503,
    LockBusyError: 503,
    SystemHaltedError: 503,
}


def status_of(refusal: refusals.RefusalError) -> int:
    return next(STATUSES[kind] for kind in type(refusal).__mro__ if kind in STATUSES)
