"""Gemini CLI."""

import re

from hydra_client.hooks import questions
from hydra_client.hooks.host import Host, HostCall, Json
from hydra_client.hooks.questions import text
from hydra_client.sessions import Question


def read(sent: Json) -> HostCall:
    given = questions.arguments(sent, "tool_input")
    if server := sent.get("mcp_context"):
        asked = questions.mcp(text(server, "server_name"), text(server, "tool_name"), given)
    else:
        asked = _questions(text(sent, "tool_name"), given, questions.folder(text(sent, "cwd")))
    return HostCall(text(sent, "session_id"), text(sent, "timestamp", default=""), asked)


def _questions(name: str, given: Json, cwd: str) -> list[Question]:
    within = text(given, "dir_path", default=".")
    match name:
        case "run_shell_command":
            return questions.shell(text(given, "command"), cwd, within)
        case "read_file":
            return questions.read(text(given, "file_path"), cwd)
        case "read_many_files":
            return questions.read(given.get("include"), cwd)
        case "list_directory" | "glob" | "grep_search" | "search_file_content":
            return questions.read(within, cwd, text(given, "include_pattern", default="."))
        case "write_file":
            content = text(given, "content", default="")
            return questions.write(text(given, "file_path"), cwd, content=content)
        case "replace":
            return questions.write(text(given, "file_path"), cwd, edits=[questions.edit(given)])
        case "web_fetch" if urls := re.findall(r"\w+://\S+", text(given, "url", "prompt")):
            return [each for url in dict.fromkeys(urls) for each in questions.fetch(url)]
    return questions.tool(name, given)


def entry(command: str, seconds: int) -> Json:
    hook = {"name": "hydra-console", "type": "command", "command": command}
    return {"hooks": [{**hook, "timeout": seconds * 1000}]}


def note(words: str) -> Json:
    """Before a tool runs, only a refusal reaches its model. This is shown to its user."""
    return {"systemMessage": words}


FOLDER = ("GEMINI_CLI_HOME", "~")
HOST = Host("Gemini CLI", read, FOLDER, ".gemini/settings.json", ("BeforeTool",), entry, note)
