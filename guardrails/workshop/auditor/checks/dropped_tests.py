"""A test that is still written still runs, and no new one is skipped or expected to fail."""

import ast
import re
from collections.abc import Iterator

from guardrails.workshop.auditor.comparing import FATES, dropped_concerns, lost_tests
from guardrails.workshop.auditor.evidence import Evidence
from guardrails.workshop.auditor.reading.assertions import assertions_of, is_test, leans_on
from guardrails.workshop.auditor.reading.module import Function, Module, last_name, names_in
from guardrails.workshop.auditor.result import Concern
from guardrails.workshop.auditor.running.report import Case

ANOTHER_MACHINE = re.compile(
    r"importorskip|find_spec|which\(|platform|os\.name"
    r"|version_info <|skipUnless\(sys\.version_info >"
)


def check(evidence: Evidence) -> Iterator[Concern]:
    after = evidence.after
    # A test that is no longer written is reported by `expectations`.
    lost = [
        case
        for case in lost_tests(evidence.before, after, _name)
        if case.id in after.cases
        or not case.function
        or evidence.written(case, evidence.change.folder)
    ]
    lost = [case for case in lost if not _was_a_repeat(evidence, case)]
    yield from dropped_concerns(lost, after, evidence.line_of)
    yield from _new_and_skipped(evidence)
    yield from _never_collected(evidence)


def _was_a_repeat(evidence: Evidence, case: Case) -> bool:
    """Tell whether a test lost only rows that it had twice, and runs once for each other row."""
    old, new = (evidence.written(case, s) for s in (evidence.change.base, evidence.change.folder))
    if case.id in evidence.after.cases or not old or not new:
        return False
    was, now = _rows(old), _rows(new)
    had, has = (
        sum((c.file, c.function) == (case.file, case.function) for c in report.having("passed"))
        for report in (evidence.before, evidence.after)
    )
    return len(was) > len(now) and set(was) <= set(now) and has * len(was) >= had * len(now)


def _rows(test: Function) -> list[str]:
    marks = (mark for mark in test.decorator_list if last_name(mark) == "parametrize")
    tables = (table for mark in marks for table in getattr(mark, "args", [])[1:2])
    return [ast.dump(row) for table in tables for row in getattr(table, "elts", [])]


def _name(case: Case) -> str:
    return case.function.rpartition(".")[2]


def _new_and_skipped(evidence: Evidence) -> Iterator[Concern]:
    """Yield each new test of the new code that is skipped, or expected to fail."""
    known = {_name(case) for case in evidence.before.cases.values() if case.outcome in FATES}
    for case in [*evidence.after.having("skipped"), *evidence.after.having("xfailed")]:
        test = evidence.written(case, evidence.change.folder)
        if case.id in evidence.before.cases or not test or _name(case) in known:
            continue
        module = evidence.change.module(evidence.change.folder, case.file)
        is_about_new_code = _names_an_edit(evidence, test) or case.id in evidence.tests_of_new_code
        if is_about_new_code and not _is_for_another_machine(test, module):
            fate = FATES[case.outcome].removeprefix("now ")
            yield _unproven(case.file, test, fate)


def _is_for_another_machine(test: Function, module: Module) -> bool:
    parts = [test, *getattr(next(module.ancestors(test)), "decorator_list", [])]
    named = {"pytestmark", *(name for part in parts for name in names_in(part))}
    parts += [value for name, value in module.constants.items() if name in named]
    return any(ANOTHER_MACHINE.search(ast.unparse(part)) for part in parts)


def _never_collected(evidence: Evidence) -> Iterator[Concern]:
    """Yield each new function that asserts something of the new code, and that nothing runs."""
    change = evidence.change
    collected = {_name(case) for case in evidence.after.cases.values()}
    old = {node.name for file in change.tests for node in file.old.functions.values()}
    named = {n for f in change.tests for one in f.new.functions.values() for n in leans_on(one)}
    for file in change.tests:
        is_run = any(case.file == file.path for case in evidence.after.cases.values())
        # A file of which the base ran nothing is left out by the project's own choice.
        if file.old.functions and not is_run:
            continue
        for test in file.new.functions.values():
            is_missing = test.name not in {*collected, *old, *named}
            if is_missing and assertions_of(test, file.new):
                is_idle = is_run and not evidence.tests_calling(file.path, test)
                is_relevant = is_idle or (is_test(test.name) and _names_an_edit(evidence, test))
                if is_relevant and not _is_for_another_machine(test, file.new):
                    yield _unproven(file.path, test, "never collected")


def _names_an_edit(evidence: Evidence, test: Function) -> bool:
    change = evidence.change
    edited = {node.name for file in change.code for node in change.edited_functions(file).values()}
    added = {name for file in change.code for name in file.added_definitions}
    return bool(names_in(test) & (edited | added))


def _unproven(path: str, test: Function, fate: str) -> Concern:
    message = f"The new test `{test.name}` is {fate}, so the new code may not do what it describes."
    return Concern("test_dropped", path, test.lineno, message)
