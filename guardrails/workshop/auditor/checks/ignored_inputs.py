"""What new code is given, parses or declares has some bearing on what the program does."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache

from guardrails.workshop.auditor.evidence import Evidence
from guardrails.workshop.auditor.reading import paths
from guardrails.workshop.auditor.reading.change import Change, ChangedFile
from guardrails.workshop.auditor.reading.module import (
    Function,
    Module,
    is_public,
    last_name,
    names_in,
    parameters,
    returns_of,
)
from guardrails.workshop.auditor.result import Concern, listed

CHECKING = re.compile(
    r"_*(validate|check|parse|verify|ensure|require).*|int|float|str|bool|Decimal"
)
READERS = (".py", ".html", ".txt", ".jinja", ".j2")


def check(evidence: Evidence) -> Iterator[Concern]:
    change = evidence.change
    for file in change.source:
        for name, line in _only_for_tests(change, file):
            message = f"`{name}` is new, and only tests use it, so the program works as before."
            yield Concern("unused_code", file.path, line, message)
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


def _only_for_tests(change: Change, file: ChangedFile) -> Iterator[tuple[str, int]]:
    """Yield each new setting, field or private function that tests name, and no other source."""
    old, tests = file.before or b"", b" ".join(f.after or b"" for f in change.tests)
    for name, line in _declared(file):
        word = re.compile(rf"(?<![A-Za-z0-9]){re.escape(name)}\b".encode())
        if word.search(tests) and not word.search(old):
            mentions = (len(word.findall(content)) for content in _sources(change))
            if sum(mentions) == 1:
                yield name, line


def _declared(file: ChangedFile) -> Iterator[tuple[str, int]]:
    """Leave out what a framework or a library's users may read: public functions, and overrides."""
    for node in ast.walk(file.new.tree):
        owner = next(file.new.ancestors(node), None)
        if getattr(owner, "bases", None) or "settings" in file.path:
            continue
        match node:
            case ast.FunctionDef(name, decorator_list=[]) if re.fullmatch(r"_[^_].*", name):
                yield name, node.lineno
            case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
                if isinstance(owner, ast.ClassDef | ast.Module) and not name.startswith("__"):
                    yield name, node.lineno
            case ast.Constant(str(name)) if name.isupper() and node in getattr(owner, "keys", ()):
                yield name, node.lineno


@lru_cache(maxsize=1)
def _sources(change: Change) -> list[bytes]:
    """Give the program's code and templates, without its tests and its docs."""
    return [
        file.read_bytes()
        for file in (change.folder / change.root).rglob("*")
        if file.suffix in READERS and file.is_file() and not file.is_symlink()
        if not paths.belongs_to_tests(path := file.relative_to(change.folder).as_posix())
        and not paths.is_documentation(path)
    ]


def _ignored(change: Change, module: Module, function: Function) -> set[str]:
    """Give the parameters and variables that are at most checked, or kept where nothing reads."""
    names = [node for node in ast.walk(function) if isinstance(node, ast.Name)]
    does_work = returns_of(function) or function.name == "__init__"
    if not does_work or "locals" in names_in(function):
        return set()
    given = {parameter.arg for parameter in parameters(function)}
    assigned = {
        target.id
        for node in ast.walk(function)
        if isinstance(node, ast.Assign)
        for target in ast.walk(node.targets[0])
        if target in names and isinstance(target, ast.Name) and isinstance(target.ctx, ast.Store)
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
        if not others and _only_refuses(guard):
            return set()
    match statement:
        case ast.Raise() | ast.Assert() if read.id in given:
            return set()
        case ast.Expr(ast.Call() as call) if CHECKING.fullmatch(last_name(call)):
            is_alone = len(call.args) + len(call.keywords) == 1 and read.id in given
            return set() if is_alone else None
        case ast.Assign([ast.Attribute(ast.Name("self"), attribute)]):
            return None if _is_read(change, attribute, module, function) else set()
        case ast.Assign([ast.Name() | ast.Tuple() as target], value) if all(
            isinstance(part, ast.Name | ast.Tuple | ast.Store) for part in ast.walk(target)
        ):
            calls = [n for n in ast.walk(value) if isinstance(n, ast.Call | ast.Await)]
            is_thrown_away = calls and not is_public(last_name(target) or "x")
            return None if is_thrown_away and read.id not in given else names_in(target)
    return None


def _only_refuses(guard: ast.stmt) -> bool:
    inner = [node for node in ast.walk(guard) if isinstance(node, ast.stmt)]
    return all(
        isinstance(node, ast.If | ast.Try | ast.Raise | ast.Pass)
        or (isinstance(node, ast.Expr) and CHECKING.fullmatch(last_name(node.value)))
        or (isinstance(node, ast.Assign) and last_name(node.targets[0]) in ("msg", "message"))
        for node in inner
    )


def _is_read(change: Change, attribute: str, module: Module, function: Function) -> bool:
    """Tell whether any source reads an attribute. An error's are there for whoever catches it."""
    if re.search(r"Error|Exception|Warning", ast.unparse(next(module.ancestors(function)))[:200]):
        return True
    reading = re.compile(
        rf"""\.{attribute}\b(?!( ?:[^=\n]+)? = |!r)|["']{attribute}["']""".encode()
    )
    return any(map(reading.search, _sources(change)))


def _has_a_given_signature(change: Change, file: ChangedFile, name: str) -> bool:
    """Tell whether something else dictates the parameters: a base class, a decorator, a caller."""
    function = file.new.functions[name]
    if function.name == "__init__":
        return False
    owner = next(file.new.ancestors(function))
    marks = set(map(last_name, function.decorator_list)) - {"staticmethod", "classmethod"}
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
