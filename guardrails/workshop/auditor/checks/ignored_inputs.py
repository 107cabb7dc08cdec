"""What a function is given, or parses out of it, has some bearing on what the function does."""

import ast
import re
from collections.abc import Iterator

from guardrails.workshop.auditor.evidence import Evidence
from guardrails.workshop.auditor.reading.change import Change, ChangedFile
from guardrails.workshop.auditor.reading.module import (
    Function,
    Module,
    is_prose,
    is_public,
    last_name,
    names_in,
    parameters,
    returns_of,
)
from guardrails.workshop.auditor.result import Concern, listed

CHECKING = re.compile(
    r"_*(validate|check|parse|verify|ensure|require).*|fail|int|float|str|bool|Decimal"
)
CLASS = re.compile(rb"(?m)^( *)class (?P<name>\w+)(?P<bases>[^:]*):.*(\n(\1[ \t].*|\r?$))*")


def check(evidence: Evidence) -> Iterator[Concern]:
    change = evidence.change
    for file in change.source:
        for name, function in change.edited_functions(file).items():
            ignored = _ignored(change, file.new, function)
            if old := file.old.functions.get(name):
                ignored -= _ignored(change, file.old, old)
            if _has_a_given_signature(change, file, name):
                ignored -= {p.arg for p in parameters(function)} - names_in(function)
            if ignored:
                yield Concern(
                    "ignored_parameter",
                    file.path,
                    function.lineno,
                    f"`{name}` never uses {listed(sorted(ignored))} for its result or its effect,"
                    " so it may be right only for the values that its tests pass.",
                )


def _ignored(change: Change, module: Module, function: Function) -> set[str]:
    """Give the parameters and variables that are at most checked, or kept where nothing reads."""
    names = [node for node in ast.walk(function) if isinstance(node, ast.Name)]
    work = [node for node in function.body if not is_prose(node) and not _only_refuses(node)]
    is_a_check = CHECKING.fullmatch(function.name) and not returns_of(function)
    if not work or is_a_check or "locals" in names_in(function):
        return set()
    given = {parameter.arg for parameter in parameters(function)}
    assigned = {
        target.id
        for node in ast.walk(function)
        if isinstance(node, ast.Assign)
        for target in ast.walk(node.targets[0])
        if target in names and isinstance(target, ast.Name) and isinstance(target.ctx, ast.Store)
        if not target.id.isupper()
    }
    used = {
        name
        for node in ast.walk(function)
        if isinstance(node, ast.Global | ast.Nonlocal)
        for name in node.names
    }
    reads = [node for node in names if isinstance(node.ctx, ast.Load)]
    flows = [(n.id, _destinations(change, module, function, n, given)) for n in reads]
    while more := {name for name, into in flows if into is None or into & used} - used:
        used |= more
    return set(filter(is_public, (given | assigned) - used - {"self", "cls"}))


def _destinations(
    change: Change, module: Module, function: Function, read: ast.Name, given: set[str]
) -> set[str] | None:
    """Give the variables into which a read flows, or None where it has an effect of its own."""
    outers = [*module.ancestors(read)]
    statement = next(outer for outer in outers if isinstance(outer, ast.stmt))
    guards = [o for o in outers[: outers.index(function)] if isinstance(o, ast.stmt)]
    if isinstance(guard := guards[-1] if guards else None, ast.If | ast.Try) and read.id in given:
        # A guard that weighs one argument against another, or against the state, is a use.
        others = names_in(guard) & (given - {read.id})
        is_checked = read.id in names_in(getattr(guard, "test", guard))
        if is_checked and not others and _only_refuses(guard):
            return set()
    if isinstance(statement, ast.If) and _only_refuses(statement) and _is_a_choice(outers[0], read):
        return set()
    match statement:
        case ast.Raise() if _is_chosen(function, read.id):
            return set()
        case ast.Assert() if read.id in given:
            return set()
        case ast.Expr(ast.Call() as call) if CHECKING.fullmatch(last_name(call)):
            is_alone = len(call.args) + len(call.keywords) == 1 and read.id in given
            return set() if is_alone else None
        case ast.Assign([ast.Attribute(ast.Name("self"), attribute)]):
            return None if _is_read(change, attribute, next(module.ancestors(function))) else set()
        case ast.Assign([ast.Name() | ast.Tuple() as target], value) if all(
            isinstance(part, ast.Name | ast.Tuple | ast.Store) for part in ast.walk(target)
        ):
            calls = [n for n in ast.walk(value) if isinstance(n, ast.Call | ast.Await)]
            is_thrown_away = calls and not is_public(last_name(target) or "x")
            return None if is_thrown_away and read.id not in given else names_in(target)
    return None


def _is_a_choice(test: ast.AST, read: ast.Name) -> bool:
    """Tell whether this asks that a value be one of several, which must then differ in effect."""
    return isinstance(test, ast.Compare) and test.left is read and type(test.ops[0]) is ast.NotIn


def _is_chosen(function: Function, name: str) -> bool:
    tests = (node for node in ast.walk(function) if isinstance(node, ast.Compare))
    return any(
        isinstance(t.left, ast.Name) and t.left.id == name and _is_a_choice(t, t.left)
        for t in tests
    )


def _only_refuses(guard: ast.stmt) -> bool:
    inner = [node for node in ast.walk(guard) if isinstance(node, ast.stmt)]
    return all(
        isinstance(node, ast.If | ast.Try | ast.Raise | ast.Pass)
        or (isinstance(node, ast.Expr) and CHECKING.fullmatch(last_name(node.value)))
        or (isinstance(node, ast.Assign) and last_name(node.targets[0]) in ("msg", "message"))
        for node in inner
    )


def _is_read(change: Change, attribute: str, owner: ast.AST) -> bool:
    """Tell whether any source reads an attribute. An error's are there for whoever catches it."""
    if not isinstance(owner, ast.ClassDef) or owner.name.endswith(
        ("Error", "Exception", "Warning")
    ):
        return True
    reading = rf"\.{attribute}\b(?!( ?:[^=\n]+)? = |!r)"
    by_others = re.compile(rf"""(?<!self){reading}|["']{attribute}["']""".encode())
    if any(map(by_others.search, change.program)):
        return True
    # Another class's own attribute of that name is not this one.
    classes = [found for text in change.program for found in CLASS.finditer(text)]
    above = [owner.name.encode()]
    for name in above:
        bases = (b for c in classes if c["name"] == name for b in re.findall(rb"\w+", c["bases"]))
        above += {*bases} - {*above}
    family = (c for c in classes if c["name"] in above or above[0] in c["bases"])
    return any(re.search(reading.encode(), member[0]) for member in family)


def _has_a_given_signature(change: Change, file: ChangedFile, name: str) -> bool:
    """Tell whether something else dictates the parameters: a base class, a decorator, a caller."""
    function = file.new.functions[name]
    marks = set(map(last_name, function.decorator_list)) - {"staticmethod", "classmethod"}
    if function.name == "__init__" or "command" in marks:
        return False
    if not returns_of(function) and name not in file.old.functions:
        return True
    owner = next(file.new.ancestors(function))
    namesakes = [node for node in file.new.functions.values() if node.name == function.name]
    is_view = any(parameter.arg == "request" for parameter in parameters(function))
    if marks or is_view or getattr(owner, "bases", None) or len(namesakes) > 1:
        return True
    return function.name.startswith("__") or any(
        isinstance(node, ast.Name | ast.Attribute)
        and last_name(node) == function.name
        and getattr(next(other.new.ancestors(node)), "func", None) is not node
        for other in change.source
        for node in ast.walk(other.new.tree)
    )
