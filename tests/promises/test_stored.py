"""What any release stored opens, whole. The folders in `stored/` are never written again."""

import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.calls import ok

each_release = pytest.mark.parametrize(
    "stored", sorted(Path(__file__).with_name("stored").iterdir()), ids=lambda path: path.name
)


def holds(now, then):
    """Whether `now` says all that `then` said. It may say more."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return all(any(holds(item, wanted) for item in now) for wanted in then)
    return now == then


def succeeds(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@each_release
def test_a_backup_opens_verifies_and_goes_on(bare_console, stored):
    kept = json.loads((stored / "answers.json").read_text())
    succeeds(bare_console.run("restore", stored / "backup.tar.gz"))

    api = bare_console.start().api(kept["token"])

    for route, rows in kept["answers"].items():
        assert holds(ok(api.get(route, limit=1000))["results"], rows), route
    ok(api.post("agents", name="newcomer"))
    succeeds(bare_console.run("ledger", "verify", "--checkpoint", stored / "checkpoint.json"))
    export = succeeds(bare_console.run("ledger", "export"))
    assert export.startswith((stored / "ledger.jsonl").read_text())


@each_release
def test_an_export_and_a_receipt_verify_with_no_console(bare_console, stored):
    key = ("--key", stored / "ledger.pem")
    checkpoint = ("--checkpoint", stored / "checkpoint.json")

    succeeds(bare_console.run("ledger", "verify", stored / "ledger.jsonl", *key, *checkpoint))
    assert "digits" in succeeds(bare_console.run("receipt", stored / "receipt.json", *key))


def test_an_upgrade_first_keeps_a_backup_that_the_release_can_open(bare_console, tmp_path):
    def migrations(backup, folder):
        with tarfile.open(backup) as archive:
            archive.extractall(folder, filter="data")
        with closing(sqlite3.connect(folder / "console.sqlite3")) as database:
            return database.execute("SELECT app, name FROM django_migrations").fetchall()

    released = migrations(
        Path(__file__).with_name("stored") / "0.1.0/backup.tar.gz", bare_console.home
    )

    said = [bare_console.run("migrate").stderr for _ in range(2)]

    [kept] = bare_console.home.glob("before-upgrade-*.tar.gz")
    assert (str(kept) in said[0], said[1]) == (True, "")
    assert migrations(kept, tmp_path) == released
