"""The real thing: `hydra-console serve`, in processes of its own."""

import json
import os
import re
import shutil
import subprocess
import sys
from functools import cached_property
from pathlib import Path

import httpx
import pytest

from tests.support import servers
from tests.support.calls import Api, through_http

PROGRAM = str(Path(sys.executable).with_name("hydra-console"))


class Console:
    """A data folder, the commands that work on it, and a server once `start` is called."""

    def __init__(self, folder):
        self.home, self.log = folder / "home", folder / "serve.log"
        inherited = ("DJANGO_SETTINGS_MODULE", "DATABASE_URL")
        self.env = {name: value for name, value in os.environ.items() if name not in inherited}
        self.env["HYDRA_HOME"] = str(self.home)
        self.port = servers.free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url, timeout=60, trust_env=False)
        self.process = self.redis = None

    def use_production_stack(self, *like):
        if not self.redis:
            self.redis = servers.Redis().start()
            self.env["DATABASE_URL"] = servers.new_postgres_database(*like)
            self.env["REDIS_URL"] = self.redis.url()
        return self

    def run(self, *arguments, **options):
        """Run a command to its end."""
        command = [PROGRAM, *map(str, arguments)]
        options = {"env": self.env, "capture_output": True, "text": True, "timeout": 120, **options}
        return subprocess.run(command, **options)

    def start(self, *options):
        command = [PROGRAM, "serve", "--port", str(self.port), *options]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, env=self.env, stdout=log, stderr=log)
        servers.wait_for(lambda: "Ctrl-C" in self.output or self.process.poll() is not None, 180)
        assert self.process.poll() is None, self.output
        return self

    def stop(self):
        if self.process:
            servers.stop_process(self.process)

    def close(self):
        self.http.close()
        self.stop()
        if self.redis:
            self.redis.stop()

    @property
    def output(self):
        return self.log.read_text()

    @property
    def sign_in_link(self):
        return servers.wait_for(lambda: re.search(r"one-time link: (\S+)", self.output))[1]

    def add_person(self, name, role):
        """Return their name, role, token and invite_url."""
        done = self.run("user", "add", name, "--role", role, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def api(self, token):
        return Api(through_http(self.http), token)

    @cached_property
    def admin(self):
        """The API, as an admin called `admin`."""
        return self.api(self.add_person("admin", "admin")["token"])


@pytest.fixture(scope="session")
def migrated_home(tmp_path_factory):
    """Migrating takes seconds, so it is done once and copied."""
    template = Console(tmp_path_factory.mktemp("template"))
    done = template.run("migrate")
    assert done.returncode == 0, done.stderr
    return template.home


@pytest.fixture(scope="session")
def migrated_postgres(tmp_path_factory):
    """The same for PostgreSQL: the URL of a database that serves as a template."""
    template = Console(tmp_path_factory.mktemp("template"))
    template.env["DATABASE_URL"] = servers.new_postgres_database()
    done = template.run("migrate")
    assert done.returncode == 0, done.stderr
    return template.env["DATABASE_URL"]


@pytest.fixture
def bare_console(tmp_path_factory):
    """A console of which nothing exists yet, on SQLite and the embedded broker."""
    console = Console(tmp_path_factory.mktemp("console"))
    yield console
    console.close()


@pytest.fixture
def idle_console(bare_console, request):
    """An empty console that has not been started, on the stack under test."""
    if servers.PRODUCTION_STACK:
        bare_console.use_production_stack(request.getfixturevalue("migrated_postgres"))
    else:
        shutil.copytree(request.getfixturevalue("migrated_home"), bare_console.home)
    return bare_console


@pytest.fixture
def console(idle_console):
    """An empty console, running. It must log no traceback."""
    yield idle_console.start()
    assert "Traceback" not in idle_console.output
