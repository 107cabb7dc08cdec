"""Tells a change that only adds new names, and leaves all old code and old tests as they were."""

import ast
import copy

from guardrails.workshop.auditor.reading.assertions import is_test
from guardrails.workshop.auditor.reading.change import Change, ChangedFile
from guardrails.workshop.auditor.reading.module import (
    Definition,
    Function,
    Module,
    is_prose,
    last_name,
    names_in,
)
from guardrails.workshop.auditor.reading.paths import is_documentation, is_test_module

IMPORTS = (ast.Import, ast.ImportFrom)


def only_adds(change: Change) -> bool:
    return all(
        _only_gains(file)
        if file in change.source or is_test_module(file.path)
        else is_documentation(file.path) and not file.is_python
        for file in change.files
    )


def _only_gains(file: ChangedFile) -> bool:
    if file.after is None or not (file.old.parsed and file.new.parsed):
        return False
    # A name that the old code mentions may be a builtin, which a new one would hide.
    taken = names_in(file.old.tree) | {*file.old.definitions, *_imported(file.old)}
    old, new = _imported(file.old), _imported(file.new)
    if not old.items() <= new.items() or (new.keys() - old.keys()) & {*taken, "*"}:
        return False
    return _rest(file.old, taken) == _rest(file.new, taken, file.old)


def _imported(module: Module) -> dict[str, tuple[object, ...]]:
    return {
        alias.asname or alias.name: (vars(node).get("module"), vars(node).get("level"), alias.name)
        for node in module.tree.body
        if isinstance(node, IMPORTS)
        for alias in node.names
    }


def _rest(module: Module, taken: set[str], old: Module | None = None) -> list[str]:
    """Give the statements that do more than import, export, or define a new name or test."""
    found = []
    for node in module.tree.body:
        name = node.name if isinstance(node, Definition) else ""
        if isinstance(node, ast.Assign) and [type(part) for part in node.targets] == [ast.Name]:
            name = last_name(node.targets[0])
        is_new = (
            name and name not in taken and not name.startswith(("__", "pytest", "setUp", "setup"))
        )
        if is_new and "autouse" not in ast.dump(node):
            continue
        if isinstance(node, IMPORTS) or is_prose(node) or name == "__all__":
            continue
        kept = copy.copy(node)
        if old and isinstance(kept, ast.ClassDef):
            kept.body = [
                part
                for part in kept.body
                if not (isinstance(part, Function) and is_test(part.name))
                or f"{name}.{part.name}" in old.functions
            ]
        found.append(ast.dump(kept))
    return found
