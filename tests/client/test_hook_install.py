"""Installing into a throwaway home, with a scripted console."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from hydra_client import cli

YES = {"id": "a1", "allowed": True, "status": "allowed", "agent": "coder"}
SENT = {"session_id": "s", "cwd": "/app", "tool_name": "Unheard", "tool_input": {}}
THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "lint é"}]}
SETTINGS = {
    "claude": (".claude/settings.json", "PreToolUse", {"timeout": 90, "onFailure": "block"}),
    "codex": (".codex/hooks.json", "PreToolUse", {"timeout": 90}),
    "gemini": (".gemini/settings.json", "BeforeTool", {"timeout": 90_000}),
    "copilot": (".copilot/hooks/hydra-console.json", "preToolUse", {"timeoutSec": 90}),
    "cursor": (".cursor/hooks.json", "preToolUse", {"timeout": 90, "failClosed": True}),
}


@pytest.fixture
def server(scripted):
    return scripted((201, YES))


@pytest.fixture
def home(tmp_path, monkeypatch, server):
    """The whole environment is replaced, so that no variable leads to a real host's settings."""
    home = tmp_path / "a home"
    home.mkdir()
    shutil.copy(Path(sys.executable).with_name("hydra-client"), home)
    env = {"HOME": str(home), "HYDRA_URL": server.url, "HYDRA_TOKEN": "the-key"}
    for name in list(os.environ):
        monkeypatch.delenv(name)
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(sys, "argv", [str(home / "hydra-client")])
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    return home


def saved(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def hook(*words):
    return cli.main(["hook", *words])


@pytest.mark.parametrize("host", SETTINGS)
def test_the_installed_line_asks_blocks_without_its_program_and_leaves_no_trace(home, server, host):
    file, event, options = SETTINGS[host]
    before = {"version": 1, "theme": "dark", "hooks": {event: [THEIRS], "Stop": [THEIRS]}}
    path = saved(home / file, "\ufeff" + json.dumps(before, indent=4).replace("\n", "\r\n"))

    assert (hook("install", host), hook("install", host, "--wait", "60")) == (0, 0)

    theirs, ours = json.loads(path.read_text())["hooks"][event]
    ours = ours.get("hooks", [ours])[0]
    assert (theirs, options.items() <= ours.items()) == (THEIRS, True)
    assert ("--gateway '(unknown)'" in str(ours.get("command"))) == (host == "cursor")
    key_file = home / f".config/hydra-client/{host}.json"
    holders = [each for each in home.rglob("*") if each.is_file() and "the-key" in each.read_text()]
    assert (holders, key_file.stat().st_mode & 0o777) == ([key_file], 0o600)

    def fire():
        line, env = ours.get("command") or ours["bash"], {"HYDRA_URL": "ignored"}
        sent = json.dumps(SENT)
        return subprocess.run(line, shell=True, input=sent, env=env, text=True, capture_output=True)

    assert fire().returncode == 0
    assert [json.loads(each.body)["action"] for each in server.requests][1:] == [
        "shell",
        "tool.Unheard",
    ]
    (home / "hydra-client").unlink()
    assert (fire().returncode, "did not allow" in fire().stderr) == (2, True)

    assert hook("uninstall", host) == 0
    assert (json.loads(path.read_text()), key_file.exists()) == (before, False)


def test_codex_is_told_to_trust_the_hook_and_the_rest_of_its_file_stays(home):
    theirs = '# Mine\nmodel = "x"\n'
    config = saved(home / ".codex/config.toml", theirs)
    saved(home / ".codex/hooks.json", json.dumps({"hooks": {"PreToolUse": [THEIRS]}}))

    def trusted():
        return tomllib.loads(config.read_text())["hooks"]["state"]

    hook("install", "codex")
    first = trusted()
    hook("install", "codex", "--wait", "5")
    assert list(trusted()) == [f"{home}/.codex/hooks.json:pre_tool_use:1:0"]
    assert trusted() != first
    hook("uninstall", "codex")
    assert config.read_text() == theirs


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("hooks.json", "{ // mine\n}", "Comments would be lost"),
        ("hooks.json", '{"a": 1, "a": 2}', "a key is repeated"),
        ("hooks.json", "[]", "not laid out"),
        ("hooks.json", '{"hooks": {"PreToolUse": {}}}', "not a list"),
        ("hooks.json", b'{"a": "\xe9"}', "not UTF-8"),
        ("config.toml", "hooks = {}", "cannot be added to"),
    ],
)
def test_settings_that_cannot_be_kept_whole_are_left_alone(home, capsys, file, content, cause):
    path = saved(home / ".codex" / file, content)
    before = path.read_bytes()

    assert hook("install", "codex") == 2

    assert cause in capsys.readouterr().err
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], before)


@pytest.mark.parametrize(
    ("answer", "code", "installed", "told"),
    [
        ((403, {"code": "denied", "detail": "Unknown."}), 0, True, "Give the agent a rulebook"),
        ((403, {"code": "forbidden", "detail": "Only an agent."}), 77, False, "Only an agent."),
        ((200, b"<html>"), 69, True, "can run no tool"),
    ],
)
def test_the_test_calls_outcome_is_told(home, server, capsys, answer, code, installed, told):
    server.script[:] = [answer]
    assert hook("install", "claude") == code
    assert told in "".join(capsys.readouterr())
    assert [(home / name).exists() for name in (".claude", ".config")] == [installed] * 2


def test_a_linked_file_stays_a_link_and_keeps_its_mode(home, capsys):
    target = saved(home / "dotfiles/claude.json", "")
    target.chmod(0o640)
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").symlink_to(target)
    assert (hook("uninstall", "claude"), "not installed" in capsys.readouterr().out) == (0, True)

    hook("install", "claude", "--gateway", "db")

    assert ("--gateway db" in target.read_text(), target.stat().st_mode & 0o777) == (True, 0o640)
    hook("uninstall", "claude")
    assert json.loads(target.read_text()) == {}
