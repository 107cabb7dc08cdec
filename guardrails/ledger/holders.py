"""Who holds the write lock."""

import multiprocessing
import os
from dataclasses import dataclass


@dataclass(frozen=True)
class Holder:
    """Two are equal only if they are the same hold, and not two writes by one process."""

    name: str
    hold: str
    pid: int | None = None  # where it is a process of this machine's
    is_console: bool = False  # and is making one of the console's own writes


def own_name() -> str:
    name = multiprocessing.current_process().name
    job = {"MainProcess": "a shell command", "granian-worker": "the web server"}.get(name)
    return f"{job or f'the {name}'} (process {os.getpid()})"
