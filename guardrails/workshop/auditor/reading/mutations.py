"""Small faults to put in the new lines of a function. Tests that check those lines notice each."""

import ast
import copy
from collections.abc import Iterator
from dataclasses import dataclass

from guardrails.workshop.auditor.reading.module import (
    Function,
    is_prose,
    last_name,
    names_in,
    parameters,
    replaced,
    returns_of,
)
from guardrails.workshop.auditor.result import clipped

ANY_RESULT_WILL_DO = {"__hash__", "__repr__", "__exit__", "__aexit__", "__del__"}
TELLING = {"debug", "info", "warning", "warn", "error", "exception", "critical", "log", "print"}


@dataclass(frozen=True)
class Mutation:
    """`harm` follows the words 'Every test still passes when'. It is so if it is of all `texts`.

    Each text is the whole function. `node` is the statement whose tests should notice. A
    detail, unlike a wrong result, may rightly go unnoticed, as a shortcut does.
    """

    node: ast.stmt
    harm: str
    texts: tuple[str, ...]
    is_detail: bool = True


def only_tells(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and (is_prose(node) or last_name(node.value) in TELLING)


def emptying(name: str, function: Function) -> Iterator[Mutation]:
    if work := [n for n in function.body if not only_tells(n) and not isinstance(n, ast.Pass)]:
        # The body stays, unreachable, so that a generator or a closure is still one.
        leaving = ast.If(ast.Constant(True), [ast.Return(None), work[0]], [])
        text = replaced(function, work[0], leaving)
        yield Mutation(work[0], f"`{name}` is emptied", (text,), is_detail=False)


def of_inputs(name: str, function: Function, added: set[str]) -> Iterator[Mutation]:
    """Give a function wrong values for its `added` parameters, or have it hand the first back."""
    work = next((n for n in function.body if not only_tells(n)), None)
    given = [p.arg for p in parameters(function) if p.arg not in ("self", "cls")]
    if not work or function.name.startswith("_"):
        return

    def starting(line: str) -> str:
        return replaced(
            function, work, ast.If(ast.Constant(True), [*ast.parse(line).body, work], [])
        )

    if given and set(given) <= added and returns_of(function) and not _yields(function):
        harm = f"`{name}` only gives `{given[0]}` back"
        yield Mutation(work, harm, (starting(f"return {given[0]}"),), is_detail=False)
    # Whether an input is never read at all is told by reading.
    for one in (one for one in given if one in added and one in names_in(function)):
        texts = tuple(starting(f"{one} = hydra_spoil({one}, {how!r})") for how in ("near", "far"))
        yield Mutation(work, f"`{name}` is given a wrong `{one}`", texts, is_detail=False)


def _yields(function: Function) -> bool:
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in ast.walk(function))


def with_wrong_results(function: Function) -> Iterator[str]:
    for how in ("near", "far"):
        wrong = copy.deepcopy(function)
        for node in returns_of(wrong):
            node.value = node.value and _spoiling(node.value, how)
        yield ast.unparse(wrong)


def _spoiling(value: ast.expr, how: str) -> ast.expr:
    return ast.Call(ast.Name("hydra_spoil"), [value, ast.Constant(how)], [])


def of_statement(name: str, function: Function, node: ast.stmt) -> Iterator[Mutation]:
    def spoilt(value: ast.expr, how: str) -> str:
        return replaced(function, value, _spoiling(value, how))

    place = f"line {node.lineno} of `{name}`"
    match node:
        case ast.Return(ast.expr() as value) | ast.Expr(ast.Yield(ast.expr() as value)):
            near, far = spoilt(value, "near"), spoilt(value, "far")
            harm = f"{place} gives a wrong value"
            # A helper such as a sort key does its work as well when all its results are shifted.
            if function.name.startswith("_") and not function.name.endswith("__"):
                yield Mutation(node, harm, (near, far), is_detail=False)
            else:
                yield Mutation(node, harm, (near,), is_detail=False)
        case ast.Assign([ast.Name() | ast.Tuple()], value):
            texts = (spoilt(value, "near"), spoilt(value, "far"))
            yield Mutation(node, f"{place} assigns a wrong value", texts)
        case ast.Expr() | ast.Assign() | ast.AugAssign() | ast.Delete() if not only_tells(node):
            text = replaced(function, node, ast.If(ast.Constant(False), [node], []))
            yield Mutation(node, f"{place} is removed", (text,))
    for condition in _conditions(node):
        for outcome in ("false", "true"):
            harm = f"`{clipped(ast.unparse(condition), 60)}` on {place} is always {outcome}"
            yield Mutation(node, harm, (spoilt(condition, outcome),))


def _conditions(node: ast.stmt) -> Iterator[ast.expr]:
    if isinstance(node, ast.If):
        if not all(map(only_tells, (*node.body, *node.orelse))):
            yield node.test
    elif not hasattr(node, "body") and not isinstance(node, ast.Raise | ast.Match):
        for part in ast.walk(node):
            yield from [part.test] if isinstance(part, ast.IfExp) else getattr(part, "ifs", ())
