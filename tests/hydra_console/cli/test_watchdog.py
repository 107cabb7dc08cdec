"""Which holders of SQLite's write lock `serve` ends. It counts rounds, so these need not wait."""

import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import psutil
import pytest

from guardrails.ledger import lock, lock_sqlite
from guardrails.refusals import SetupError
from hydra_console.cli.supervisor import ROUND_SECONDS
from hydra_console.cli.watchdog import Watchdog
from tests.support.servers import wait_for

BEFORE_ITS_NOTE = "note = open('writer.note', 'w'); fcntl.flock(os.open('.', 0), fcntl.LOCK_EX)"
WITH_NO_TURN = "own = sqlite3.connect('console.sqlite3'); own.execute('BEGIN IMMEDIATE')"


@pytest.fixture
def watchdog(tmp_path, monkeypatch):
    database = tmp_path / "console.sqlite3"
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript("PRAGMA journal_mode=WAL; CREATE TABLE anything (at)")
    monkeypatch.setattr(lock_sqlite, "_database", lambda: database)
    monkeypatch.setattr(lock, "LONGEST_HOLD", 5 * ROUND_SECONDS)  # five rounds
    return Watchdog(database)


@contextmanager
def stopped_after(code, folder):
    program = f"import fcntl, os, sqlite3; {code}; os.kill(os.getpid(), {signal.SIGSTOP:d})"
    with subprocess.Popen([sys.executable, "-c", program], cwd=folder) as child:
        try:
            wait_for(lambda: psutil.Process(child.pid).status() == psutil.STATUS_STOPPED)
            yield child
        finally:
            child.kill()


@pytest.mark.parametrize("code", [BEFORE_ITS_NOTE, WITH_NO_TURN])
def test_a_stopped_child_is_ended_wherever_it_stopped(watchdog, tmp_path, code, caplog):
    with stopped_after(code, tmp_path) as child:
        for _ in range(5):
            watchdog()
        assert not caplog.text
        watchdog()

        assert child.wait(30) == -signal.SIGKILL
    assert f"(process {child.pid})" in caplog.text
    assert lock.holder() is None


def test_a_wait_for_a_turn_ends_and_keeps_nothing(watchdog, tmp_path):
    with (
        stopped_after(BEFORE_ITS_NOTE, tmp_path),
        pytest.raises(TimeoutError),
        lock_sqlite.turn(0.01),
    ):
        pass

    with lock_sqlite.turn(30):
        assert lock.holder().pid == psutil.Process().pid


def test_a_busy_writer_is_not_taken_for_a_stuck_one(watchdog):
    for _ in range(3):
        with lock_sqlite.turn(30):
            watchdog()

    assert watchdog.rounds_held == 0


def test_a_replaced_database_is_noticed(watchdog, tmp_path):
    (tmp_path / "other").touch()
    (tmp_path / "other").rename(watchdog.database)

    with pytest.raises(SetupError, match="moved, replaced or deleted"):
        watchdog()
