"""A new public function, class or method says what it does."""

import ast
from collections.abc import Iterator

from guardrails.workshop.auditor.reading.change import Change, ChangedFile
from guardrails.workshop.auditor.reading.module import Definition, is_public, last_name, meaning

# These take their documentation from the definition that they complete.
COMPLETING = {"overload", "override", "setter", "deleter", "register"}
PROTOCOL_METHODS = {*dir(dict), *dir(list), *dir(set), "run", "default", "emit", "format"}
NO_PROTOCOL = {"object", "ABC", "Protocol", "Generic", "Exception"}


def check(change: Change) -> Iterator[tuple[ChangedFile, int, str]]:
    moved = {
        (name, meaning(node))
        for file in change.source
        for name, node in file.old.definitions.items()
        if name not in file.new.definitions
    }
    for file in change.source:
        for name, node in file.new.definitions.items():
            if name in file.old.definitions or ast.get_docstring(node) or not is_public(name):
                continue
            if (name, meaning(node)) in moved or not _is_exported(change, file, name):
                continue
            if not _inherits_docstring(change, file, node):
                yield file, node.lineno, f"`{name}` is public and has no docstring."


def _is_exported(change: Change, file: ChangedFile, name: str) -> bool:
    folder, _, filename = file.path.rpartition("/")
    if "migrations" in folder.split("/"):
        return False
    if not filename.startswith("_") or filename == "__init__.py" or not folder:
        return True
    package = change.module(change.folder, f"{folder}/__init__.py")
    imported = {node.name for node in ast.walk(package.tree) if isinstance(node, ast.alias)}
    return not imported.isdisjoint({name.partition(".")[0], "*"})


def _inherits_docstring(change: Change, file: ChangedFile, node: Definition) -> bool:
    if any(last_name(decorator) in COMPLETING for decorator in node.decorator_list):
        return True
    owner = next(file.new.ancestors(node))
    if not isinstance(owner, ast.ClassDef):
        return False
    if isinstance(node, ast.ClassDef):
        return node.name in ("Meta", "Config")
    parents = _parents(owner)
    if not parents - NO_PROTOCOL:
        return False
    return node.name in PROTOCOL_METHODS or _is_defined_above(change, parents, node.name)


def _is_defined_above(change: Change, parents: set[str], method: str) -> bool:
    """Look in the project's classes of these names, then in their parents, and so on."""
    texts = {
        file.relative_to(change.folder).as_posix(): file.read_bytes()
        for file in change.folder.rglob("*.py")
        if file.is_file() and not file.is_symlink()
    }
    above = list(parents)
    for name in above:
        for path in (path for path, text in texts.items() if f"class {name}".encode() in text):
            module = change.module(change.folder, path)
            if f"{name}.{method}" in module.functions:
                return True
            if isinstance(found := module.definitions.get(name), ast.ClassDef):
                above += _parents(found).difference(above)
    return False


def _parents(owner: ast.ClassDef) -> set[str]:
    return {last_name(b.value if isinstance(b, ast.Subscript) else b) for b in owner.bases}
