"""Runs tests on mutated code, each time in a process of its own, until one of them notices."""

from __future__ import annotations

import json
import mmap
import signal
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pytest

from . import spoiling
from .mutating import loaded_functions, mutate
from .reporting import Reporter
from .wire import apart, tell

Player = Callable[[list[pytest.Item]], Iterator[pytest.Item]]


class Experimenter:
    def __init__(self, reporter: Reporter, play: Player, plan: dict[str, Any]) -> None:
        self.reporter = reporter
        self.play = play
        self.plan = plan
        self.shared = mmap.mmap(-1, 2**16)
        self.passes_alone: dict[str, bool] = {}

    def run(self, items: dict[str, pytest.Item]) -> None:
        """Report on each experiment until time is up. A group ends with its first survivor."""
        deadline = time.monotonic() + self.plan["seconds"]
        ended: set[str] = set()
        for number, experiment in enumerate(self.plan["experiments"]):
            if time.monotonic() > deadline:
                return
            if experiment["group"] in ended:
                tell("experiment", number=number, result="needless", error="")
                continue
            tests = [items[test] for test in experiment["tests"] if test in items]
            result, error = self._judge(experiment["mutants"], tests)
            tell("experiment", number=number, result=result, error=error)
            if result == "survived" and experiment["group"]:
                ended.add(experiment["group"])

    def _judge(self, mutants: list[dict[str, Any]], tests: list[pytest.Item]) -> tuple[str, str]:
        """Give the result, and leave in `tests` those that could be run."""
        furthest = spoiling.NOT_REACHED
        for mutant in mutants:
            while failure := self._first_failure(mutant, tests):
                test, error = failure
                if test is None:
                    return "untried", error
                # A test that fails anyway, away from the others, has noticed nothing.
                if test.nodeid not in self.passes_alone:
                    self.passes_alone[test.nodeid] = not self._first_failure(None, [test])
                if self.passes_alone[test.nodeid]:
                    return "noticed", error
                tests.remove(test)
            spoils = "hydra_spoil(" in mutant["text"]
            furthest = max(furthest, spoiling.progress[0] if spoils else spoiling.SPOILT)
        if not tests:
            return "untried", "no test of it passes away from the others"
        return ("unreached", "unchanged", "survived")[furthest], ""

    def _first_failure(
        self, mutant: dict[str, Any] | None, tests: list[pytest.Item]
    ) -> tuple[pytest.Item | None, str] | None:
        file = self.reporter.tree / mutant["path"] if mutant else None
        if file:
            loaded_functions(file)
            content = file.read_bytes()
        spoiling.progress[0] = spoiling.NOT_REACHED
        self._note("it could not be applied")
        apart(partial(self._child, mutant, tests), self.plan["seconds"])
        if file:
            file.write_bytes(content)
        error, number = json.loads(self.shared[:].partition(b"\0")[0])
        return (None if number is None else tests[number], error) if error else None

    def _child(self, mutant: dict[str, Any] | None, tests: list[pytest.Item]) -> None:
        self.reporter.round = None
        if mutant:
            first, last = mutant["lines"]
            mutate(self.reporter.tree / mutant["path"], first, last, mutant["text"])
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        playing, limit = self.play(tests), self.plan["test_seconds"]
        for number in range(len(tests)):
            # A loop is ended by its use of the processor, which a busy machine does not add to.
            self._note("it hung or crashed", number)
            signal.setitimer(signal.ITIMER_PROF, limit)
            signal.setitimer(signal.ITIMER_REAL, 4 * limit)
            next(playing)
            if self.reporter.failure:
                self._note(self.reporter.failure, number)
                return
        self._note("")

    def _note(self, error: str, number: int | None = None) -> None:
        note = _dumps([error[:500], number]).encode() + b"\0"
        self.shared[: len(note)] = note


# Bound now, because tests mock it.
_dumps = json.dumps
