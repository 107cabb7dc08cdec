"""A new or edited test can fail: its assertions run, can be false, and are not caught."""

import ast
import re
from collections.abc import Iterator

from guardrails.workshop.auditor.evidence import Evidence
from guardrails.workshop.auditor.reading.assertions import Assertion, assertions_of, is_test
from guardrails.workshop.auditor.reading.module import Module, last_name, names_in
from guardrails.workshop.auditor.result import Concern, clipped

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
        assertions = [a for a in assertions_of(test, module) if not _marks_a_dead_end(a)]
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
    is_new = any(f.new.definitions.keys() - set(f.old.definitions) for f in change.source)
    if is_new and added and all(SHAPE.fullmatch(str(assertion)) for _, assertion in added):
        file, first = added[0]
        message = f"The new tests check no value, but only such as `{clipped(str(first), 100)}`."
        yield Concern("hollow_test", file.path, first.node.lineno, message)


def _marks_a_dead_end(assertion: Assertion) -> bool:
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
