"""Notes which of some files the tests open or run, also in the Pythons that they start."""

from __future__ import annotations

import contextlib
import json
import os
import sys
from pathlib import Path
from typing import Any

VARIABLE = "HYDRA_WATCHED"
_log: list[Path] = []


def start(files: list[Path], log: Path) -> None:
    if files:
        _log.append(log)
        os.environ[VARIABLE] = json.dumps([str(log), list(map(str, files))])
        watch()


def watch() -> None:
    log, files = json.loads(os.environ[VARIABLE])
    unseen = set(files)
    names = {os.path.basename(file) for file in files}  # noqa: PTH119 (tests mock pathlib)
    descriptor = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND)

    def notice(event: str, details: tuple[Any, ...]) -> None:
        if event not in ("open", "sqlite3.connect", "subprocess.Popen"):
            return
        with contextlib.suppress(Exception):
            if event == "open" and details[2] & os.O_WRONLY:
                return
            for word in details[1] if event == "subprocess.Popen" else details[:1]:
                if os.fsdecode(word).rpartition("/")[2] in names:
                    file = os.path.realpath(os.fsdecode(word))
                    unseen.remove(file)
                    os.write(descriptor, os.fsencode(file) + b"\n")

    sys.addaudithook(notice)


def finish() -> list[str]:
    return [file for log in _log for file in os.fsdecode(log.read_bytes()).splitlines()]


def file_of(module: object) -> str:
    """Give a module's file, without waking one that loads lazily."""
    with contextlib.suppress(Exception):
        return str(object.__getattribute__(module, "__dict__").get("__file__") or "")
    return ""
