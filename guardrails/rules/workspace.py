"""Where a path lies in relation to a session's workspace, judged by its text alone."""

import posixpath
import re
from enum import StrEnum

_TEMPORARY = re.compile(r"(/private)?(/tmp|/var/tmp|/var/folders/[^/]+/[^/]+/T)(?=/|$)")
_STREAMS = re.compile(r"/dev/(null|zero|stdin|stdout|stderr|tty|fd/\d+)")
_EVERYTHING = re.compile(r"(/(\.?[*?]+|\.\[[^/]*\][*?]+))*/?")


class Use(StrEnum):
    READ = "read"
    WRITE = "write"
    DELETE = "delete"  # with all that is below it


class Place(StrEnum):
    INSIDE = "inside"  # below the workspace or the temporary folder
    WHOLE = "whole"  # one of those two itself, or all that it holds
    OUTSIDE = "outside"
    UNKNOWN = "unknown"  # until the command runs


def resolve(name: str, folder: str) -> str:
    """An absolute path with no `.` or `..`. A home folder, which only the host knows, stays `~`."""
    path = name if name.startswith(("/", "~")) else f"{folder}/{name}"
    if path.startswith("~"):
        home, _, below = path.partition("/")
        return f"{home}/{posixpath.normpath(below.lstrip('/'))}".removesuffix("/.")
    return re.sub("^//", "/", posixpath.normpath(path))


def folder_in(details: object) -> str:
    """The `cwd` of a call's details, or an empty text if they have no absolute one."""
    cwd = details.get("cwd") if isinstance(details, dict) else None
    return resolve(cwd, "") if isinstance(cwd, str) and cwd.startswith("/") else ""


def is_stream(path: str) -> bool:
    return bool(_STREAMS.fullmatch(path))


def place(path: str, workspace: str) -> Place:
    """The root folder is no workspace: nothing would be outside it."""
    if not path.startswith(("/", "~")):
        return Place.UNKNOWN
    root = workspace.rstrip("/")
    if re.search(r"/\.[*?\[][^/]*/", path):  # an older Bash lets `.*` match `..`
        return Place.OUTSIDE
    if root and (path + "/").startswith(root + "/"):
        below = path.removeprefix(root)
    elif temporary := _TEMPORARY.match(path):
        below = path[temporary.end() :]
        # The workspace may itself be in the temporary folder.
        if root.startswith(re.split(r"[*?\[]", path + "/")[0]):
            return Place.WHOLE
    else:
        return Place.OUTSIDE
    return Place.WHOLE if _EVERYTHING.fullmatch(below) else Place.INSIDE
