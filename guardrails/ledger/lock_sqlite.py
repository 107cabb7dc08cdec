"""The write lock on SQLite: a turn at the database's folder, and then SQLite's own lock.

SQLite's own waiters sleep and retry, and the unlucky wait for seconds. Waiters for a turn queue.
"""

import fcntl
import json
import os
import sqlite3
import struct
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

import psutil
from django.db import connection

from guardrails.ledger.holders import Holder, own_name
from guardrails.secret_files import write_secret

NOTE_BYTES = 256
# https://sqlite.org/walformat.html: the index's header changes with each commit.
INDEX_HEADER_BYTES, WRITE_LOCK_BYTE = 48, 120


@contextmanager
def turn(seconds: float) -> Iterator[None]:
    """Wait for a turn or raise TimeoutError, and leave a note of who has it."""
    database = _database()
    with ExitStack() as held:
        note = _open_note(database, held)  # first, so that `_stopped_holder` can tell by it
        folder = os.open(database.parent, os.O_RDONLY)
        held.callback(os.close, folder)
        _lock_within(folder, seconds)
        if note is not None:
            _write_note(note, held)
        yield


def is_busy(error: object) -> bool:
    return isinstance(error, sqlite3.Error) and error.sqlite_errorname.startswith("SQLITE_BUSY")


def holder() -> Holder | None:
    """SQLite's own lock comes first: whoever has the turn may only be waiting for that."""
    database = _database()
    noted, writer = _noted_holder(database), _sqlite_writer(database)
    if writer and not (noted and noted.pid == writer.pid):
        return writer
    with suppress(FileNotFoundError):  # the folder has been moved
        return noted or _stopped_holder(database)
    return None


def _database() -> Path:
    return Path(connection.settings_dict["NAME"])


def _note_file(database: Path) -> Path:
    return database.with_name("writer.note")


def _lock_within(folder: int, seconds: float) -> None:
    """flock has no time-out, so a thread waits. If we give up, closing its copy frees the lock."""
    with suppress(BlockingIOError):
        fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return
    is_taken = threading.Event()

    def wait(copy: int) -> None:
        try:
            fcntl.flock(copy, fcntl.LOCK_EX)
        finally:
            os.close(copy)
        is_taken.set()

    threading.Thread(target=wait, args=[os.dup(folder)], daemon=True).start()
    if not is_taken.wait(seconds):
        raise TimeoutError


def _open_note(database: Path, held: ExitStack) -> int | None:
    path = _note_file(database)
    with suppress(OSError):  # a full disk must not stop a write that still fits
        if not path.exists() and database.exists():
            write_secret(path, b"")
        note = os.open(path, os.O_WRONLY)
        held.callback(os.close, note)
        return note
    return None


def _write_note(note: int, held: ExitStack) -> None:
    pid = os.getpid()
    text = json.dumps([pid, _own_start(pid), own_name(), time.monotonic_ns()])
    with suppress(OSError):
        os.pwrite(note, text.ljust(NOTE_BYTES).encode(), 0)
        held.callback(os.pwrite, note, b" " * NOTE_BYTES, 0)


def _stopped_holder(database: Path) -> Holder | None:
    """One that was stopped with the turn, just before it wrote its note or after it wiped it."""
    folder = os.open(database.parent, os.O_RDONLY)
    try:
        with suppress(BlockingIOError):
            fcntl.flock(folder, fcntl.LOCK_SH | fcntl.LOCK_NB)
            return None
    finally:
        os.close(folder)
    note = str(_note_file(database).resolve())
    for pid in psutil.pids():
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            is_stopped = process.status() == psutil.STATUS_STOPPED
            if is_stopped and any(file.path == note for file in process.open_files()):
                name = f"a stopped part of the console (process {pid})"
                return Holder(name, hold="", pid=pid, is_console=True)
    return None


def _noted_holder(database: Path) -> Holder | None:
    """A killed holder leaves its note behind, and its number may pass to another process."""
    with suppress(OSError, ValueError, psutil.Error):
        pid, started, name, hold = json.loads(_note_file(database).read_bytes())
        process = psutil.Process(pid)
        if process.status() != psutil.STATUS_ZOMBIE and abs(_start_of(process) - started) < 2:
            return Holder(name, str(hold), pid, is_console=True)
    return None


def _start_of(process: psutil.Process) -> float:
    """Counted from the machine's start, so that setting the clock changes nothing."""
    booted = psutil.boot_time()
    return process.create_time() - booted


@cache
def _own_start(pid: int) -> float:
    return _start_of(psutil.Process(pid))


def _sqlite_writer(database: Path) -> Holder | None:
    """Another process inside a write that took no turn: a heartbeat, or the `sqlite3` shell."""
    path = Path(f"{database}-shm")
    with suppress(OSError, psutil.Error):
        index = _opened_for_good(path, path.stat().st_ino)
        if pid := _locker_of(index, WRITE_LOCK_BYTE):
            header = os.pread(index, INDEX_HEADER_BYTES, 0).hex()
            return Holder(f"{psutil.Process(pid).name()} (process {pid})", header, pid)
    return None


@cache
def _opened_for_good(path: Path, _inode: int) -> int:
    """Closing any descriptor of this file would drop SQLite's locks on it in this process."""
    return os.open(path, os.O_RDONLY)


def _locker_of(file: int, byte: int) -> int | None:
    asked = {"type": fcntl.F_WRLCK, "whence": os.SEEK_SET, "start": byte, "length": 1, "pid": 0}
    layout, order = "hhqqi0q", ["type", "whence", "start", "length", "pid"]  # struct flock
    if sys.platform == "darwin":
        layout, order = "qqihh", ["start", "length", "pid", "type", "whence"]
    answer = fcntl.fcntl(file, fcntl.F_GETLK, struct.pack(layout, *map(asked.get, order)))
    found = dict(zip(order, struct.unpack(layout, answer), strict=True))
    return found["pid"] if found["type"] != fcntl.F_UNLCK and found["pid"] > 0 else None
