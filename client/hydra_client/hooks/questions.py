"""The actions that every host's tools become, so that one rulebook serves them all."""

import hashlib
import json
import os
import re
from typing import Any

from hydra_client.errors import UsageError
from hydra_client.hooks.host import Json
from hydra_client.sessions import Question

LARGEST_CHANGE = 48_000  # bytes of JSON; the console takes 65,536 for all of the details
PREVIEW = 4000  # characters
_PATCHED_FILE = r"(?m)^[^\S\n]*\*\*\* (?:Add|Update|Delete) File: (.+)$"
_MOVED_TO = r"(?m)^[^\S\n]*\*\*\* Move to: (.+)$"


def text(given: Json, *names: str, default: str | None = None) -> str:
    """The first of these fields that is filled in."""
    value = next((given[name] for name in names if given.get(name) not in (None, "")), default)
    if not isinstance(value, str):
        raise UsageError(f"The host's input has no text called `{names[0]}`.")
    return value


def arguments(given: Json, name: str) -> Json:
    """Some hosts send a tool's arguments as JSON inside a text, and a patch as the text itself."""
    value = given.get(name)
    if isinstance(value, str):
        value = json.loads(value) if value.lstrip().startswith("{") else {"input": value}
    if not isinstance(value, dict):
        raise UsageError(f"The host's input has no object called `{name}`.")
    return value


def folder(cwd: str) -> str:
    if not os.path.isabs(cwd):
        raise UsageError("The host's `cwd` is not an absolute path.")
    return os.path.realpath(cwd)


def resolved(path: str, cwd: str) -> str:
    return os.path.realpath(os.path.join(cwd, os.path.expanduser(path)))


def shell(command: str, cwd: str, within: str = ".") -> list[Question]:
    return [Question("shell", {"command": command, "cwd": resolved(within, cwd)})]


def read(paths: Any, cwd: str, pattern: str = ".") -> list[Question]:
    """A search that is narrowed to a `pattern` of names reads those, such as `.env*`."""
    paths = paths if isinstance(paths, list) and paths else [paths]
    if not all(isinstance(path, str) for path in paths):
        raise UsageError("The host's input has a path that is no text.")
    # A pattern such as `/**` leads out of the folder, and a host may still search the folder.
    names = [".", pattern] if pattern.startswith(("/", "~")) or ".." in pattern else [pattern]
    found = [resolved(name, resolved(path, cwd)) for path in paths for name in names]
    return [Question("read", {"path": path, "cwd": cwd}) for path in dict.fromkeys(found)]


def write(path: str, cwd: str, **change: Any) -> list[Question]:
    """The change is `content`, `edits` (each with `old` and `new`), `patch` or `deleted`."""
    whole = json.dumps(change, sort_keys=True)
    if len(whole) > LARGEST_CHANGE:
        body = change.get("content") or change.get("patch") or whole
        digest = hashlib.sha256(body.encode(errors="surrogatepass")).hexdigest()
        change = {"preview": body[:PREVIEW], "characters": len(body), "sha256": digest}
    return [Question("write", {"path": resolved(path, cwd), "cwd": cwd, **change})]


def edit(given: Json, old: str = "old_string", new: str = "new_string") -> Json:
    found = {"old": text(given, old, default=""), "new": text(given, new, default="")}
    everywhere = given.get("replace_all") or given.get("allow_multiple")
    return {**found, "everywhere": True} if everywhere else found


def patch(whole: str, cwd: str) -> list[Question]:
    """A patch in the `apply_patch` format: a write for each file, and for where one is moved to."""
    starts = list(re.finditer(_PATCHED_FILE, whole))
    if not starts:
        raise UsageError("The patch names no file.")
    found = []
    for start, end in zip(starts, [*(each.start() for each in starts[1:]), None], strict=True):
        part = whole[start.start() : end]
        for path in [start[1], *re.findall(_MOVED_TO, part)]:
            found += write(path.strip(), cwd, patch=part)
    return found


def fetch(url: str) -> list[Question]:
    return [Question("fetch", {"url": url})]


def mcp(server: str, name: str, given: Json) -> list[Question]:
    return [Question(f"mcp.{server}.{name}", given)]


def tool(name: str, given: Json) -> list[Question]:
    if name.startswith("mcp__"):
        server, _, name = name.removeprefix("mcp__").partition("__")
        return mcp(server, name, given)
    return [Question(f"tool.{name}", given)]
