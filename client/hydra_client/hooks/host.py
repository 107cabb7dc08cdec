"""What the hook must know about a host. Each host's module has one, called `HOST`."""

import importlib
from collections.abc import Callable
from typing import Any, NamedTuple, cast

from hydra_client.errors import UsageError
from hydra_client.hooks import HOSTS
from hydra_client.sessions import Question

Json = dict[str, Any]


class HostCall(NamedTuple):
    session: str
    id: str  # the same each time that the hook fires for this call; empty if the host gives none
    questions: list[Question]


class Host(NamedTuple):
    title: str
    read: Callable[[Json], HostCall]
    folder: tuple[str, str]  # of its settings: the variable that moves it, and the usual place
    file: str
    events: tuple[str, ...]
    entry: Callable[[str, int], Json]  # from the command line, and a time-out in seconds
    note: Callable[[str], Json]  # passes on an approver's comment, and decides nothing
    required: Json = {}  # at the top of the file
    # For standard output, where a host needs more than the exit code and standard error.
    yes: Json | None = None
    no: Callable[[str], Json] | None = None  # from the reason


def host_named(name: str) -> Host:
    if name not in HOSTS:
        raise UsageError(f"The host must be one of {', '.join(HOSTS)}, not {name!r}.")
    return cast(Host, importlib.import_module(f"hydra_client.hooks.{name}").HOST)


def sender(name: str, sent: Json) -> Host:
    """Cursor and Copilot run the hooks in Claude Code's settings too, with inputs of their own."""
    if name == "claude" and "cursor_version" in sent:
        name = "cursor"
    elif name == "claude" and sent.keys() & {"timestamp", "transcript_path", "tool_use_id"} == {
        "timestamp"
    }:
        name = "copilot"
    return host_named(name)
