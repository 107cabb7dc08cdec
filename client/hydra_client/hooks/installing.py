"""`hydra-client hook install` and `uninstall`. Whatever else is in the host's settings stays."""

import json
import math
import os
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hydra_client.errors import DeniedError, HydraError, RefusedError, UsageError
from hydra_client.hooks import codex_trust, cursor, files, questions
from hydra_client.hooks.answering import LONGEST_WAIT, connect
from hydra_client.hooks.host import Host, Json, host_named
from hydra_client.sessions import ToolCall
from hydra_client.transport import Transport

WAIT = 300.0
MARGIN = 30  # seconds by which the host's time-out is longer than the wait
# Turns a missing program, or one that was killed, into the one exit code that every host obeys.
OR_BLOCK = """|| sh -c 'echo "The Hydra Console hook did not allow this call." >&2; exit 2'"""
_OURS = re.compile(r"hydra-client'? hook ")


def install(name: str, *, wait: float, gateways: Sequence[str]) -> None:
    host, http, key_file = host_named(name), connect(""), _key_file(name)
    if wait > LONGEST_WAIT:
        raise UsageError(f"--wait takes 0 to {LONGEST_WAIT:,} seconds.")
    words = [_program(), "hook", name, "--wait", f"{wait:g}", "--key-file", str(key_file)]
    gateways = [*gateways, cursor.NOT_YET_NAMED] if name == "cursor" else gateways
    words += [word for server in gateways for word in ("--gateway", server)]
    changes = _changes(
        name, host.entry(f"{shlex.join(words)} {OR_BLOCK}", math.ceil(wait) + MARGIN)
    )
    # Asked before anything is written, so that a wrong key never ends up in a file.
    outcome = _test_call(http, name, host)

    key = {"HYDRA_URL": http.url, "HYDRA_TOKEN": os.environ["HYDRA_TOKEN"].strip()}
    files.replace(key_file.with_name(".gitignore"), "*\n")  # a home folder may be a repository
    files.replace(key_file, json.dumps(key) + "\n", mode=0o600)
    for path, text in changes.items():
        files.replace(path, text)
        print(f"Wrote {path}.")
    print(f"The key is in {key_file}. Restart {host.title}.", flush=True)
    if isinstance(outcome, HydraError):
        print(f"The test call failed. Until it works, {host.title} can run no tool.", flush=True)
        raise outcome
    print(outcome)


def uninstall(name: str) -> None:
    changes = _changes(name, None)
    for path, text in changes.items():
        files.replace(path, text)
        print(f"Took the hook out of {path}.")
    _key_file(name).unlink(missing_ok=True)
    if not changes:
        print(f"The hook is not installed for {host_named(name).title}.")


def _changes(name: str, entry: Json | None) -> dict[Path, str]:
    """The new text of each file that must change for `entry` to be the only one of ours."""
    host = host_named(name)
    variable, usual = host.folder
    path = Path(os.environ.get(variable) or usual).expanduser().absolute() / host.file
    before = files.read_settings(path)
    hooks = dict(before.get("hooks", {}))
    position = 0
    for event in host.events:
        if not isinstance(entries := hooks.get(event, []), list):
            raise UsageError(f"In {path}, `{event}` is not a list, so the file was left alone.")
        others = [_without_ours(each) for each in entries]
        # Ours keeps its place, because Codex trusts the user's other hooks by theirs.
        position = others.index(None) if None in others else len(others)
        hooks[event] = [each for each in others if each is not None]
        hooks[event][position:position] = [entry] if entry else []
        if not hooks[event]:
            del hooks[event]
    if not entry and hooks == before.get("hooks", {}):
        return {}
    after = {**host.required, **before, "hooks": hooks}
    if not hooks and not host.required:
        del after["hooks"]
    changes = {path: json.dumps(after, indent=2, ensure_ascii=False) + "\n"}
    if name == "codex":
        changes[path.with_name("config.toml")] = codex_trust.config_trusting(path, position, entry)
    return changes


def _without_ours(entry: Any) -> Any:
    """None if nothing is left. An entry is a hook, or a group of them."""
    if not isinstance(entry, dict):
        return entry
    if isinstance(group := entry.get("hooks"), list) and group:
        kept = [each for each in group if _without_ours(each) is not None]
        return {**entry, "hooks": kept} if kept else None
    return None if _OURS.search(str(entry.get("command") or entry.get("bash"))) else entry


def _test_call(http: Transport, name: str, host: Host) -> str | HydraError:
    call = ToolCall(http, f"install-{name}-{os.urandom(4).hex()}")
    command = shlex.join(["echo", f"The hook for {host.title} is installed."])
    [question] = questions.shell(command, str(Path.cwd()))
    advice = "Give the agent a rulebook, such as the preset coding-agent, on its page."
    try:
        answer = call.ask(question)
    except DeniedError as denial:
        return f"The test call reached {http.url}, and was denied: {denial} {advice}"
    except HydraError as error:
        if isinstance(error, RefusedError) and error.status in (401, 403):
            raise
        return error
    call.withdraw(answer)
    return f"The test call reached {http.url}. See it on the page of the agent {answer['agent']}."


def _program() -> str:
    """The host may have another PATH, so the program is named in full."""
    program = Path(sys.argv[0]).absolute()
    if program.name != "hydra-client":
        raise UsageError("Run this as `hydra-client hook install`, which the host then calls.")
    return str(program)


def _key_file(name: str) -> Path:
    return Path.home() / ".config" / "hydra-client" / f"{name}.json"
