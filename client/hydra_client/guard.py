"""Ask, wait, claim, run. The guarded code is reached by a plain yes and in no other way."""

import asyncio
import contextlib
import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Any, ParamSpec, Protocol, TypeVar, cast

from hydra_client.amending import amend_call
from hydra_client.answers import Approval, Decision, Id
from hydra_client.details import Details, same, snapshot
from hydra_client.errors import DeniedError, HydraError, RefusedError, UsageError
from hydra_client.transport import present
from hydra_client.waiting import Wait, finish, finish_async, logger

P = ParamSpec("P")
R = TypeVar("R")
ReadDetails = Callable[[], Details]


class Gate(Protocol):
    """What a guard needs of a `Client`."""

    def ask(
        self,
        action: str,
        details: Details | None = None,
        *,
        session: str | None = None,
        amendable: bool = False,
    ) -> Decision: ...

    def claim(self, action_id: Id, details: Details | None = None) -> Decision: ...

    def withdraw(self, approval_id: Id) -> Approval: ...

    def _await_decision(self, approval_id: Id, timeout: float | None) -> Wait[Approval]: ...


class Guard:
    """For `with` and `async with`. Each entry asks the console anew.

    The details are read when asking, when claiming, and just before the block runs, each time in
    the caller's thread. The block runs only if they were the same each time.
    """

    def __init__(
        self,
        client: Gate,
        action: str,
        details: Details | ReadDetails | None,
        timeout: float | None,
        *,
        session: str | None = None,
        amendable: bool = False,
    ) -> None:
        self._options = present(session=session, amendable=amendable or None)
        self._client = client
        self._action = action
        self._details = details
        self._timeout = timeout

    def __enter__(self) -> Decision:
        asked = self._read_details()
        waiting: list[Id] = []
        try:
            decision = finish(self._obtain(asked, waiting))
        finally:
            self._withdraw(waiting)
        if decision.status != "allowed":
            decision = self._claim(decision, self._read_details())
        return self._permission(decision, asked)

    def __exit__(self, *_: object) -> None:
        return None

    async def __aenter__(self) -> Decision:
        asked = self._read_details()
        waiting: list[Id] = []
        try:
            decision = await finish_async(self._obtain(asked, waiting))
        finally:
            if waiting:
                await asyncio.to_thread(self._withdraw, waiting)
        if decision.status != "allowed":
            decision = await asyncio.to_thread(self._claim, decision, self._read_details())
        return self._permission(decision, asked)

    async def __aexit__(self, *_: object) -> None:
        return None

    def _read_details(self) -> Details:
        return snapshot(self._details() if callable(self._details) else self._details)

    def _permission(self, decision: Decision, asked: Details) -> Decision:
        """The last checks before the block runs. The result's `details` are the ones to act on."""
        if not same(asked, self._read_details()):
            raise DeniedError("The details changed after the console was asked. Ask again.")
        for comment in decision.comments:
            logger.info("An approver wrote: %s", comment)
        if not decision.amended:
            return dataclasses.replace(decision, details=asked)
        if "amendable" not in self._options or not isinstance(decision.details, dict):
            raise DeniedError("Other details were approved, and this guard cannot act on them.")
        return decision

    def _obtain(self, details: Details, waiting: list[Id]) -> Wait[Decision]:
        """The gate's answer: `allowed`, or `pending` on a request that is now approved.

        `waiting` holds the request for as long as it is before a person.
        """
        decision = self._client.ask(self._action, details, **self._options)
        if decision.allowed and decision.status == "allowed":
            return decision
        # Within a session, the answer may be an earlier request that is approved already.
        if decision.status not in ("pending", "approved") or decision.approval is None:
            raise DeniedError(decision.reason)

        waiting.append(decision.approval)
        approval = yield from self._client._await_decision(decision.approval, self._timeout)
        waiting.clear()
        if approval.status != "approved":
            raise DeniedError(approval.outcome)
        return decision

    def _claim(self, decision: Decision, details: Details) -> Decision:
        try:
            return self._client.claim(decision.id, details)
        except RefusedError as refusal:
            if refusal.status == 409:
                raise DeniedError(str(refusal)) from refusal
            raise

    def _withdraw(self, waiting: list[Id]) -> None:
        """Spare people a request that nobody waits for. If this fails, it expires by itself."""
        for approval in waiting:
            with contextlib.suppress(HydraError):
                self._client.withdraw(approval)


def decorate(
    function: Callable[P, R],
    guard: Callable[[ReadDetails], Guard],
    describe: Callable[..., Details] | None,
) -> Callable[P, R]:
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise UsageError("A generator runs long after it is called. Use `guard` inside it.")

    def details(*args: Any, **kwargs: Any) -> ReadDetails:
        def arguments() -> Details:
            return _arguments(inspect.signature(function), *args, **kwargs)

        if describe is None:
            return arguments
        return _repeatable(functools.partial(describe, *args, **kwargs), arguments)

    def call(decision: Decision, asked: ReadDetails, args: Any, kwargs: Any) -> R:
        if not decision.amended:
            return function(*args, **kwargs)
        bound = inspect.signature(function).bind(*args, **kwargs)
        amend_call(bound, snapshot(asked()), decision.details)
        return function(*bound.args, **bound.kwargs)

    if inspect.iscoroutinefunction(function):

        @functools.wraps(function)
        async def guarded_coroutine(*args: P.args, **kwargs: P.kwargs) -> Any:
            asked = details(*args, **kwargs)
            async with guard(asked) as decision:
                return await cast(Any, call(decision, asked, args, kwargs))

        return cast("Callable[P, R]", guarded_coroutine)

    @functools.wraps(function)
    def guarded_function(*args: P.args, **kwargs: P.kwargs) -> R:
        asked = details(*args, **kwargs)
        with guard(asked) as decision:
            return call(decision, asked, args, kwargs)

    return guarded_function


def _repeatable(describe: ReadDetails, arguments: ReadDetails) -> ReadDetails:
    """A function that adds the time or a new id gives other details on every call.

    Its first answer then stands for as long as the arguments themselves are unchanged.
    """
    first = snapshot(describe())
    if same(first, snapshot(describe())):
        return describe
    try:
        before = snapshot(arguments())
    except UsageError as error:
        raise UsageError(
            "The `details` function gives another answer on every call, and the arguments cannot "
            f"be compared in its place. Leave out the time or the new id. {error}"
        ) from None
    return lambda: first if same(before, snapshot(arguments())) else describe()


def _arguments(signature: inspect.Signature, /, *args: Any, **kwargs: Any) -> Details:
    call = signature.bind(*args, **kwargs)
    call.apply_defaults()
    receiver = {"self", "cls"}.intersection(list(signature.parameters)[:1])
    return {name: value for name, value in call.arguments.items() if name not in receiver}
