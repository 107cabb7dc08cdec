"""An operator's slip is prevented, or named in one line."""

import os
import signal
import subprocess
from urllib.request import getproxies_environment

import pytest

from guardrails.secret_files import write_secret
from hydra_console.cli import supervisor
from tests.support.console import PROGRAM
from tests.support.servers import wait_for


def test_a_second_serve_is_refused_and_a_moved_folder_stops_the_first(bare_console):
    console = bare_console.start()

    second = console.run("serve", "--port", 0)

    assert (second.returncode, second.stderr.count("\n")) == (1, 1), second.stderr
    assert f"running already, at {console.url}" in second.stderr
    assert (console.home / "address").read_text() == console.url

    console.home.rename(console.home.with_name("elsewhere"))

    assert console.process.wait(60) == 1
    assert "was moved, replaced or deleted" in console.output.splitlines()[-1]
    assert not console.home.exists()


def test_ctrl_c_lets_a_migration_finish(bare_console):
    command, database = [PROGRAM, "serve", "--port", "0"], bare_console.home / "console.sqlite3"
    with subprocess.Popen(command, env=bare_console.env, stderr=subprocess.PIPE) as serve:
        wait_for(database.exists)
        serve.send_signal(signal.SIGINT)
        _, said = serve.communicate(timeout=120)

    assert (serve.returncode, said) == (130, b"Stopping as soon as the database is up to date.\n")
    assert bare_console.run("migrate", "--check").returncode == 0


def test_a_key_belongs_to_the_owner_of_its_folder_though_root_made_it(tmp_path):
    owner = os.geteuid() or 65534  # only root can write in another user's folder
    os.chown(tmp_path, owner, -1)

    write_secret(tmp_path / "key", b"secret")

    assert (tmp_path / "key").stat().st_uid == owner


@pytest.mark.parametrize("system", [{}, {"https": "http://127.0.0.1:3128"}])
def test_no_forked_child_has_to_ask_the_system_for_its_proxies(monkeypatch, system):
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(supervisor, "getproxies", lambda: system)  # as macOS answers

    supervisor._settle_proxies()

    assert getproxies_environment() == {"no": "localhost,127.0.0.1", **system}
