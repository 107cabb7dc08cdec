"""What each host sends becomes the same actions. `script/check-hooks` made the recordings."""

import hashlib
import json
from pathlib import Path

import pytest

from hydra_client import UsageError
from hydra_client.hooks.host import host_named, sender

RECORDED = Path(__file__).with_name("hosts") / "recorded"


def recorded(host):
    return [json.loads(line) for line in (RECORDED / f"{host}.jsonl").read_text().splitlines()]


def asked(host, tool, given, cwd="/app", **more):
    sent = {"session_id": "s", "cwd": cwd, "tool_name": tool, "tool_input": given, **more}
    return [tuple(each) for each in host_named(host).read(sent).questions]


def file(action, path, **change):
    return action, {"path": path, "cwd": "/app", **change}


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "copilot"])
def test_the_recorded_calls_of_a_real_host(host):
    # Copilot also ran the hook for Claude Code, and each such call must be the same call.
    calls = [
        sender("claude" if host == "copilot" and "tool_name" in sent else host, sent).read(sent)
        for sent in recorded(host)
    ]
    distinct = [call for at, call in enumerate(calls) if call not in calls[:at]]

    assert len({call.session for call in calls}) == 1
    assert len({call.id for call in calls}) == 7
    assert len(calls) > 7 if host == "copilot" else len(calls) == 7
    touch, _, _, create, read, change, note = [call.questions[0] for call in distinct]
    cwd, path = f"/app/{host}", f"/app/{host}/a.txt"
    assert touch == ("shell", {"command": "touch allowed", "cwd": cwd})
    assert read == ("read", {"path": path, "cwd": cwd})
    assert note == ("mcp.notes.add_note", {"text": "A note."})
    for write, text in ((create, "one"), (change, "two")):
        assert (write.action, write.details["path"]) == ("write", path)
        assert text in json.dumps(write.details)


EDIT = {"old_string": "a", "new_string": "b"}
EDITED = file("write", "/app/x", edits=[{"old": "a", "new": "b"}])
PATCH = "*** Add File: x\n+a\n"
PATCHED = file("write", "/app/x", patch=PATCH)
FETCH = ("fetch", {"url": "https://example.org"})
IN_LIB = ("shell", {"command": "ls", "cwd": "/app/lib"})


@pytest.mark.parametrize(
    ("host", "tool", "given", "expected"),
    [
        ("claude", "Grep", {"pattern": "K", "glob": ".env*"}, [file("read", "/app/.env*")]),
        ("claude", "MultiEdit", {"file_path": "x", "edits": [EDIT]}, [EDITED]),
        ("claude", "NotebookEdit", {"notebook_path": "x"}, [file("write", "/app/x", cell={})]),
        ("claude", "Monitor", {"command": "ls"}, [("shell", {"command": "ls", "cwd": "/app"})]),
        ("claude", "WebFetch", FETCH[1], [FETCH]),
        ("claude", "Unheard", {"a": 1}, [("tool.Unheard", {"a": 1})]),
        ("gemini", "run_shell_command", {"command": "ls", "dir_path": "lib"}, [IN_LIB]),
        ("gemini", "glob", {"dir_path": "lib"}, [file("read", "/app/lib")]),
        (
            "gemini",
            "read_many_files",
            {"include": ["a", "/b"]},
            [file("read", "/app/a"), file("read", "/b")],
        ),
        ("gemini", "web_fetch", {"prompt": "Read https://example.org now"}, [FETCH]),
        ("gemini", "web_fetch", {"prompt": "x"}, [("tool.web_fetch", {"prompt": "x"})]),
        ("copilot", "grep", '{"paths": ["/b"]}', [file("read", "/b")]),
        ("copilot", "apply_patch", PATCH, [PATCHED]),
        ("copilot", "web_fetch", FETCH[1], [FETCH]),
        ("copilot", "my-server-get_x", {}, [("mcp.my-server.get_x", {})]),
        ("copilot", "skill", {}, [("tool.skill", {})]),
        ("cursor", "Shell", {"command": "ls", "working_directory": "lib"}, [IN_LIB]),
        ("cursor", "Read", {"file_path": "x"}, [file("read", "/app/x")]),
        ("cursor", "Write", {"path": "x", "contents": "a"}, [file("write", "/app/x", content="a")]),
        ("cursor", "StrReplace", {"path": "x", **EDIT}, [EDITED]),
        ("cursor", "Delete", {"path": "x"}, [file("write", "/app/x", deleted=True)]),
        ("cursor", "ApplyPatch", PATCH, [PATCHED]),
        ("cursor", "WebFetch", FETCH[1], [FETCH]),
        ("cursor", "Task", {}, [("tool.Task", {})]),
        ("cursor", "MCP:add", {}, [("mcp.(unknown).add", {})]),
    ],
)
def test_other_tools(host, tool, given, expected):
    assert asked(host, tool, given) == expected


def test_cursors_own_events_also_through_the_hook_for_claude_code():
    def read(event, **sent):
        sent |= {"conversation_id": "c", "cursor_version": "3", "workspace_roots": ["/app/lib"]}
        return sender("claude", sent).read({"hook_event_name": event, **sent})

    mcp = read("beforeMCPExecution", mcp_server_name="db", tool_name="run", tool_input='{"a": 1}')
    assert (mcp.session, mcp.questions) == ("c", [("mcp.db.run", {"a": 1})])
    assert read("beforeShellExecution", command="ls", cwd="").questions == [IN_LIB]


def test_copilots_server_is_told_from_its_tool_by_its_settings(tmp_path):
    (tmp_path / ".mcp.json").write_text('{"mcpServers": {"a": {}, "a-b": {}}}')
    assert asked("copilot", "a-b-get-sum", {}, str(tmp_path))[0][0] == "mcp.a-b.get-sum"


def test_a_patch_is_judged_for_each_file_and_for_where_one_is_moved():
    patch = "*** Begin Patch\n*** Update File: a\r\n*** Move to: ../b\n-x\n  *** Delete File: /c\n"
    found = asked("codex", "apply_patch", {"command": patch})
    assert [details["path"] for _, details in found] == ["/app/a", "/b", "/c"]


def test_a_link_is_resolved(tmp_path):
    (tmp_path / "inside").symlink_to("/srv")
    [(_, details)] = asked("claude", "Write", {"file_path": "inside/new"}, str(tmp_path))
    assert details["path"] == "/srv/new"


def test_a_large_file_goes_as_a_preview_and_a_digest_but_a_command_goes_whole():
    text = "😀" * 100_000
    [(_, details)] = asked("claude", "Write", {"file_path": "x", "content": text})

    assert details["sha256"] == hashlib.sha256(text.encode()).hexdigest()
    assert text.startswith(details["preview"])
    assert len(json.dumps(details)) < 65_536
    assert asked("claude", "Bash", {"command": text})[0][1]["command"] == text


@pytest.mark.parametrize(
    ("host", "tool", "given", "cwd", "cause"),
    [
        ("claude", "Bash", {"command": ["ls"]}, "/app", "no text called `command`"),
        ("claude", "Bash", None, "/app", "no object called `tool_input`"),
        ("claude", "Bash", {"command": "ls"}, "app", "not an absolute path"),
        ("codex", "apply_patch", {"command": "x"}, "/app", "names no file"),
        ("gemini", "read_many_files", {"include": [1]}, "/app", "no text"),
        ("vim", "Bash", {}, "/app", "must be one of"),
    ],
)
def test_bad_input_is_refused_with_its_cause(host, tool, given, cwd, cause):
    with pytest.raises(UsageError, match=cause):
        asked(host, tool, given, cwd)
