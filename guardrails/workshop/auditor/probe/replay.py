"""Calls functions as the tests did, and nearly so, in each of two trees and without pytest."""

from __future__ import annotations

import base64
import contextlib
import copy
import dis
import importlib
import inspect
import itertools
import os
import pickle
import signal
import sys
import time
from functools import partial
from typing import Any

from .neighbours import near, strange
from .values import described, drained, function_named
from .wire import apart, enter, plan, tell

MOST_NEIGHBOURS = 600
MOST_STRANGE_CALLS = 3
EFFECTS = ("subprocess.", "socket.", "shutil.", "sqlite3.", "os.", "builtins.input")


class NoVerdict(BaseException):
    """The call was slow, or reached for the world outside its arguments."""


def give_up(*_: object) -> None:
    raise NoVerdict


class Caller:
    """Calls one function, and stops any call that would change something outside the process."""

    calling = False

    def __init__(self, function: Any) -> None:
        self.function = function
        self.signature = inspect.signature(function)

    @classmethod
    def forbid_effects(cls, event: str, details: tuple[Any, ...]) -> None:
        writes = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
        if cls.calling and (writes or (event.startswith(EFFECTS) and event != "os.listdir")):
            raise NoVerdict

    def observe(self, arguments: Any) -> dict[str, Any] | None:
        """Give what a call does, if it fits the signature and leaves the same state twice."""
        try:
            self.signature.bind(*arguments[0], **arguments[1])
            first, second = (self._call(*copy.deepcopy(arguments)) for _ in range(2))
        except (NoVerdict, Exception):
            return None
        if first.get("returns") != second.get("returns"):
            return {"returns": "another result each time"}
        return first if first == second else None

    def _call(self, args: Any, kwargs: Any) -> dict[str, Any]:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
        Caller.calling = True
        try:
            result = described(drained(self.function(*args, **kwargs)))
            return {"returns": result, "state": _as_text((args, kwargs))}
        except Exception as error:
            return {"raises": type(error).__name__, "deliberate": _was_raised(error)}
        finally:
            Caller.calling = False
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _was_raised(error: Exception) -> bool:
    """Tell a `raise` statement from an operation that went wrong."""
    last: Any = error.__traceback__
    while last.tb_next:
        last = last.tb_next
    return bool(dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS")


def _as_text(arguments: Any) -> str:
    named = (f"{name}={described(value)}" for name, value in arguments[1].items())
    return ", ".join([*map(described, arguments[0]), *named])


def replay(side: str, target: dict[str, Any], deadline: float) -> None:
    caller = Caller(function_named(importlib.import_module(target["module"]), target["name"]))
    calls, tested, nearby = [], {}, {}
    for pickled, in_test in target["calls"]:
        with contextlib.suppress(Exception):
            calls.append(pickle.loads(base64.b64decode(pickled)))
            if seen := caller.observe(calls[-1]):
                tested[_as_text(calls[-1])] = {**seen, "in_test": in_test}
    # A few neighbours of every call come before many of any one.
    layers = itertools.zip_longest(*(near(call, target["hints"]) for call in calls))
    for call in itertools.islice(filter(None, itertools.chain(*layers)), MOST_NEIGHBOURS):
        if time.monotonic() > deadline:
            break
        if seen := caller.observe(call):
            nearby[_as_text(call)] = seen
    for call in itertools.chain(*map(strange, calls[:MOST_STRANGE_CALLS])):
        if time.monotonic() < deadline and (seen := caller.observe(call)):
            nearby.setdefault(_as_text(call), {**seen, "strange": True})
    tell("replay", side=side, key=target["key"], tested=tested, nearby=nearby)


def replay_all(side: str) -> None:
    enter(*plan["sides"][side])
    if "DJANGO_SETTINGS_MODULE" in os.environ:
        with contextlib.suppress(Exception):
            importlib.import_module("django").setup()
    signal.signal(signal.SIGVTALRM, give_up)
    sys.addaudithook(Caller.forbid_effects)
    share = plan["seconds"] / 2 / len(plan["targets"])
    for target in plan["targets"]:
        with contextlib.suppress(Exception):
            replay(side, target, time.monotonic() + share)


for name in plan["sides"]:
    apart(partial(replay_all, name), plan["seconds"])
