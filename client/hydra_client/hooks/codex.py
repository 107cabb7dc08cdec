"""Codex. It skips a hook that is not trusted: see `codex_trust`."""

from hydra_client.hooks import questions
from hydra_client.hooks.claude import note
from hydra_client.hooks.host import Host, HostCall, Json
from hydra_client.hooks.questions import text
from hydra_client.sessions import Question


def read(sent: Json) -> HostCall:
    cwd = questions.folder(text(sent, "cwd"))
    asked = _questions(text(sent, "tool_name"), questions.arguments(sent, "tool_input"), cwd)
    return HostCall(text(sent, "session_id"), text(sent, "tool_use_id", default=""), asked)


def _questions(name: str, given: Json, cwd: str) -> list[Question]:
    match name:
        case "Bash":
            return questions.shell(text(given, "command"), cwd, text(given, "workdir", default="."))
        case "apply_patch":
            return questions.patch(text(given, "command", "input", "patch"), cwd)
        case "view_image":
            return questions.read(text(given, "path"), cwd)
    return questions.tool(name, given)


def entry(command: str, seconds: int) -> Json:
    return {"hooks": [{"type": "command", "command": command, "timeout": seconds}]}


HOST = Host("Codex", read, ("CODEX_HOME", "~/.codex"), "hooks.json", ("PreToolUse",), entry, note)
