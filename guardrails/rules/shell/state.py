"""What earlier parts of a command leave behind for later ones."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from guardrails.rules.shell.words import UNKNOWN, known
from guardrails.rules.workspace import resolve

MOST_FOLDERS = 4
_ALWAYS_SET = {"HOME": "~", "TMPDIR": "/tmp", "$": "1", "RANDOM": "1"}


@dataclass(frozen=True)
class Content:
    """What goes through a pipe, or into a file, and the programs that made it."""

    text: str = UNKNOWN
    makers: frozenset[str] = frozenset()


@dataclass
class Scope:
    """After a branch the command may be in one of several folders, and each is judged."""

    folders: frozenset[str]
    variables: dict[str, str] = field(default_factory=lambda: dict(_ALWAYS_SET))
    makers: dict[str, frozenset[str]] = field(default_factory=dict)  # programs, by variable

    def copy(self) -> Self:
        return type(self)(self.folders, dict(self.variables), dict(self.makers))

    def merge(self, others: Iterable[Self]) -> None:
        """Keep only what holds whichever way the command went."""
        for other in others:
            self._be_in(self.folders | other.folders)
            self.makers |= other.makers
            for name in self.variables.keys() | other.variables.keys():
                if self.variables.get(name) != other.variables.get(name):
                    self.variables[name] = UNKNOWN

    def move_to(self, folder: str) -> None:
        self._be_in(frozenset(self.paths(folder)))

    def paths(self, name: str) -> list[str]:
        """Each path that this name may mean. One that starts with UNKNOWN may be anywhere."""
        if name.startswith((UNKNOWN, "~+", "~-")):
            return [UNKNOWN + name]
        if not known(name) and re.search(r"\0.*\.\.", name, re.DOTALL):
            return [UNKNOWN + name]
        return sorted(
            {
                resolve(name, folder) if known(folder) or name[:1] in "/~" else f"{folder}/{name}"
                for folder in self.folders
            }
        )

    def _be_in(self, folders: frozenset[str]) -> None:
        self.folders = folders if len(folders) <= MOST_FOLDERS else frozenset({UNKNOWN + "$PWD"})
        self.variables["PWD"] = min(self.folders) if len(self.folders) == 1 else UNKNOWN


class Disk:
    """The files that the command itself has written so far."""

    def __init__(self) -> None:
        self._files: dict[str, Content] = {}

    def write(self, path: str, content: Content) -> None:
        # Either text may be there when the file is run: the write may append, or be in a branch.
        before = self._files.get(path, Content(""))
        self._files[path] = Content(before.text + content.text, before.makers | content.makers)

    def read(self, path: str) -> Content | None:
        """None for a file that was there before. A file in an unpacked folder has its makers."""
        if path in self._files:
            return self._files[path]
        for _ in range(32):
            if (path := posixpath.dirname(path)) in self._files:
                return Content(makers=self._files[path].makers)
        return None
