"""The plan that comes in on stdin, and the report that goes out, one JSON value a line."""

from __future__ import annotations

import json
import os
import signal
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

plan: dict[str, Any] = json.load(sys.stdin)

# Bound now, because tests mock these.
_write, _dumps = os.write, json.dumps
_report = os.open(plan["report"], os.O_WRONLY | os.O_CREAT | os.O_APPEND)


def tell(kind: str, **facts: Any) -> None:
    _write(_report, _dumps({"kind": kind, **facts}).encode() + b"\n")


def enter(tree: str, root: str, roots: list[str]) -> None:
    """Make a tree the place where imports look first, ahead of any installed copy."""
    os.chdir(Path(tree, root))
    sys.path[:1] = [str(Path(tree, folder)) for folder in roots]


def apart(work: Callable[[], None], seconds: float) -> None:
    """Do some work in a copy of this process, so that it leaves no state behind."""
    if child := os.fork():
        os.waitpid(child, 0)
        return
    try:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_REAL, seconds)
        work()
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)
