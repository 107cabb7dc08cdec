"""What a test asserts, whether it is written for pytest or for unittest."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from guardrails.workshop.auditor.reading.module import (
    Function,
    Module,
    last_name,
    literals_in,
    names_in,
)

UNITTEST = {
    **dict.fromkeys(("assertEqual", "assertListEqual", "assertDictEqual"), "Eq"),
    **dict.fromkeys(("assertTupleEqual", "assertSetEqual", "assertIs", "assertIsNone"), "Eq"),
    **dict.fromkeys(("assertRaises", "assertRaisesRegex", "raises"), "raises"),
    **dict.fromkeys(("assertWarns", "assertWarnsRegex", "warns", "deprecated_call"), "warns"),
    **dict.fromkeys(("assertTrue", "assertFalse", "assertIsInstance"), "truth"),
    **dict.fromkeys(("assertNotEqual", "assertIsNot", "assertIsNotNone"), "NotEq"),
    "assertIn": "In",
    "assertNotIn": "NotIn",
    "assertAlmostEqual": "approx",
    "assertGreater": "Gt",
    "assertGreaterEqual": "GtE",
    "assertLess": "Lt",
    "assertLessEqual": "LtE",
}
ASSERTING = re.compile(r"_*(assert|check|verify|expect).*|fail")
SET_UPS = ("setUp", "setUpClass", "setup_method", "setup_class")


@dataclass(frozen=True)
class Assertion:
    """`relation` is how it compares: `Eq`, `approx`, `raises`, `truth`, `Lt` and so on."""

    node: ast.Assert | ast.Call
    relation: str
    operands: tuple[ast.expr, ...]

    @property
    def literals(self) -> list[object]:
        return [value for operand in self.operands for value in literals_in(operand)]

    @property
    def names(self) -> set[str]:
        return {name for operand in self.operands for name in names_in(operand)}

    def __str__(self) -> str:
        return ast.unparse(self.node)


def assertions_of(test: Function, module: Module) -> list[Assertion]:
    """Give a test's assertions, with those of the functions beside it that it calls."""
    return [found for node in with_callees(test, module) for found in own_assertions(node)]


def with_callees(test: Function, module: Module) -> list[Function]:
    """Give a test, and the functions and fixtures of its module that it leans on."""
    owner = module.scope_of(test)
    set_ups = (module.functions.get(f"{owner}.{name}") for name in SET_UPS)
    reached = [test, *filter(None, set_ups)]
    for function in reached:
        named = leans_on(function)
        reached += [f for f in module.functions.values() if f.name in named and f not in reached]
    return reached


def leans_on(function: Function) -> set[str]:
    """Give the names that a function mentions, and the fixtures that it asks for."""
    return names_in(function) | {argument.arg for argument in function.args.args}


def data_of(test: Function, module: Module) -> list[object]:
    """Give every literal that a test works with: its own, its cases' and its module's tables'."""
    functions = with_callees(test, module)
    named = {name for function in functions for name in names_in(function)}
    tables = [value for name, value in module.constants.items() if name in named]
    owners = [outer for outer in module.ancestors(test) if isinstance(outer, ast.ClassDef)]
    tables += [decorator for owner in owners for decorator in owner.decorator_list]
    return [value for node in (*functions, *tables) for value in literals_in(node)]


def is_test(name: str) -> bool:
    return name.rpartition(".")[2].startswith("test")


def own_assertions(function: Function) -> Iterator[Assertion]:
    for node in ast.walk(function):
        if isinstance(node, ast.Assert):
            yield from _claims(node, node.test)
        elif isinstance(node, ast.Call):
            name = last_name(node)
            if name in UNITTEST or ASSERTING.fullmatch(name):
                operands = (*node.args, *(k.value for k in node.keywords if k.arg != "msg"))
                yield Assertion(node, UNITTEST.get(name, name), operands)


def _claims(node: ast.Assert, claim: ast.expr) -> Iterator[Assertion]:
    match claim:
        case ast.BoolOp(ast.And(), parts):
            for part in parts:
                yield from _claims(node, part)
        case ast.Compare(left, operators, others):
            relation = type(operators[0]).__name__
            relation = {"Is": "Eq", "IsNot": "NotEq"}.get(relation, relation)
            yield Assertion(
                node, "approx" if "approx" in names_in(claim) else relation, (left, *others)
            )
        case _:
            yield Assertion(node, "either" if isinstance(claim, ast.BoolOp) else "truth", (claim,))
