import json
import os
import subprocess
import sys

import pytest
from django.core.management import CommandError, call_command

from guardrails.accounts import people
from guardrails.ledger.queries import current_halt
from guardrails.refusals import InvalidError, SetupError
from hydra_console import demo
from tests.support.calls import ok


def test_a_person_added_from_the_shell_gets_a_working_token(api, capsys):
    call_command("user", "add", "on-call", "--role", "supervisor", "--json")

    added = json.loads(capsys.readouterr().out)
    assert set(added) == {"name", "role", "token", "invite_url"}
    assert ok(api(added["token"]).get("me")) == {"name": "on-call", "role": "supervisor"}


def test_an_unknown_role_is_answered_with_the_words_to_type():
    with pytest.raises(CommandError, match=r"choose from '?admin'?, '?supervisor'?, '?viewer"):
        call_command("user", "add", "on-call", "--role", "boss")


def test_the_shell_resets_a_password(admin, capsys):
    call_command("user", "reset", "admin")

    assert "/join/" in capsys.readouterr().out
    with pytest.raises(InvalidError, match="no person 'nobody'"):
        call_command("user", "reset", "nobody")


def test_the_shell_halts(admin):
    call_command("halt", "--reason", "Smoke")

    assert (current_halt().reason, current_halt().actor) == ("Smoke", "system:shell")


def test_halting_the_wrong_folder_is_an_error_and_creates_nothing(bare_console):
    done = bare_console.run("halt", "--reason", "Smoke")

    assert (done.returncode, "There is no console in" in done.stderr) == (1, True)
    assert not bare_console.home.exists()


def test_an_unreachable_database_gets_one_line(bare_console):
    bare_console.env["DATABASE_URL"] = f"postgresql://u:hunter2@127.0.0.1:{bare_console.port}/db"

    done = bare_console.run("halt", "--reason", "Smoke")

    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "The database cannot be used" in done.stderr
    assert "hunter2" not in done.stderr


def test_a_restart_of_the_demo_keeps_its_password(db, monkeypatch):
    monkeypatch.setattr(demo, "SCENES", [])
    demo.open_demo()
    admin = people.accept_invitation(secret=demo.open_demo(), password="a long enough phrase")

    assert demo.open_demo() is None
    admin.refresh_from_db()
    assert admin.check_password("a long enough phrase")


def test_the_demo_refuses_real_data(agent):
    with pytest.raises(SetupError, match="holds real data"):
        demo.open_demo()


def test_manage_py_offers_the_same_commands(bare_console, request):
    manage = [sys.executable, request.config.rootpath / "manage.py"]

    listed = subprocess.run(manage, env=bare_console.env, capture_output=True, text=True).stdout

    assert listed == bare_console.run("--help").stdout
    assert "Halt the system" in listed


def test_a_clash_with_guardrails_ai_is_noticed(bare_console, tmp_path):
    metadata = tmp_path / "guardrails_ai-1.0.dist-info" / "METADATA"
    metadata.parent.mkdir()
    metadata.write_text("Name: guardrails-ai\nVersion: 1.0\n")
    bare_console.env["PYTHONPATH"] = os.fspath(tmp_path)

    done = bare_console.run("serve", "--port", "0")

    assert (done.returncode, "guardrails-ai is installed" in done.stderr) == (1, True)
