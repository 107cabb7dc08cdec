"""Backups, the witness and the move to PostgreSQL, with real processes."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import psycopg
import pytest

from tests.support import servers
from tests.support.calls import ok

# Twenty processes, forked once Django is up, write fifty events each.
WRITERS = """
import django, multiprocessing
django.setup()
from guardrails.ledger.labels import SHELL
from guardrails.ledger.writing import writing

def write(number):
    for _ in range(50):
        with writing(SHELL) as record:
            record("noted", SHELL, score=number / 7, note="naïve 日本語 🙂")

with multiprocessing.get_context("fork").Pool(20) as pool:
    pool.map(write, range(20), chunksize=1)
"""

# Each time that verification is about to read a table, another connection changes that table.
INTERRUPTED = """
import django, itertools, re
django.setup()
from concurrent.futures import ThreadPoolExecutor
from django.db import connection
from conclave.intake import raise_alert, resolve_alert
from guardrails.accounts.machines import register_agent
from guardrails.ledger.labels import SHELL
from guardrails.verification.services import verify

numbers, other = itertools.count(), ThreadPoolExecutor(1)
alerts = []

def write():
    agent, _ = register_agent(name=f"agent-{next(numbers)}", actor=SHELL)
    if alerts:
        resolve_alert(alert=alerts.pop(), reason="Over", actor=SHELL)
    alerts.append(raise_alert(agent=agent, kind="drill", actor=SHELL))

def interrupt(execute, sql, *rest):
    if re.search('FROM "(accounts_agent|conclave_alert)"|"subject" IN', sql):
        other.submit(write).result(30)  # it would wait for ever for a lock
    return execute(sql, *rest)

write()
with connection.execute_wrapper(interrupt):
    print(verify().faults, next(numbers) > 3)
"""


@pytest.fixture
def embedded(bare_console, migrated_home):
    shutil.copytree(migrated_home, bare_console.home)
    return bare_console


def succeed(console, *arguments, **options):
    done = console.run(*arguments, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run_python(console, program):
    env = console.env | {"DJANGO_SETTINGS_MODULE": "hydra_console.settings"}
    return subprocess.check_output([sys.executable, "-c", program], env=env, text=True)


def test_verification_holds_up_no_writer_and_takes_none_for_a_fault(idle_console):
    assert run_python(idle_console, INTERRUPTED) == "[] True\n"


def test_a_backup_of_90_events_is_10_short_of_a_checkpoint_at_100(embedded, tmp_path):
    console, backup, checkpoint = embedded.start(), tmp_path / "b.tar.gz", tmp_path / "c.json"
    agent = console.api(ok(console.admin.post("agents", name="trainer"))["key"])
    monitor = ok(console.admin.post("monitors", name="outside"))["key"]
    outside = {"HYDRA_URL": console.url, "HYDRA_TOKEN": monitor, "HYDRA_HOME": str(tmp_path / "no")}
    witness = ("witness", "--once", "--state", tmp_path / "witness")

    def grow_to(seq):
        while ok(console.admin.get("ledger"))["seq"] < seq:
            ok(agent.post("actions", action="observe"))

    grow_to(90)
    assert "through event 90" in succeed(console, "backup", backup)
    grow_to(100)
    checkpoint.write_text(json.dumps(ok(console.admin.get("ledger/checkpoint"))))
    assert "through event 100" in succeed(console, *witness, env=console.env | outside)
    assert "Stop the server first" in console.run("restore", backup, "--replace").stderr

    console.stop()
    assert "through event 90" in succeed(console, "restore", backup, "--replace")
    verdict = console.run("ledger", "verify", "--checkpoint", checkpoint)
    assert (verdict.returncode, "10 missing" in verdict.stdout) == (1, True)

    console.start()
    alarm = console.run(*witness, env=console.env | outside)
    assert (alarm.returncode, "10 missing" in alarm.stderr) == (1, True)
    servers.wait_for(lambda: ok(console.admin.get("halt"))["halted"])
    assert not (tmp_path / "no").exists()


@pytest.mark.needs("postgres", "pg_dump", "psql")
def test_twenty_writers_on_a_new_postgresql_verify_and_so_does_its_dump(bare_console):
    console, env = bare_console, bare_console.env
    env["DATABASE_URL"] = servers.new_postgres_database()
    succeed(console, "migrate")
    run_python(console, WRITERS)

    dump = subprocess.check_output([servers.find_program("pg_dump"), env["DATABASE_URL"]])
    env["DATABASE_URL"] = servers.new_postgres_database()
    load = [servers.find_program("psql"), "-q", "-v", "ON_ERROR_STOP=1", env["DATABASE_URL"]]
    subprocess.run(load, input=dump, check=True, capture_output=True)

    assert "whole: 1001 events" in succeed(console, "ledger", "verify")
    assert "use pg_dump" in console.run("backup", console.home / "b.tar.gz").stderr


@pytest.mark.needs("postgres")
def test_the_demo_moves_to_postgresql_with_every_row_and_goes_on_there(embedded):
    console, url = embedded.start("--demo"), servers.new_postgres_database()
    moving = {"env": console.env | {"DATABASE_URL": url}}
    assert "Stop the server first" in console.run("move-to-postgres", **moving).stderr
    console.stop()
    with psycopg.connect(url, autocommit=True) as target:
        target.execute("CREATE TABLE orders ()")
        assert "such as orders" in console.run("move-to-postgres", **moving).stderr
        target.execute("DROP TABLE orders")
        target.execute("CREATE DATABASE ascii ENCODING SQL_ASCII TEMPLATE template0")
    narrow = console.env | {"DATABASE_URL": f"{url.rpartition('/')[0]}/ascii"}
    for command in (["move-to-postgres"], ["serve", "--port", "0"]):
        assert "stores text as SQL_ASCII" in console.run(*command, env=narrow).stderr
    assert "Set DATABASE_URL" in console.run("move-to-postgres").stderr
    database = console.home / "console.sqlite3"

    def edit(sql):
        with closing(sqlite3.connect(database)) as connection, connection:
            connection.execute(sql)

    edit("UPDATE accounts_agent SET required_approvals = required_approvals + 1")
    assert "Nothing was moved" in console.run("move-to-postgres", **moving).stderr
    edit("UPDATE accounts_agent SET required_approvals = required_approvals - 1")
    export = succeed(console, "ledger", "export")

    assert "The ledger verifies there" in succeed(console, "move-to-postgres", **moving)

    with closing(sqlite3.connect(f"{database}.moved")) as old, psycopg.connect(url) as new:
        for (table,) in new.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"):
            count = f"SELECT count(*) FROM {table}"
            assert new.execute(count).fetchone() == old.execute(count).fetchone(), table
    succeed(console, "user", "add", "newcomer", "--role", "viewer", **moving)
    assert succeed(console, "ledger", "export", **moving).startswith(export)
    for command in (["serve", "--port", "0"], ["halt", "--reason", "Now"]):
        assert "has moved to PostgreSQL" in console.run(*command).stderr
    assert [path.suffix for path in console.home.glob("console.*")] == [".moved"]
    shutil.copy(f"{database}.moved", database)
    assert "holds a console already" in console.run("move-to-postgres", **moving).stderr
