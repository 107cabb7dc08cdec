"""The hook against a real console, and against a server that fails."""

import io
import json
import signal
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

from hydra_client.__main__ import main
from hydra_client.hooks import answering
from tests.support.calls import ok
from tests.support.servers import wait_for

PROGRAM = str(Path(sys.executable).with_name("hydra-client"))
YES = {"id": "a1", "allowed": True, "status": "allowed", "agent": "a"}
PENDING = {"id": "a1", "allowed": False, "status": "pending", "approval": "r1"}


def call(tool="Bash", **given):
    sent = {"session_id": "s", "cwd": "/app", "tool_use_id": uuid.uuid4().hex}
    return json.dumps({**sent, "tool_name": tool, "tool_input": given})


def patch(*paths):
    return call("apply_patch", command="".join(f"*** Add File: {path}\n+x\n" for path in paths))


@pytest.fixture
def hook(monkeypatch, capfd):
    """Runs it in this process. Gives the exit code and the reason."""
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    # At its deadline the hook ends its process, which here is pytest's.
    monkeypatch.setattr(answering, "GRACE", 300)

    def run(sent, *options, host="claude"):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(sent.encode())))
        monkeypatch.setattr(sys, "argv", ["hydra-client", "hook", host, *options])
        code, printed = main(), capfd.readouterr()
        if host in ("copilot", "cursor") or "approved this call" in printed.out:
            return code, json.loads(printed.out or "null")
        assert printed.out == ""
        return code, printed.err

    return run


@pytest.fixture
def connect(monkeypatch):
    def to(url, key="key"):
        monkeypatch.setenv("HYDRA_URL", url)
        monkeypatch.setenv("HYDRA_TOKEN", key)

    return to


@pytest.fixture(scope="module")
def preset(shared_console):
    return ok(shared_console.admin.post("rulebooks", name="coding", preset="coding-agent"))["name"]


@pytest.fixture
def coder(cast, connect, preset):
    ok(cast.admin.post(f"agents/{cast.name}/rulebook", rulebook=preset))
    cast.set_level("SEMI_AUTO")
    connect(cast.url, cast.key)
    return cast


def test_a_yes_is_silent_and_a_rejection_gives_its_reason(hook, coder, meanwhile):
    assert hook(call(command="make test")) == (0, "")

    meanwhile(coder.reject, "Not on main.")
    code, reason = hook(call(command="git push -f"))

    assert (code, "Not on main." in reason) == (2, True)
    assert [(each["session"], each["amendable"]) for each in coder.actions()] == [("s", False)] * 2


def test_a_request_stays_open_for_the_next_try_and_is_used_once(hook, coder):
    for _ in range(2):
        code, reason = hook(call(command="git push -f"), "--wait", "0")
        assert (code, "still waiting" in reason, "same call again" in reason) == (2, True, True)
    assert len(coder.approvals()) == 1
    coder.approve()

    fired = call(command="git push -f")
    assert [hook(fired, "--wait=0"), hook(fired, "--wait=0")] == [(0, "")] * 2
    assert hook(call(command="git push -f"), "--wait=0")[0] == 2


@pytest.mark.parametrize(
    ("host", "field"), [("claude", "hookSpecificOutput"), ("copilot", "additionalContext")]
)
def test_an_approvers_comment_is_passed_on_and_decides_nothing(hook, coder, host, field):
    assert hook(call(command="git push -f"), "--wait=0", host=host)[0] == 2
    [asked] = coder.approvals()
    yes = {"digest": asked["digest"], "comment": "Only this once."}
    ok(coder.admin.post(f"approvals/{asked['id']}/approve", **yes))

    code, said = hook(call(command="git push -f"), "--wait=0", host=host)

    assert (code, list(said)) == (0, [field])
    assert "Only this once." in str(said)
    assert "permissionDecision" not in str(said)


@pytest.mark.parametrize("glob", ["/**", "../*"])
def test_a_searchs_pattern_cannot_hide_its_folder(hook, coder, glob):
    assert hook(call("Grep", path="/home/u/.aws", glob=glob), "--wait=0")[0] == 2


def test_no_file_is_claimed_until_all_are_approved(hook, coder):
    files = ("/app/a", "/srv/b", "/srv/c")
    assert hook(patch(*files), "--wait=0", host="codex")[0] == 2
    last, first = coder.approvals()
    ok(coder.admin.post(f"approvals/{first['id']}/approve", digest=first["digest"]))
    assert hook(patch(*files), "--wait=0", host="codex")[0] == 2
    ok(coder.admin.post(f"approvals/{last['id']}/approve", digest=last["digest"]))

    assert hook(patch(*files), "--wait=0", host="codex") == (0, "")
    assert len(coder.approvals()) == 2


def test_rejecting_one_file_withdraws_the_others(hook, coder, meanwhile):
    def reject_the_first():
        first = wait_for(lambda: coder.approvals()[1:])[0]
        ok(coder.admin.post(f"approvals/{first['id']}/reject", reason="No."))

    meanwhile(reject_the_first)
    assert hook(patch("/srv/b", "/srv/c"), host="codex")[0] == 2
    assert [each["status"] for each in coder.approvals()] == ["withdrawn", "rejected"]


def test_a_stopped_session_and_a_command_past_the_limit_block(hook, coder):
    code, reason = hook(call(command="ls #" + "x" * 70_000))
    assert (code, "65,536 bytes" in reason) == (2, True)

    ok(coder.admin.post(f"agents/{coder.name}/sessions/stop", session="s", reason="It loops."))
    code, reason = hook(call(command="ls"))
    assert (code, "It loops." in reason) == (2, True)


def test_copilot_and_cursor_are_answered_in_their_own_json(hook, scripted, connect):
    connect(scripted((201, YES), (201, YES), (403, {"code": "denied", "detail": "No."})).url)
    sent, reason = call(command="ls"), "Hydra Console blocked this call. No."

    assert hook(sent, host="copilot") == (0, None)
    assert hook(sent, host="cursor") == (0, {"permission": "allow"})
    assert hook(sent, host="copilot")[1]["permissionDecisionReason"] == reason
    assert hook(sent, host="cursor")[1]["agent_message"] == reason


def test_only_the_named_server_is_left_to_the_gateway(hook, scripted, connect):
    server = scripted((201, YES))
    connect(server.url)
    for name in ("db", "db2"):
        assert hook(call(f"mcp__{name}__run"), "--gateway", "db") == (0, "")
    assert [json.loads(each.body)["action"] for each in server.requests] == ["mcp.db2.run"]


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ([(503, {"code": "system_halted", "detail": "It is halted."})], "It is halted."),
        ([(200, b"<html>")], "not as a Hydra Console"),
        ([(201, {**YES, "allowed": "yes"})], "not as a Hydra Console"),
        ([(202, PENDING), (200, {})], "The request is None"),
        ([(202, PENDING), (200, {"status": "approved"}), (200, {})], "did not confirm"),
    ],
)
def test_no_other_answer_is_a_yes(hook, scripted, connect, script, cause):
    connect(scripted(*script).url)
    code, reason = hook(call(command="ls"))
    assert (code, cause in reason) == (2, True), reason


@pytest.mark.parametrize(
    ("sent", "options", "cause"),
    [
        ("", [], "not JSON"),
        ("[]", [], "not a JSON object"),
        ("[" * 100_000, [], "RecursionError"),
        (call(command="ls"), ["--wait", "nan"], "--wait takes"),
        (call(command="ls"), ["--wiat", "1"], "Usage"),
        (call(command="ls"), ["--key-file", "missing"], "Cannot read missing"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_bad_input_and_a_crash_block(hook, scripted, connect, sent, options, cause):
    connect(scripted((201, YES)).url)
    code, reason = hook(sent, *options)
    assert (code, cause in reason) == (2, True), reason


def test_a_missing_setting_blocks(hook, connect):
    connect("")
    code, reason = hook(call(command="ls"))
    assert (code, "Set HYDRA_URL" in reason) == (2, True)


def test_a_hanging_console_and_a_signal_block(scripted):
    server = scripted(lambda handler: handler.server.closing.wait(60))
    env = {"HYDRA_URL": server.url, "HYDRA_TOKEN": "key"}
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "env": env}
    with (
        subprocess.Popen([PROGRAM, "hook", "claude", "--wait", "0"], **pipes) as late,
        subprocess.Popen([PROGRAM, "hook", "claude"], **pipes) as ended,
    ):
        for process in (late, ended):
            process.stdin.write(call(command="ls"))
            process.stdin.close()
        wait_for(lambda: len(server.requests) >= 2)
        ended.terminate()

        assert (ended.wait(60), "interrupted" in ended.stderr.read()) == (2, True)
        assert (late.wait(60), "more than 5 s" in late.stderr.read()) == (2, True)


def test_an_allowed_call_loads_nothing_slow(scripted):
    env = {"HYDRA_URL": scripted((201, YES)).url, "HYDRA_TOKEN": "key"}
    command = [sys.executable, "-X", "importtime", PROGRAM, "hook", "claude"]
    done = subprocess.run(command, input=call(command="ls"), env=env, text=True, stderr=-1)

    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, "hydra_client.sessions" in loaded) == (0, True)
    assert not loaded & {"argparse", "asyncio", "dataclasses", "logging", "decimal"}
