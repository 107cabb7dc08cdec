"""Cursor. With `failClosed`, its editor takes a silent hook for a broken one, so a yes is said."""

from hydra_client.hooks import questions
from hydra_client.hooks.host import Host, HostCall, Json
from hydra_client.hooks.questions import text
from hydra_client.sessions import Question

# `preToolUse` does not name an MCP call's server. `install` hooks `beforeMCPExecution` too, which
# follows and does, and so tells the hook to pass over this server.
NOT_YET_NAMED = "(unknown)"


def read(sent: Json) -> HostCall:
    session = text(sent, "conversation_id", "session_id")
    return HostCall(session, text(sent, "tool_use_id", default=""), _questions(sent))


def _questions(sent: Json) -> list[Question]:
    event = sent.get("hook_event_name")
    if event == "beforeMCPExecution":
        server = text(sent, "mcp_server_name", default="unnamed")
        given = questions.arguments(sent, "tool_input")
        return questions.mcp(server, text(sent, "tool_name"), given)
    cwd = questions.folder(text(sent, "cwd", default=(sent.get("workspace_roots") or [None])[0]))
    if event == "beforeShellExecution":
        return questions.shell(text(sent, "command"), cwd)
    name = text(sent, "tool_name")
    given = questions.arguments(sent, "tool_input")
    if name.startswith("MCP:"):
        return questions.mcp(NOT_YET_NAMED, name.removeprefix("MCP:"), given)
    return _tool_questions(name, given, cwd)


def _tool_questions(name: str, given: Json, cwd: str) -> list[Question]:
    match name:
        case "Shell":
            within = text(given, "working_directory", "cwd", default=".")
            return questions.shell(text(given, "command"), cwd, within)
        case "Read" | "Grep" | "Glob" | "List":
            path = text(given, "file_path", "path", "target_directory", default=".")
            return questions.read(path, cwd, text(given, "glob", default="."))
        case "Write" | "StrReplace" | "Edit" if "new_string" in given:
            edits = [questions.edit(given)]
            return questions.write(text(given, "file_path", "path"), cwd, edits=edits)
        case "Write":
            content = text(given, "content", "contents", default="")
            return questions.write(text(given, "file_path", "path"), cwd, content=content)
        case "Delete":
            return questions.write(text(given, "file_path", "path"), cwd, deleted=True)
        case "ApplyPatch":
            return questions.patch(text(given, "patch", "input"), cwd)
        case "WebFetch" | "Fetch":
            return questions.fetch(text(given, "url"))
    return questions.tool(name, given)


def entry(command: str, seconds: int) -> Json:
    return {"command": command, "timeout": seconds, "failClosed": True}


def note(words: str) -> Json:
    return {"agent_message": words}


def no(reason: str) -> Json:
    return {"permission": "deny", "user_message": reason, "agent_message": reason}


EVENTS = ("preToolUse", "beforeMCPExecution")
HOST = Host(
    "Cursor",
    read,
    ("", "~/.cursor"),
    "hooks.json",
    EVENTS,
    entry,
    note,
    {"version": 1},
    yes={"permission": "allow"},
    no=no,
)
