"""The ways in which the product says no. Each message names the cause, in a user's words."""


class RefusalError(Exception):
    """A request that was understood and turned down. `code` is stable, for programs."""

    code = "refused"
    recorded = False  # whether the refusal is itself in the ledger

    def __init__(self, message: str, *, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code or self.code

    @property
    def in_plain_words(self) -> str:
        """For a page: the message without any code that programs know it by."""
        return str(self)


class InvalidError(RefusalError, ValueError):
    """The input is wrong, and would be wrong at any time."""

    code = "invalid"


class LimitError(InvalidError):
    """The input is past a stated limit."""

    code = "too_large"


class ForbiddenError(RefusalError):
    """This actor may not do this."""

    code = "forbidden"


class ConflictError(RefusalError):
    """The request does not fit the present state of things."""

    code = "conflict"


class SetupError(RefusalError):
    """The console lacks something that only its operator can supply."""

    code = "not_set_up"


class ThrottledError(RefusalError):
    """The caller is asking for too much at once, and may try again later."""

    code = "throttled"
