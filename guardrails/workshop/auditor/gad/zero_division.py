"""A function that divides by a parameter handles zero."""

import ast
import re
from collections.abc import Iterator

from guardrails.workshop.auditor.reading.change import Change, ChangedFile
from guardrails.workshop.auditor.reading.module import (
    Function,
    Module,
    last_name,
    literals_in,
    names_in,
    parameters,
)

CONVERSIONS = {"float", "int", "abs", "Decimal", "Fraction"}
CATCHING = {"ZeroDivisionError", "ArithmeticError", "DivisionByZero", "Exception"}
# `/` also joins paths and `%` also fills in text, which only names and annotations give away.
NOT_A_NUMBER = re.compile(
    r"str|bytes|.*Path.*|(.*_)?(path|dir|directory|folder|root|home|cwd|parent|file|filename|name"
    r"|fmt|format|template|msg|message|url)",
    re.IGNORECASE,
)


def check(change: Change) -> Iterator[tuple[ChangedFile, int, str]]:
    return change.brought(_unguarded_divisions, change.source)


def _unguarded_divisions(module: Module) -> Iterator[tuple[ast.expr | ast.stmt, str]]:
    for node in ast.walk(module.tree):
        if not isinstance(node, ast.BinOp | ast.AugAssign | ast.Call):
            continue
        for name in _divisor_names(node):
            owners = [outer for outer in module.ancestors(node) if isinstance(outer, Function)]
            function = next((f for f in owners if name in (p.arg for p in parameters(f))), None)
            if not function or name == "self" or _is_not_arithmetic(node, function):
                continue
            if not _handles_zero(module, function, node, name):
                yield node, f"Divides by `{name}` without handling division by zero."


def _divisor_names(node: ast.AST) -> list[str]:
    match node:
        case ast.BinOp(_, op, divisor) | ast.AugAssign(_, op, divisor):
            return _factors(divisor) if isinstance(op, ast.Div | ast.FloorDiv | ast.Mod) else []
        case ast.Call(ast.Name("divmod"), [_, divisor]):
            return _factors(divisor)
    return []


def _factors(node: ast.expr) -> list[str]:
    """Give the names that make an expression zero by being zero."""
    match node:
        case ast.Name(name):
            return [name]
        case ast.BinOp(left, ast.Mult(), right):
            return _factors(left) + _factors(right)
        case ast.BinOp(inner, ast.Pow() | ast.Div()) | ast.UnaryOp(ast.USub(), inner):
            return _factors(inner)
        case ast.Call(ast.Name(name), [inner]) if name in CONVERSIONS:
            return _factors(inner)
    return []


def _is_not_arithmetic(node: ast.AST, function: Function) -> bool:
    if _fills_in_text(node, function):
        return True
    named = names_in(node)
    if named & (CONVERSIONS | {"len", "sum"}):
        return False
    for parameter in parameters(function):
        if parameter.arg in named and parameter.annotation:
            named |= names_in(parameter.annotation)
    if named & {"int", "float"}:
        return False
    left = node.left if isinstance(node, ast.BinOp) else node
    while isinstance(left, ast.BinOp):
        left = left.left
    is_text = isinstance(left, ast.Constant | ast.JoinedStr) and any(
        isinstance(value, str | bytes) for value in literals_in(left)
    )
    return is_text or any(NOT_A_NUMBER.fullmatch(name) for name in named)


def _fills_in_text(node: ast.AST, function: Function) -> bool:
    """Tell whether this is `%` after a parameter that is declared as text, whatever follows."""
    texts = [p.arg for p in parameters(function) if last_name(p.annotation) in ("str", "bytes")]
    match node:
        case ast.BinOp(ast.Name(name), ast.Mod()):
            return name in texts
    return False


def _handles_zero(module: Module, function: Function, at: ast.expr | ast.stmt, name: str) -> bool:
    for outer in module.ancestors(at):
        catchers = [*getattr(outer, "handlers", []), *getattr(outer, "items", [])]
        if any(names_in(catcher) & CATCHING for catcher in catchers):
            return True
    if any(_guards(node, name, at.lineno) for node in ast.walk(function)):
        return True
    return function.name.startswith("_") and _callers_handle_zero(module, function, name)


def _guards(node: ast.AST, name: str, line: int) -> bool:
    match node:
        case ast.If(test) | ast.While(test) | ast.Assert(test):
            return node.lineno <= line and _tells_zero(test, name)
        case ast.IfExp(test) | ast.Match(test) | ast.comprehension(ifs=[test, *_]):
            return _tells_zero(test, name)
        case ast.BoolOp(_, [first, *_]):
            return _tells_zero(first, name)
        case ast.Assign([ast.Name(target)], ast.Call() as call) if target == name:
            return node.lineno < line and last_name(call) not in CONVERSIONS
        case ast.Expr(ast.Call() as call):
            # A call made for no result, with the divisor, is taken to validate it.
            is_output = last_name(call) in ("print", "debug", "info", "warning", "append")
            return node.lineno < line and name in names_in(call) and not is_output
    return False


def _tells_zero(test: ast.expr, name: str) -> bool:
    """Tell whether a condition can come out differently because `name` is zero."""
    match test:
        case ast.BoolOp(_, parts):
            return any(_tells_zero(part, name) for part in parts)
        case ast.UnaryOp(ast.Not(), inner):
            return _tells_zero(inner, name)
        case ast.Compare(ops=[ast.Is() | ast.IsNot()]) | ast.Call(ast.Name("isinstance")):
            return False
        case ast.Compare(ast.Name(), [ast.Lt() | ast.GtE()], [ast.Constant(0)]):
            return False
    return name in names_in(test)


def _callers_handle_zero(module: Module, function: Function, name: str) -> bool:
    names = [parameter.arg for parameter in parameters(function) if parameter.arg != "self"]
    calls = [n for n in ast.walk(module.tree) if isinstance(n, ast.Call)]
    calls = [call for call in calls if last_name(call) == function.name]
    for call in calls:
        given = dict(zip(names, call.args, strict=False)) | {k.arg: k.value for k in call.keywords}
        caller = next((n for n in module.ancestors(call) if isinstance(n, Function)), None)
        if caller is None or name not in given:
            continue
        for passed in set(_factors(given[name])) & {p.arg for p in parameters(caller)}:
            if not any(_guards(node, passed, call.lineno) for node in ast.walk(caller)):
                return False
    return bool(calls)
