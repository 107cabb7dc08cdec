"""Claude Code."""

from hydra_client.hooks import questions
from hydra_client.hooks.host import Host, HostCall, Json
from hydra_client.hooks.questions import text
from hydra_client.sessions import Question


def read(sent: Json) -> HostCall:
    cwd = questions.folder(text(sent, "cwd"))
    asked = _questions(text(sent, "tool_name"), questions.arguments(sent, "tool_input"), cwd)
    return HostCall(text(sent, "session_id"), text(sent, "tool_use_id", default=""), asked)


def _questions(name: str, given: Json, cwd: str) -> list[Question]:
    match name:
        case "Bash" | "Monitor" if name == "Bash" or "command" in given:
            return questions.shell(text(given, "command"), cwd)
        case "Read" | "NotebookRead":
            return questions.read(text(given, "file_path", "notebook_path"), cwd)
        case "Grep" | "Glob" | "LS":
            pattern = text(given, "glob", default=".")
            return questions.read(text(given, "path", default="."), cwd, pattern)
        case "Write":
            content = text(given, "content", default="")
            return questions.write(text(given, "file_path"), cwd, content=content)
        case "Edit" | "MultiEdit":
            edits = [questions.edit(each) for each in given.get("edits", [given])]
            return questions.write(text(given, "file_path"), cwd, edits=edits)
        case "NotebookEdit":
            cell = {key: value for key, value in given.items() if key != "notebook_path"}
            return questions.write(text(given, "notebook_path"), cwd, cell=cell)
        case "WebFetch":
            return questions.fetch(text(given, "url"))
    return questions.tool(name, given)


def entry(command: str, seconds: int) -> Json:
    return {
        "hooks": [{"type": "command", "command": command, "timeout": seconds, "onFailure": "block"}]
    }


def note(words: str) -> Json:
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", "additionalContext": words}}


FOLDER = ("CLAUDE_CONFIG_DIR", "~/.claude")
HOST = Host("Claude Code", read, FOLDER, "settings.json", ("PreToolUse",), entry, note)
