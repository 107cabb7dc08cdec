"""What waited under a release can be finished. The folders in `waiting/` are never rewritten."""

import json
import shutil
import subprocess
import tarfile
from pathlib import Path

import psycopg
import pytest
import redis

from tests.support import servers
from tests.support.calls import ok
from tests.support.servers import wait_for

RELEASES = sorted(Path(__file__).with_name("waiting").iterdir())


def as_the_release_left_it(console, stored, scratch):
    with tarfile.open(stored / "postgresql-and-broker.tar.gz") as archive:
        archive.extractall(scratch, filter="data")
    with tarfile.open(stored / "backup.tar.gz") as archive:
        archive.extractall(console.home, filter="data")
    if servers.PRODUCTION_STACK:
        console.use_production_stack()
        (console.home / "console.sqlite3").unlink()
        lines = (scratch / "postgresql.sql").read_text().splitlines()
        with psycopg.connect(console.env["DATABASE_URL"]) as database:
            database.execute("\n".join(line for line in lines if not line.startswith("\\")))
        with redis.from_url(console.env["REDIS_URL"]) as broker:
            for message in sorted((scratch / "messages").iterdir()):
                broker.lpush(message.suffixes[-2][1:], message.read_text())
    else:
        shutil.copytree(scratch / "messages", console.home / "broker" / "messages")
    clone = ["git", "clone", "-q", "--bare", stored / "calculator.bundle", scratch / "calculator"]
    subprocess.run(clone, check=True)
    # In place of ssh, this runs git's command in the folder that holds the repository.
    console.env["GIT_SSH_COMMAND"] = f"""sh -c 'cd {scratch} && eval "$2"' --"""


@pytest.mark.on_both_stacks
@pytest.mark.parametrize("stored", RELEASES, ids=lambda path: path.name)
def test_a_promotion_an_action_and_a_seal_outlast_the_upgrade(bare_console, stored, tmp_path):
    known = json.loads((stored / "known.json").read_text())
    as_the_release_left_it(bare_console, stored, tmp_path)
    admin, agent = bare_console.start().api(known["admin"]), bare_console.api(known["agent"])

    def listed(route, **query):
        return ok(admin.get(route, **query))["results"]

    wait_for(lambda: listed("events", kind="ledger.state_recorded"))
    waiting = listed("approvals", status="pending")
    assert sorted(each["kind"] for each in waiting) == ["action", "promotion", "seal"]
    for approval in waiting:
        ok(admin.post(f"approvals/{approval['id']}/approve", digest=approval["digest"]))

    ok(agent.post(f"actions/{known['action']}/claim", details={"sum": 9}))
    assert listed("models/digits/champions")[0]["version"] == "v3"
    wait_for(lambda: ok(agent.get(f"runs/{known['run']}"))["status"] == "completed")
    commit = ok(agent.get(f"runs/{known['run']}"))["commit"]
    subprocess.run(["git", "cat-file", "-e", commit], cwd=tmp_path / "calculator", check=True)

    seq = ok(admin.get("ledger"))["seq"]
    ok(admin.post("ledger/verify"))
    wait_for(lambda: ok(admin.get("ledger"))["verification"]["seq"] >= seq)
    assert listed("ledger/faults") == []
    assert len(listed("events", kind="ledger.state_recorded")) == 1
    assert "Traceback" not in bare_console.output
    assert "ERROR" not in bare_console.output
