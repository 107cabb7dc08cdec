"""GitHub Copilot CLI. For a hook in Claude Code's settings, it renames the fields and the tools."""

import contextlib
import json
import os
from datetime import datetime

from hydra_client.hooks import questions
from hydra_client.hooks.host import Host, HostCall, Json
from hydra_client.hooks.questions import text
from hydra_client.sessions import Question

FOLDER = ("COPILOT_HOME", "~/.copilot")
OWN_NAMES = {
    "Bash": "bash", "Read": "view", "Write": "create", "Edit": "edit", "Grep": "grep",
    "Glob": "glob", "WebFetch": "web_fetch", "WebSearch": "web_search", "Agent": "task",
    "Task": "task", "AskUserQuestion": "ask_user", "TodoWrite": "update_todo",
}  # fmt: skip


def read(sent: Json) -> HostCall:
    name = text(sent, "toolName", "tool_name")
    given = questions.arguments(sent, "toolArgs" if "toolName" in sent else "tool_input")
    asked = _questions(OWN_NAMES.get(name, name), given, questions.folder(text(sent, "cwd")))
    # It gives a call no id, but both forms of its input bear the same moment.
    moment = sent.get("timestamp") or ""
    if moment and isinstance(moment, str):
        moment = round(datetime.fromisoformat(moment).timestamp() * 1000)
    return HostCall(text(sent, "sessionId", "session_id"), str(moment), asked)


def _questions(name: str, given: Json, cwd: str) -> list[Question]:
    match name:
        case "bash" | "write_bash":
            return questions.shell(text(given, "command", "input"), cwd)
        case "view":
            return questions.read(text(given, "path", "file_path"), cwd)
        case "grep" | "rg" | "glob":
            paths = given.get("paths") or given.get("path") or "."
            return questions.read(paths, cwd, text(given, "glob", default="."))
        case "create":
            content = text(given, "file_text", "content", default="")
            return questions.write(text(given, "path", "file_path"), cwd, content=content)
        case "edit" | "apply_patch" if "input" in given and "path" not in given:
            return questions.patch(text(given, "input"), cwd)
        case "edit":
            edits = [questions.edit(given, "old_str", "new_str")]
            return questions.write(text(given, "path", "file_path"), cwd, edits=edits)
        case "web_fetch":
            return questions.fetch(text(given, "url"))
    if "-" not in name:
        return questions.tool(name, given)
    # An MCP tool is called SERVER-TOOL, and either name may hold a dash of its own.
    known = [server for server in _servers(cwd) if name.startswith(f"{server}-")]
    server = max(known, key=len, default=name.rpartition("-")[0])
    return questions.mcp(server, name[len(server) + 1 :], given)


def _servers(cwd: str) -> list[str]:
    home = os.path.expanduser(os.environ.get(FOLDER[0]) or FOLDER[1])
    found: list[str] = []
    for path in (f"{home}/mcp-config.json", f"{cwd}/.mcp.json", f"{cwd}/.github/mcp.json"):
        with contextlib.suppress(OSError, ValueError, KeyError), open(path, "rb") as file:
            found += json.load(file)["mcpServers"]
    return found


def entry(command: str, seconds: int) -> Json:
    return {"type": "command", "bash": command, "timeoutSec": seconds}


def note(words: str) -> Json:
    return {"additionalContext": words}


def no(reason: str) -> Json:
    """It shows the model this reason, and not the one on standard error."""
    return {"permissionDecision": "deny", "permissionDecisionReason": reason}


HOST = Host(
    "Copilot CLI",
    read,
    FOLDER,
    "hooks/hydra-console.json",
    ("preToolUse",),
    entry,
    note,
    {"version": 1},
    no=no,
)
