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
monitoring: Any = getattr(sys, "monitoring", None)
# Bound now, because tests mock these.
_write, _dumps = os.write, json.dumps


class Tracer:
    """Writes each line to a log, the first time that a test runs it."""

    def __init__(self) -> None:
        log, files = json.loads(os.environ[VARIABLE])
        self.files = set(files)
        self.log = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self.test = os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" (")[0]
        self.seen: set[tuple[str, int]] = set()
        if monitoring:
            monitoring.use_tool_id(TOOL, "hydra")
            monitoring.register_callback(TOOL, monitoring.events.PY_START, self._on_start)
            monitoring.register_callback(TOOL, monitoring.events.LINE, self._on_line)
            monitoring.set_events(TOOL, monitoring.events.PY_START)
        else:
            threading.settrace(self._trace_call)
            sys.settrace(self._trace_call)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.test, self.seen = nodeid, set()
        if not monitoring:
            # A test that overflows the stack, or has a tracer of its own, removes this one.
            sys.settrace(self._trace_call)

    def _on_start(self, code: CodeType, _: int) -> Any:
        if code.co_filename in self.files:
            monitoring.set_local_events(TOOL, code, monitoring.events.LINE)
        return monitoring.DISABLE

    def _on_line(self, code: CodeType, line: int) -> None:
        if (place := (code.co_filename, line)) not in self.seen:
            self.seen.add(place)
            _write(self.log, _dumps([*place, self.test]).encode() + b"\n")

    def _trace_call(self, frame: FrameType, event: str, _: object) -> Any:
        return self._trace_line if frame.f_code.co_filename in self.files else None

    def _trace_line(self, frame: FrameType, event: str, _: object) -> Any:
        if event == "line":
            self._on_line(frame.f_code, frame.f_lineno)
        return self._trace_line


def start(files: list[Path], log: Path) -> Tracer:
    os.environ[VARIABLE] = json.dumps([str(log), list(map(str, files))])
    return Tracer()


def finish(log: Path, prefix: str) -> dict[str, dict[int, list[str]]]:
    """Give the tests that ran each line; a line that ran on import has the test ''."""
    files: dict[str, dict[int, list[str]]] = {}
    for file, line, test in map(json.loads, log.read_bytes().splitlines()):
        files.setdefault(file, {}).setdefault(line, []).append(test and prefix + test)
    return files
