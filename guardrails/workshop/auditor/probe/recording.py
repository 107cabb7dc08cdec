"""Notes the arguments that tests call some functions with, and what comes back."""

from __future__ import annotations

import base64
import contextlib
import inspect
import pickle
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from .measuring import TOOL, monitoring
from .values import described, function_named
from .wire import tell

MOST_CALLS = 100
MOST_NOTICES = 600
MOST_BYTES = 20_000


@contextlib.contextmanager
def recording(tree: Path, targets: list[list[str]], round_name: str) -> Iterator[None]:
    """Record calls of the functions given as a path and a name."""
    if not targets:
        yield
        return
    recorder = Recorder(tree, targets)
    recorder.start()
    yield
    sys.setprofile(None)
    for target in recorder.targets.values():
        tell("calls", round=round_name, **target.facts, calls=list(target.calls.items()))


class Target:
    def __init__(self, function: Any, **facts: Any) -> None:
        self.code: CodeType = function.__code__
        self.notices = 0
        self.signature = inspect.signature(function)
        self.facts = facts
        self.calls: dict[str, str | None] = {}

    def pickled_arguments(self, frame: FrameType) -> str:
        """Leave out what is a default, so that each version of the function uses its own."""
        bound = self.signature.bind_partial()
        for name, parameter in self.signature.parameters.items():
            if frame.f_locals[name] is not parameter.default:
                bound.arguments[name] = frame.f_locals[name]
        return base64.b64encode(pickle.dumps((bound.args, bound.kwargs))).decode()


class Recorder:
    def __init__(self, tree: Path, targets: list[list[str]]) -> None:
        # By id, since hashing a code object reads all of it.
        self.targets: dict[int, Target] = {}
        self.frames: dict[FrameType, str | None] = {}
        modules = {str(getattr(m, "__file__", "")): m for m in list(sys.modules.values())}
        for path, name in targets:
            with contextlib.suppress(KeyError, AttributeError):
                module = modules[str(tree / path)]
                function = inspect.unwrap(function_named(module, name))
                target = Target(function, path=path, module=module.__name__, name=name)
                self.targets[id(target.code)] = target

    def start(self) -> None:
        """Listen to the targets alone where Python can, since a profiler slows every call."""
        if not monitoring:
            sys.setprofile(self.notice)
            return
        events = monitoring.events
        monitoring.use_tool_id(TOOL, "hydra")
        monitoring.register_callback(TOOL, events.PY_START, partial(self._on_event, "call"))
        monitoring.register_callback(TOOL, events.PY_RETURN, partial(self._on_event, "return"))
        for target in self.targets.values():
            monitoring.set_local_events(TOOL, target.code, events.PY_START | events.PY_RETURN)

    def _on_event(self, event: str, code: CodeType, _: int, result: Any = None) -> None:
        self.notice(sys._getframe(1), event, result)

    def notice(self, frame: FrameType, event: str, result: Any) -> None:
        target = self.targets.get(id(frame.f_code))
        # A test may make the same call many thousands of times.
        if target is None or target.notices > MOST_NOTICES:
            return
        target.notices += 1
        suspends = frame.f_code.co_flags & inspect.CO_GENERATOR
        # Whatever goes wrong in pickling or describing a value must not reach the test.
        with contextlib.suppress(Exception):
            if event == "call" and frame not in self.frames and len(target.calls) < MOST_CALLS:
                self.frames[frame] = None
                arguments = target.pickled_arguments(frame)
                if len(arguments) < MOST_BYTES:
                    self.frames[frame] = arguments
                    target.calls.setdefault(arguments, None)
            elif event == "return" and not suspends:
                recorded = self.frames.pop(frame, None)
                if recorded and result is not None:
                    target.calls[recorded] = described(result)
