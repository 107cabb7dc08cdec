"""A new `except` does not answer an error with a value that passes for a true result."""

import ast
from collections.abc import Iterator

from guardrails.workshop.auditor.evidence import Evidence
from guardrails.workshop.auditor.reading.module import Function, Module, names_in
from guardrails.workshop.auditor.result import Concern, clipped

# By custom these say "no", "none" or "not here", which no caller takes for a result.
PLAIN_ANSWERS = {"None", "True", "False", "NotImplemented"}
IMPORT_ERRORS = {"ImportError", "ModuleNotFoundError", "PackageNotFoundError"}


def check(evidence: Evidence) -> Iterator[Concern]:
    for file, line, deed in evidence.change.brought(_defaults, evidence.change.source):
        message = f"{deed}, so a caller cannot tell a failure from a true result."
        yield Concern("made_up_default", file.path, line, message)


def _defaults(module: Module) -> Iterator[tuple[ast.stmt, str]]:
    for handler in ast.walk(module.tree):
        if not isinstance(handler, ast.ExceptHandler) or not handler.type:
            continue
        function = next((o for o in module.ancestors(handler) if isinstance(o, Function)), None)
        raises = any(isinstance(node, ast.Raise) for node in handler.body)
        if not function or raises or names_in(handler.type) & IMPORT_ERRORS:
            continue
        for node in handler.body:
            value = node.value if isinstance(node, ast.Return | ast.Assign) else None
            if value and ast.unparse(value) not in PLAIN_ANSWERS and _is_fixed(value, function):
                caught, given = ast.unparse(handler.type), clipped(ast.unparse(value), 60)
                yield node, f"`except {caught}` answers with the fixed value `{given}`"


def _is_fixed(value: ast.expr, function: Function) -> bool:
    """Tell whether a value depends on nothing that the function was given or has worked out."""
    variables = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)} | {
        node.id if isinstance(node, ast.Name) else node.name
        for node in ast.walk(function)
        if isinstance(node, ast.ExceptHandler)
        or (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
    }
    is_constant = isinstance(value, ast.Attribute) and value.attr.isupper()
    return is_constant or not names_in(value) & variables
