from guardrails.ledger.holders import Holder
from guardrails.refusals import RefusalError


class SystemHaltedError(RefusalError):
    """A write was tried while the system is halted."""

    code = "system_halted"

    def __init__(self, reason: str) -> None:
        super().__init__(f"CT-11: System is halted: {reason}")
        self.reason = reason

    @property
    def in_plain_words(self) -> str:
        return f"The system is halted: {self.reason}"


class LockBusyError(RefusalError):
    """The write lock did not come free in time."""

    code = "lock_busy"

    def __init__(self, seconds: float, holder: Holder | None) -> None:
        self.cause = f"is held by {holder.name}" if holder else "is busy"
        super().__init__(
            f"Nothing was written: after {seconds:g} s the write lock {self.cause}. Try again."
        )


class HaltNotRecordedError(RefusalError):
    """A halt binds every writer already, but its event still waits for the write lock."""

    code = "halt_not_recorded"
