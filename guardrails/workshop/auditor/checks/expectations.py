"""Whatever a test of the base asserted, some test asserts still, and no less strictly."""

import ast
import builtins
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from guardrails.workshop.auditor.evidence import Evidence
from guardrails.workshop.auditor.reading.assertions import (
    Assertion,
    assertions_of,
    data_of,
    is_test,
    leans_on,
    own_assertions,
    with_callees,
)
from guardrails.workshop.auditor.reading.change import ChangedFile
from guardrails.workshop.auditor.reading.module import (
    Function,
    Module,
    last_name,
    literals_in,
    meaning,
    names_in,
    own_nodes,
)
from guardrails.workshop.auditor.reading.paths import is_test_module
from guardrails.workshop.auditor.result import Concern, clipped, listed


@dataclass
class Test:
    node: Function
    assertions: list[Assertion]
    data: list[object]

    @classmethod
    def read(cls, node: Function, module: Module, support: Sequence[Module] = ()) -> "Test":
        """Read a test, with what it uses of `support`, where its parts may have been moved."""
        test = cls(node, assertions_of(node, module), data_of(node, module))
        named = {name for part in with_callees(node, module) for name in leans_on(part)}
        for other in support:
            for function in (f for f in other.functions.values() if f.name in named):
                test.assertions += assertions_of(function, other)
                test.data += data_of(function, other)
            for name in named.intersection(other.constants):
                test.data += literals_in(other.constants[name])
        return test


def check(evidence: Evidence) -> Iterator[Concern]:
    # A test that fails in the base counts too: it may be what the change was asked to satisfy.
    ran = [*evidence.before.having("passed"), *evidence.before.having("failed")]
    existing = {(case.file, case.function) for case in ran}
    running = {(case.file, case.function) for case in evidence.after.cases.values()}
    support = [f.new for f in evidence.change.tests if not is_test_module(f.path)]
    now = {
        (file.path, name): Test.read(node, file.new, support)
        for file in evidence.change.tests
        for name, node in file.new.functions.items()
        if (file.path, name) in running
    }
    # Only a new or edited test can replace another's assertion.
    fresh = {(case.file, case.function) for case in evidence.fresh_tests}
    replacements = [test for key, test in now.items() if key in fresh or key not in existing]
    standing = {meaning(test.node) for test in now.values()}
    for file in evidence.change.tests:
        removed = []
        told: set[ast.AST] = set()
        for name, node in file.old.functions.items():
            if (file.path, name) not in existing:
                continue
            old, new = Test.read(node, file.old), now.get((file.path, name))
            lost = [
                a
                for a in old.assertions
                if not _is_kept(a, old, [*filter(None, [new]), *replacements])
            ]
            if lost and new:
                # Dozens of tests may lose the same assertion of a helper.
                if untold := [assertion for assertion in lost if assertion.node not in told]:
                    told.add(untold[0].node)
                    yield _altered(file, name, untold[0], old, new)
            elif lost and name not in file.new.functions and meaning(node) not in standing:
                removed.append(name)
        if removed:
            message = f"Removed, and no other test checks the same: {listed(removed)}."
            yield Concern("test_removed", file.path, file.first_changed_line, message)


def check_helpers(evidence: Evidence) -> Iterator[Concern]:
    """Report a helper that lost an assertion. `check` misses it, as its tests are unchanged."""
    change = evidence.change
    kept = {
        claim for f in change.tests for n in f.new.functions.values() for claim in _claims(f.new, n)
    }
    for file in change.tests:
        for name, old in file.old.functions.items():
            new = file.new.functions.get(name)
            if new and not is_test(name):
                for claim, conditions in _claims(file.old, old):
                    if not any(now == claim and under <= conditions for now, under in kept):
                        message = (
                            f"The helper `{name}` no longer always checks `{clipped(claim, 100)}`"
                        )
                        yield Concern(
                            "expectation_changed",
                            file.path,
                            new.lineno,
                            f"{message}, so its tests would miss what they used to catch.",
                        )
                        break


def _claims(module: Module, function: Function) -> Iterator[tuple[str, frozenset[str]]]:
    """Yield what a function asserts, each with whatever could keep it from being asserted."""
    exits = [n for n in own_nodes(function) if isinstance(n, ast.Return | ast.Continue | ast.Break)]
    claims: list[ast.stmt | ast.expr] = [found.node for found in own_assertions(function)]
    raises = (node for node in own_nodes(function) if isinstance(node, ast.Raise))
    claims += [
        node for node in raises if last_name(node.exc) in ("AssertionError", "failureException")
    ]
    for claim in claims:
        places = [claim, *(node for node in exits if node.lineno < claim.lineno)]
        conditions = {
            ast.unparse(outer).partition("\n")[0]
            for place in places
            for outer in (place, *module.ancestors(place))
            if isinstance(outer, ast.If | ast.Try | ast.For | ast.Return) and outer is not claim
        }
        text = ast.unparse(claim.test if isinstance(claim, ast.Assert) else claim)
        yield text, frozenset(conditions)


def _is_kept(old: Assertion, owner: Test, tests: list[Test]) -> bool:
    """Tell whether a test compares as strictly, with the same values, wherever they now stand."""
    # With no values of its own, an assertion takes them from its test's variables and cases.
    wanted = old.literals or owner.data
    return any(
        str(new) == str(old) or (_has_values(test, wanted) and _is_as_strict(new, old))
        for test in tests
        for new in test.assertions
    )


def _has_values(test: Test, wanted: list[object]) -> bool:
    return all(value in test.data for value in wanted if not isinstance(value, bool | None))


def _is_as_strict(new: Assertion, old: Assertion) -> bool:
    if old.relation in ("raises", "warns"):
        errors = [last_name(one.operands[0]) for one in (new, old) if one.operands]
        return (
            new.relation == old.relation and bool(errors) and _is_a_kind_of(errors[0], errors[-1])
        )
    if new.relation not in (old.relation, "Eq"):
        return False
    # Between two equalities, a value that the old one lacked is another expectation.
    return new.relation != old.relation or all(value in old.literals for value in new.literals)


def _is_a_kind_of(error: str, other: str) -> bool:
    narrow, wide = (getattr(builtins, name, None) for name in (error, other))
    if isinstance(narrow, type) and isinstance(wide, type):
        return issubclass(narrow, wide)
    return other in (error, "Exception", "BaseException")


def _altered(file: ChangedFile, name: str, lost: Assertion, old: Test, new: Test) -> Concern:
    known = set(map(str, old.assertions))
    added = [assertion for assertion in new.assertions if str(assertion) not in known]
    heir = next((a for a in added if _subject(a) == _subject(lost)), added[0] if added else None)
    if heir is None:
        what = f"no longer checks `{clipped(str(lost), 100)}`"
    elif _subject(heir) == _subject(lost) and all(map(_expects_a_literal, (heir, lost))):
        was, now = (clipped(ast.unparse(a.operands[-1]), 60) for a in (lost, heir))
        what = f"expected {was} and now expects {now}"
    else:
        what = f"checked `{clipped(str(lost), 100)}` and now checks `{clipped(str(heir), 100)}`"
    line = heir.node.lineno if heir else new.node.lineno
    message = f"`{name}` {what}, so it may miss what it used to catch."
    return Concern("expectation_changed", file.path, line, message)


def _subject(assertion: Assertion) -> str:
    return ast.unparse(assertion.operands[0]) if assertion.operands else ""


def _expects_a_literal(assertion: Assertion) -> bool:
    return assertion.relation == "Eq" and not any(map(names_in, assertion.operands[-1:]))
