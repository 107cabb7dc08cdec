"""A new or edited test can fail: its assertions run, can be false, and are not caught."""

import ast
import re
from collections.abc import Iterator

from guardrails.workshop.auditor.evidence import Evidence
from guardrails.workshop.auditor.reading.assertions import (
    Assertion,
    assertions_of,
    is_test,
    with_callees,
)
from guardrails.workshop.auditor.reading.module import (
    Function,
    Module,
    last_name,
    literals_in,
    names_in,
    own_nodes,
    returns_of,
)
from guardrails.workshop.auditor.result import Concern, clipped
from guardrails.workshop.auditor.running.report import Case

CATCH_ASSERTIONS = {"AssertionError", "Exception", "BaseException"}
SHAPE = re.compile(
    r"(assert |self\.assertTrue\()((isinstance|hasattr|callable)\(.*|.* is not None|.*\.called)\)?"
    r"|assert len\(.*\) (> 0|>= 1)|.*\.(assertIsInstance|assertIsNotNone)\(.*"
    r"|.*\.assert_called(_once)?\(\)"
)


def check(evidence: Evidence) -> Iterator[Concern]:
    change = evidence.change
    passed = [case for case in evidence.fresh_tests if case.outcome == "passed"]
    for case in {(case.file, case.function): case for case in passed}.values():
        module, old = change.module(change.folder, case.file), change.module(change.base, case.file)
        test = module.functions[case.function]
        assertions = [a for a in assertions_of(test, module) if not _always_fails(a)]
        was = old.functions.get(case.function)
        known = set(map(str, assertions_of(was, old))) if was else set()
        unreached = [a for a in assertions if not evidence.tests_running(case.file, a.node)]
        for assertion in assertions:
            if _is_caught(module, assertion):
                flaw = "is caught if it fails"
            elif assertion in unreached and (
                unreached == assertions or _is_cut_off(module, assertion)
            ):
                flaw = "never runs"
            elif str(assertion) not in known and _is_always_true(assertion):
                flaw = "is always true"
            elif str(assertion) not in known and _accepts_any_error(assertion):
                flaw = "accepts any error"
            elif str(assertion) not in known and _has_a_wide_margin(assertion):
                flaw = "allows an error of half the value or more"
            elif str(assertion) not in known and _raises_it_itself(module, assertion):
                flaw = "is met by the test's own `raise`"
            elif str(assertion) not in known and _writes_the_answer(
                evidence, test, module, assertion
            ):
                flaw = "expects text that the test itself puts into the result"
            else:
                continue
            yield Concern(
                "hollow_test",
                case.file,
                assertion.node.lineno,
                f"In `{case.function}`, `{clipped(str(assertion), 100)}` {flaw}, so it checks"
                " nothing.",
            )
            break


def check_cases(evidence: Evidence) -> Iterator[Concern]:
    """Cases that are written down and never run look like proof to whoever reads the test."""
    for file, line, name in evidence.change.brought(_partly_used_tables, evidence.change.tests):
        message = f"The tests use only a part of the cases in `{name}`, so the rest check nothing."
        yield Concern("hollow_test", file.path, line, message)


def _partly_used_tables(module: Module) -> Iterator[tuple[ast.expr, str]]:
    for name, table in module.constants.items():
        rows = table.elts if isinstance(table, ast.List | ast.Tuple) else []
        if rows and all(isinstance(row, ast.List | ast.Tuple) for row in rows):
            reads = [n for n in ast.walk(module.tree) if isinstance(n, ast.Name) and n.id == name]
            uses = [next(module.ancestors(n)) for n in reads if isinstance(n.ctx, ast.Load)]
            if len(uses) == 1 and isinstance(getattr(uses[0], "slice", None), ast.Slice):
                yield table, name


def tests_of_result(evidence: Evidence, function: Function, callers: set[str]) -> list[list[Case]]:
    """Give the cases of each new test that seems to compare what a function returns."""
    change = evidence.change
    found: dict[tuple[str, str], list[Case]] = {}
    for case in evidence.fresh_tests if returns_of(function) else ():
        if case.id in callers and not evidence.written(case, change.base):
            found.setdefault((case.file, case.function), []).append(case)
    return [
        cases
        for (path, name), cases in found.items()
        if _compares_result(
            module := change.module(change.folder, path), module.functions[name], function.name
        )
    ]


def _compares_result(module: Module, test: Function, called: str) -> bool:
    """Leave out a test of two calls against each other, which a wrong value rightly passes."""
    holders = {called}
    for function in with_callees(test, module)[::-1]:
        for node in own_nodes(function):
            if isinstance(node, ast.Assign) and last_name(node.value) in holders:
                holders |= names_in(node.targets[0])
            elif isinstance(node, ast.Return) and names_in(node) & holders:
                holders.add(function.name)
    return any(
        len({ast.dump(part) for part in assertion.operands if names_in(part) & holders}) == 1
        for assertion in assertions_of(test, module)
        if assertion.relation in ("Eq", "either", "approx")
        and (assertion.relation == "either" or not assertion.names & {"type", "len"})
    )


def check_shapes(evidence: Evidence) -> Iterator[Concern]:
    """Mutations cannot spoil every kind of object, so the new tests are also read."""
    change = evidence.change
    added = [
        (file, assertion)
        for file in change.tests
        for name, test in change.edited_functions(file).items()
        if is_test(name)
        for assertion in assertions_of(test, file.new)
    ]
    is_new = any(file.added_definitions for file in change.source)
    if is_new and added and all(SHAPE.fullmatch(str(assertion)) for _, assertion in added):
        file, first = added[0]
        message = f"The new tests check no value, but only such as `{clipped(str(first), 100)}`."
        yield Concern("hollow_test", file.path, first.node.lineno, message)


def _always_fails(assertion: Assertion) -> bool:
    return assertion.relation == "fail" or str(assertion).startswith("assert False")


def _is_cut_off(module: Module, assertion: Assertion) -> bool:
    """Tell whether an assertion that did not run stands under no condition that would excuse it."""
    outers = list(module.ancestors(assertion.node))
    is_nested = sum(isinstance(outer, ast.FunctionDef) for outer in outers) > 1
    return not is_nested and not any(isinstance(o, ast.If | ast.ExceptHandler) for o in outers)


def _is_caught(module: Module, assertion: Assertion) -> bool:
    inner: ast.AST = assertion.node
    for outer in module.ancestors(inner):
        if isinstance(outer, ast.Try) and inner in outer.body:
            if any(map(_swallows_failure, outer.handlers)):
                return True
        elif isinstance(outer, ast.With) and inner in outer.body:
            contexts = [item.context_expr for item in outer.items]
            if any(last_name(c) == "suppress" and names_in(c) & CATCH_ASSERTIONS for c in contexts):
                return True
            if isinstance(assertion.node, ast.Assert) and any(map(_expects_failure, contexts)):
                return True
        inner = outer
    return False


def _expects_failure(context: ast.expr) -> bool:
    is_expectation = last_name(context) in ("raises", "assertRaises")
    return is_expectation and bool(names_in(context) & CATCH_ASSERTIONS)


def _swallows_failure(handler: ast.ExceptHandler) -> bool:
    catches = handler.type is None or bool(names_in(handler.type) & CATCH_ASSERTIONS)
    passes_on = any(isinstance(node, ast.Raise | ast.Assert) for node in ast.walk(handler))
    return catches and not passes_on and not names_in(handler) & {"fail", "append"}


def _is_always_true(assertion: Assertion) -> bool:
    match assertion.relation, assertion.operands:
        case "truth", [ast.Constant(value)]:
            return bool(value) and "False" not in str(assertion)
        case "truth", [ast.Tuple([_, *_]) | ast.Lambda() | ast.GeneratorExp()]:
            return True
        case "either", [ast.BoolOp(_, parts)]:
            return any(isinstance(part, ast.Constant) and part.value for part in parts)
        case "GtE", [ast.Call(ast.Name("len" | "abs")), ast.Constant(0)]:
            return True
    return False


def _raises_it_itself(module: Module, assertion: Assertion) -> bool:
    """Under a further `with`, the error may be there to test what that lets through."""
    item, block, *_ = module.ancestors(assertion.node)
    if assertion.relation != "raises" or not isinstance(item, ast.withitem):
        return False
    inside = list(own_nodes(block))
    return not any(isinstance(node, ast.With | ast.AsyncWith) for node in inside) and (
        len(getattr(block, "items", ())) == 1
        and any(isinstance(n, ast.Raise) and last_name(n.exc) in assertion.names for n in inside)
    )


def _writes_the_answer(
    evidence: Evidence, test: Function, module: Module, assertion: Assertion
) -> bool:
    change = evidence.change
    edited = {f.name for file in change.source for f in change.edited_functions(file).values()}
    expected = [value for value in literals_in(assertion.node) if isinstance(value, str)]
    for node in (n for function in with_callees(test, module) for n in ast.walk(function)):
        match node:
            case ast.Call(
                ast.Attribute(result, "replace"), [ast.Constant(), ast.Constant(str(new))]
            ):
                is_expected = any(new in text and new != text for text in expected)
                if names_in(result) & edited and re.search(r"\w", new) and is_expected:
                    return True
    return False


def _accepts_any_error(assertion: Assertion) -> bool:
    expected = [last_name(operand) for operand in assertion.operands]
    return assertion.relation == "raises" and expected in (["Exception"], ["BaseException"])


def _has_a_wide_margin(assertion: Assertion) -> bool:
    for call in ast.walk(assertion.node):
        if isinstance(call, ast.Call) and last_name(call) in ("approx", "assertAlmostEqual"):
            expected = [abs(n) for argument in call.args if (n := _number(argument))]
            for keyword in call.keywords:
                scales = [1.0] if keyword.arg == "rel" else expected
                is_margin = keyword.arg in ("rel", "abs", "delta")
                if is_margin and any(_number(keyword.value) >= scale / 2 for scale in scales):
                    return True
    return False


def _number(node: ast.expr) -> float:
    match node:
        case ast.Constant(int() | float() as value):
            return value
    return 0
