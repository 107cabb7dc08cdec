"""A console under load from several processes, and what must hold after any fault."""

import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import pytest

from tests.support import servers
from tests.support.calls import ok
from tests.support.servers import wait_for

PATIENCE = 180  # seconds; it only ends a hang


def kill(process):
    """SIGKILL for it and for all that it started, and a wait until they have ended.

    PostgreSQL refuses to start again while a process of the old server is alive.
    """
    process.suspend()  # so that it starts no child after they are listed
    family = [process, *process.children(recursive=True)]
    for each in family:
        with suppress(psutil.NoSuchProcess):
            each.kill()
    wait_for(lambda: not any(map(is_alive, family)), PATIENCE)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Drill:
    def __init__(self, console, folder):
        self.console, self.folder = console, folder
        self.postgres, self.callers = None, []

    def use_production_stack(self):
        """With a PostgreSQL of its own, since this one will be killed."""
        self.postgres, self.console.redis = servers.Postgres().start(), servers.Redis().start()
        self.console.env["DATABASE_URL"] = self.postgres.new_database()
        self.console.env["REDIS_URL"] = self.console.redis.url()

    def start(self):
        self.admin = admin = self.console.start().admin
        key = ok(admin.post("agents", name="trainer", level="AUTONOMOUS"))["key"]
        self.agent = self.console.api(key)
        ok(admin.post("models", name="digits", agent="trainer", champion="v1", baseline=0.8))
        traffic = [sys.executable, Path(__file__).with_name("traffic.py"), self.console.url, key]
        for name in "abc":
            with (self.folder / f"{name}.acknowledged").open("w") as log:
                self.callers.append(
                    subprocess.Popen([*traffic, name], stdin=subprocess.PIPE, stdout=log)
                )
        self.expect_progress()

    def kill(self, job):
        children = psutil.Process(self.console.process.pid).children()
        kill(next(child for child in children if child.name() == job))

    def kill_serve(self):
        """SIGKILL for it alone. All that it started must follow, and then it is started again."""
        family = psutil.Process(self.console.process.pid).children(recursive=True)
        self.console.process.kill()
        self.console.process.wait()
        try:
            wait_for(lambda: not any(map(is_alive, family)), 20)
        finally:
            for process in filter(is_alive, family):
                process.kill()
        self.console.start()

    def crash(self, server):
        kill(psutil.Process(server.process.pid))
        server.process.wait()

    def acknowledged(self):
        logs = [log.read_text() for log in self.folder.glob("*.acknowledged")]
        return [json.loads(line) for log in logs for line in log.split("\n")[:-1]]

    def expect_progress(self):
        before = len(self.acknowledged())
        wait_for(lambda: len(self.acknowledged()) >= before + 10, PATIENCE)

    def everything(self, route, **query):
        page = self.read(route, limit=1000, **query)
        return page["results"] + (self.everything(page["next"]) if page["next"] else [])

    def read(self, route, **query):
        def attempt():
            with suppress(httpx.TransportError):
                asked = {} if route.startswith("http") else query
                response = self.admin.get(route, **asked)
                return response.status_code != 503 and ok(response)

        return wait_for(attempt, PATIENCE)

    def leave_work(self):
        """Make a request that only a worker will record as expired. Returns a wait for that."""
        name = f"idler-{len(self.everything('agents'))}"
        key = ok(self.admin.post("agents", name=name, policy={"approval_expiry_seconds": 1}))["key"]
        ok(self.console.api(key).post("actions", action="promote"))
        return lambda: wait_for(
            lambda: self.everything("events", kind="approval.expired", agent=name), PATIENCE
        )

    def stop_traffic(self):
        for caller in self.callers:
            caller.stdin.close()
        assert [caller.wait(PATIENCE) for caller in self.callers] == [0, 0, 0]

    def expect_all_well(self):
        """Nothing acknowledged is lost, nothing happened twice, and nobody is blamed."""
        self.stop_traffic()
        acknowledged = self.acknowledged()
        actions = sorted(each["action"] for each in acknowledged)
        events = self.everything("events", kind="action.allowed")
        subjects = [json.loads(event["body"])["subject"] for event in events]
        assert sorted(subject.removeprefix("action:") for subject in subjects) == actions
        assert sorted(each["id"] for each in self.everything("actions", agent="trainer")) == actions
        readings = [each["id"] for each in self.everything("models/digits/readings")]
        assert sorted(readings) == sorted(each["reading"] for each in acknowledged)
        assert all(check["passed"] for check in self.everything("integrity/checks"))
        assert self.read("halt")["halted"] is False
        verified = self.console.run("ledger", "verify")
        assert verified.returncode == 0, verified.stdout + verified.stderr

    def close(self):
        for caller in self.callers:
            caller.kill()
            caller.wait()
        self.console.stop()
        if self.postgres:
            self.postgres.stop()


@pytest.fixture
def drill(bare_console, tmp_path):
    """Not yet started. It is on the embedded stack until told otherwise."""
    drill = Drill(bare_console, tmp_path)
    yield drill
    drill.close()
