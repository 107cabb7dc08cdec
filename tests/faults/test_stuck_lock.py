"""A process is stopped while it holds the write lock. These take real time, but little work."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from tests.support.calls import ok, refusal
from tests.support.holders import stopped_holder
from tests.support.servers import wait_for


def test_waits_end_no_yes_is_given_and_the_halt_lands(console):
    agent = console.api(ok(console.admin.post("agents", name="trainer"))["key"])
    keyed = {"Idempotency-Key": "one"}

    with stopped_holder(console) as holder, ThreadPoolExecutor() as threads:
        ready = threads.submit(console.http.get, "/readyz")
        metrics = threads.submit(console.admin.get, "/metrics")
        waited = agent.post("actions", action="observe")
        halting = threads.submit(console.admin.post, "halt", reason="Stuck", headers=keyed)
        asked_for = wait_for(lambda: (state := ok(agent.get("halt")))["halted"] and state)
        refused = agent.post("actions", action="observe")
        halted = ok(halting.result())

    assert refusal(waited) == (503, "lock_busy")
    assert f"a shell command (process {holder.pid})" in waited.json()["detail"]
    assert ready.result().json() == {"status": "not_ready", "failing": "lock"}
    assert "hydra_write_lock_stuck 1.0" in metrics.result().text
    assert (asked_for["reason"], asked_for["since"]) == ("Stuck", None)
    assert refusal(refused) == (503, "system_halted")
    assert halted["since"]
    assert len(ok(console.admin.get("events", kind="system.halted"))["results"]) == 1
    assert console.http.get("/readyz").is_success


@pytest.mark.thorough
def test_another_program_is_named_and_spared_and_the_halt_outlives_its_asker(bare_console):
    console = bare_console.start()
    agent = console.api(ok(console.admin.post("agents", name="trainer"))["key"])
    named = f"(process {psutil.Process().pid})"

    with closing(sqlite3.connect(console.home / "console.sqlite3")) as other:
        other.execute("BEGIN IMMEDIATE")
        doctor = console.run("doctor")
        halting = console.run("halt", "--reason", "Stuck")
        refused = agent.post("actions", action="observe")
        wait_for(lambda: "until you end it" in console.output)

    assert named in doctor.stdout
    assert (halting.returncode, named in halting.stderr) == (1, True)
    assert "The halt is in force" in halting.stderr
    assert refusal(refused) == (503, "system_halted")
    wait_for(lambda: ok(agent.get("halt"))["since"])
    assert ok(agent.get("halt"))["by"] == "shell"
