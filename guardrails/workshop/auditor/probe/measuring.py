"""Notes which tests run each line of some files, also in the Pythons that they start.

coverage.py tells tests apart quickly only with its compiled tracer, which cannot be lent to
another version of Python. Its other tracer made real suites four times as slow.
"""

from __future__ import annotations

import json
import os
import sys
import threading
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

VARIABLE = "HYDRA_MEASURED"
TOOL = 4  # one of the two ids of `sys.monitoring` that no kind of tool has claimed
MOST_REPEATS = 2000
monitoring: Any = getattr(sys, "monitoring", None)
# Bound now, because tests mock these.
_write, _dumps = os.write, json.dumps


class Tracer:
    """Notes the lines that each test runs. Any process but pytest's own writes them to a log."""

    def __init__(self, *, logs: bool = True) -> None:
        log, files = json.loads(os.environ[VARIABLE])
        self.files = set(files)
        self.log = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self.test = os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" (")[0]
        self.seen: set[tuple[str, int]] = set()
        self.runs = [(self.test, self.seen)]
        self.repeats = 0
        self.logs = logs
        os.register_at_fork(after_in_child=lambda: setattr(self, "logs", True))
        if monitoring:
            monitoring.use_tool_id(TOOL, "hydra")
            monitoring.register_callback(TOOL, monitoring.events.PY_START, self._on_start)
            monitoring.register_callback(TOOL, monitoring.events.LINE, self._on_line)
            monitoring.set_events(TOOL, monitoring.events.PY_START)
        else:
            threading.settrace(self._trace_call)
            sys.settrace(self._trace_call)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if monitoring and self.repeats > MOST_REPEATS:
            monitoring.restart_events()
        self.test, self.seen, self.repeats = nodeid, set(), 0
        self.runs.append((self.test, self.seen))
        if not monitoring:
            # A test that overflows the stack, or has a tracer of its own, removes this one.
            sys.settrace(self._trace_call)

    def _on_start(self, code: CodeType, _: int) -> Any:
        if code.co_filename in self.files:
            monitoring.set_local_events(TOOL, code, monitoring.events.LINE)
        return monitoring.DISABLE

    def _on_line(self, code: CodeType, line: int) -> Any:
        if (place := (code.co_filename, line)) not in self.seen:
            self.seen.add(place)
            if self.logs:
                _write(self.log, _dumps([*place, self.test]).encode() + b"\n")
            return None
        # Muting a line speeds up a long loop, but undoing that is too slow to do for every test.
        self.repeats += 1
        return monitoring.DISABLE if monitoring and self.repeats > MOST_REPEATS else None

    def _trace_call(self, frame: FrameType, event: str, _: object) -> Any:
        return self._trace_line if frame.f_code.co_filename in self.files else None

    def _trace_line(self, frame: FrameType, event: str, _: object) -> Any:
        if event == "line":
            self._on_line(frame.f_code, frame.f_lineno)
        return self._trace_line


def start(files: list[Path], log: Path) -> Tracer:
    os.environ[VARIABLE] = json.dumps([str(log), list(map(str, files))])
    return Tracer(logs=False)


def finish(tracer: Tracer, log: Path, prefix: str) -> dict[str, dict[int, list[str]]]:
    """Give the tests that ran each line; a line that ran on import has the test ''."""
    files: dict[str, dict[int, list[str]]] = {}
    for file, line, test in map(json.loads, log.read_bytes().splitlines()):
        files.setdefault(file, {}).setdefault(line, []).append(test and prefix + test)
    for test, seen in list(tracer.runs):
        name = test and prefix + test
        for file, line in list(seen):
            files.setdefault(file, {}).setdefault(line, []).append(name)
    return files
