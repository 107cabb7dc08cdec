"""The files that differ between the base and the change, and what is new in them."""

import ast
import copy
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from guardrails.workshop.auditor.reading import paths
from guardrails.workshop.auditor.reading.module import Function, Module, is_prose, meaning
from guardrails.workshop.chronicle.changes import ChangeError, check_path

# Yields each node of a module that breaks some rule, with what to say of it.
Rule = Callable[[Module], Iterable[tuple[ast.stmt | ast.expr | ast.ExceptHandler, str]]]

BLOCKS = ("body", "orelse", "finalbody", "handlers")
MOST_NEIGHBOURS = 50
CODE_SUFFIXES = (".py", ".html", ".txt", ".jinja", ".j2")


@dataclass(eq=False)
class ChangedFile:
    """One path. Its content is None on the side where it does not exist."""

    path: str
    before: bytes | None
    after: bytes | None

    @property
    def is_python(self) -> bool:
        return self.path.endswith(".py")

    @cached_property
    def old(self) -> Module:
        return Module.parse(self.before) if self.before and self.is_python else Module()

    @cached_property
    def new(self) -> Module:
        return Module.parse(self.after) if self.after and self.is_python else Module()

    @property
    def added_definitions(self) -> set[str]:
        """Give the names of the functions and classes that the base's version lacks."""
        return self.new.definitions.keys() - self.old.definitions.keys()

    @property
    def first_changed_line(self) -> int | None:
        if self.after is None:
            return None
        old, new = (self.before or b"").splitlines(), self.after.splitlines()
        differing = (n for n, (a, b) in enumerate(zip(old, new, strict=False), 1) if a != b)
        return next(differing, max(1, min(len(old) + 1, len(new))))


class Change:
    """Two folders, and the paths at which they differ.

    `files` has them all. The other lists leave out those that are `not_for_pytest`, which belong
    to another suite or need no check. `root` is the folder of the Python project.
    """

    def __init__(
        self,
        base: Path,
        folder: Path,
        files: Iterable[str],
        root: str = "",
        not_for_pytest: Callable[[str], bool] = lambda path: False,
    ) -> None:
        self.base = base
        self.folder = folder
        self.root = root
        found = [ChangedFile(p, _read(base, p), _read(folder, p)) for p in sorted(set(files))]
        self.files = [file for file in found if file.before != file.after]
        own = [file for file in self.files if not not_for_pytest(file.path)]
        self.python = [file for file in own if file.is_python]
        self.test_files = [file for file in own if paths.belongs_to_tests(file.path)]
        self.tests = [file for file in self.test_files if file.is_python]
        self.code = [file for file in self.python if file not in self.tests]
        self.source = [file for file in self.code if not self.is_tooling(file.path)]
        self.data = [f for f in own if not f.is_python and f not in self.test_files]
        self._modules = {
            (side, file.path): module
            for file in self.python
            for side, module in ((base, file.old), (folder, file.new))
        }

    def module(self, side: Path, path: str) -> Module:
        """Read any Python file of `base` or of `folder`, changed or not."""
        if (side, path) not in self._modules:
            self._modules[side, path] = Module.parse(_read(side, path) or b"")
        return self._modules[side, path]

    @cached_property
    def neighbours(self) -> list[ChangedFile]:
        """Give the unchanged source files that mention a changed module or data file."""
        words = {Path(file.path).name for file in self.data}
        words |= {Path(file.path.removesuffix("/__init__.py")).stem for file in self.source}
        changed = {file.path for file in self.files}
        found = []
        for file in sorted(self.folder.rglob("*.py")) if words else ():
            path = file.relative_to(self.folder).as_posix()
            if path in changed or paths.belongs_to_tests(path) or self.is_tooling(path):
                continue
            content = _read(self.folder, path) if self.holds(path) else None
            if content and any(word.encode(errors="replace") in content for word in words):
                found.append(ChangedFile(path, content, content))
        return found[:MOST_NEIGHBOURS]

    @cached_property
    def program(self) -> list[bytes]:
        """Give all of the project's code and templates, without its tests and its docs."""
        return [
            file.read_bytes()
            for file in (self.folder / self.root).rglob("*")
            if file.suffix in CODE_SUFFIXES and file.is_file() and not file.is_symlink()
            if not paths.belongs_to_tests(path := file.relative_to(self.folder).as_posix())
            and not paths.is_documentation(path)
        ]

    def holds(self, path: str) -> bool:
        """Tell whether a path that audited code reported is a Python file of either side."""
        try:
            return path.endswith(".py") and any(_read(s, path) for s in (self.base, self.folder))
        except (ChangeError, OSError):
            return False

    def brought(
        self, rule: Rule, files: list[ChangedFile]
    ) -> Iterator[tuple[ChangedFile, int, str]]:
        """Yield the breaches of a rule that the base did not have, here or where code came from."""
        before = Counter(
            (file.path, file.old.scope_of(node), message)
            for file in files
            for node, message in rule(file.old)
        )
        for file in files:
            # Where a scope has more breaches than it had, blame those in statements that are new.
            breaches = [(self._is_new(file, n), n, message) for n, message in rule(file.new)]
            for is_new, node, message in sorted(breaches, key=lambda breach: breach[0]):
                key = (file.path, file.new.scope_of(node), message)
                before[key] -= 1
                if is_new and before[key] < 0:
                    yield file, node.lineno, message

    def _is_new(self, file: ChangedFile, node: ast.AST) -> bool:
        functions = [n for n in (node, *file.new.ancestors(node)) if isinstance(n, Function)]
        return not functions or meaning(functions[-1]) not in self._old_functions

    @cached_property
    def _old_functions(self) -> set[str]:
        return {meaning(node) for file in self.code for node in file.old.functions.values()}

    @cached_property
    def new_statements(self) -> dict[ChangedFile, list[ast.stmt]]:
        """Give the statements outside tests that were added or edited, not reformatted or moved."""
        before: Counter[tuple[str, str, str]] = Counter()
        departed: Counter[str] = Counter()
        for file in self.code:
            for node in _statements(file.old):
                scope = file.old.scope_of(node)
                before[file.path, scope, _header(node)] += 1
                if file.after is None or (scope and scope not in file.new.definitions):
                    departed[_header(node)] += 1
        found: dict[ChangedFile, list[ast.stmt]] = {file: [] for file in self.code}
        for file in self.code:
            for node in _statements(file.new):
                header = _header(node)
                key = (file.path, file.new.scope_of(node), header)
                if before[key]:
                    before[key] -= 1
                elif departed[header]:
                    departed[header] -= 1
                else:
                    found[file].append(node)
        return found

    def edited_functions(self, file: ChangedFile) -> dict[str, Function]:
        """Give a file's functions that are new or do something else than before."""
        old = file.old.functions
        return {
            name: node
            for name, node in file.new.functions.items()
            if name not in old or meaning(old[name]) != meaning(node)
        }

    def is_tooling(self, path: str) -> bool:
        """Tell whether this is a script beside the product, or lies outside the project."""
        if not Path(path).is_relative_to(self.root):
            return True
        inner = Path(path).relative_to(self.root)
        for folder in reversed(inner.parents):
            project = self.base / self.root / folder
            if folder.parts and not (project / "pyproject.toml").is_file():
                continue
            rest = inner.relative_to(folder)
            if (self.folder / self.root / folder / rest.parts[0] / "__init__.py").exists():
                return False
            is_loose = len(rest.parts) == 1 and any((project / "src").glob("*/__init__.py"))
            if is_loose or paths.is_tooling(rest.as_posix()):
                return True
        return False


def _read(folder: Path, path: str) -> bytes | None:
    check_path(path)
    file = folder / path
    # Through a link, the console would read a file of its own on the change's behalf.
    if not file.is_file() or not file.resolve().is_relative_to(folder.resolve()):
        return None
    return file.read_bytes()


def _statements(module: Module) -> list[ast.stmt]:
    found = [n for n in ast.walk(module.tree) if isinstance(n, ast.stmt) and not is_prose(n)]
    return sorted(found, key=lambda node: node.lineno)


def _header(node: ast.stmt) -> str:
    """Give the meaning of a statement without that of the statements inside it."""
    bare = copy.copy(node)
    for block in (*BLOCKS, "cases"):
        if hasattr(bare, block):
            setattr(bare, block, [])
    return meaning(bare)
