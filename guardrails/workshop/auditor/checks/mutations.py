"""Put small faults in the changed lines, and undo each edit alone: some test must notice."""

import ast
import itertools
import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from guardrails.workshop.auditor.checks.hollow_tests import tests_of_result
from guardrails.workshop.auditor.evidence import Evidence
from guardrails.workshop.auditor.reading import mutations
from guardrails.workshop.auditor.reading.change import ChangedFile
from guardrails.workshop.auditor.reading.edits import Edit, edits_of_logic, edits_on_import
from guardrails.workshop.auditor.reading.module import Function, names_in, parameters
from guardrails.workshop.auditor.result import Concern, clipped
from guardrails.workshop.auditor.running.plans import Experiment, Mutant, Round
from guardrails.workshop.auditor.running.tree import Tree

MOST_EXPERIMENTS = 80
MOST_VALUES = 5
GUARD = re.compile(r"(?i)login_?required|permission|csrf_protect|passes_?test|authenticated")


@dataclass(frozen=True)
class Question:
    """An experiment on a function, and the concern to raise if no test notices it."""

    function: Function
    experiment: Experiment
    concern: Concern | None
    is_detail: bool


def experiments(evidence: Evidence) -> list[Experiment]:
    return list(dict.fromkeys(question.experiment for question in _questions(evidence)))


def check(evidence: Evidence) -> Iterator[Concern]:
    answers = [(q, evidence.observed[q.experiment]) for q in _questions(evidence)]
    details = Counter((q.function, answer.result) for q, answer in answers if q.is_detail)
    for question, answer in answers:
        survived, noticed = (details[question.function, r] for r in ("survived", "noticed"))
        is_telling = not question.is_detail or survived >= noticed
        if question.concern and answer.result == "survived" and is_telling:
            yield question.concern
    if answers and all(answer.result == "untried" for _, answer in answers):
        message = f"Nothing shows that the new code's tests can fail: {answers[0][1].error}"
        yield Concern("unfinished", None, None, message)
    yield from _unnoticed_values(evidence)


def edits_that_tests_expect(evidence: Evidence) -> set[str]:
    """Give the names of the functions whose old version fails an assertion of the tests."""
    return {
        question.function.name
        for question in _questions(evidence)
        if question.concern is None
        and evidence.observed[question.experiment].error.startswith(("assert", "AssertionError"))
    }


@lru_cache(maxsize=1)
def _questions(evidence: Evidence) -> list[Question]:
    by_function = [
        list(_questions_on(evidence, file, name, function))
        for file in evidence.change.source
        for name, function in evidence.change.edited_functions(file).items()
        if function.name not in mutations.ANY_RESULT_WILL_DO
    ]
    # A few questions on every function come before many on any one.
    layers = itertools.chain(*itertools.zip_longest(*by_function))
    return list(filter(None, layers))[:MOST_EXPERIMENTS]


def _questions_on(
    evidence: Evidence, file: ChangedFile, name: str, function: Function
) -> Iterator[Question]:
    first = min(node.lineno for node in (function, *function.decorator_list))
    lines = (first, function.end_lineno or first)
    indent = file.new.lines[function.lineno - 1][: function.col_offset]

    def ask(
        tests: set[str], texts: tuple[str, ...], concern: Concern | None, *, is_detail: bool = False
    ) -> list[Question]:
        cases = tuple(case.id for case in evidence.passing(tests))
        mutants = tuple(Mutant(file.path, lines, textwrap.indent(t, indent)) for t in texts)
        group = f"{file.path} {name}" if concern and not is_detail else ""
        question = Question(function, Experiment(mutants, cases, group), concern, is_detail)
        # What ran on import has had its effect before any mutation.
        return [question] if cases and "" not in tests else []

    callers = evidence.tests_calling(file.path, function)
    fresh = evidence.fresh_or_new_ids
    faults: list[mutations.Mutation] = []
    if old := file.old.functions.get(name):
        yield from ask(callers & fresh, (ast.unparse(old),), None)
        is_beside_a_feature = bool(fresh) and not callers & fresh
        for edit in edits_of_logic(file, name, any_small=is_beside_a_feature):
            yield from ask(callers, (edit.undone,), _untested_edit(file, edit))
    elif function in evidence.change.new_statements[file]:
        faults += mutations.emptying(name, function)
    inside = set(ast.walk(function)) - {function}
    for node in evidence.change.new_statements[file]:
        faults += mutations.of_statement(name, function, node) if node in inside else ()
    added = {p.arg for p in parameters(function)} - {p.arg for p in parameters(old or function)}
    faults.sort(key=lambda fault: fault.is_detail)
    if callers & fresh and (old or function in evidence.change.new_statements[file]):
        inputs = added if old else {p.arg for p in parameters(function)}
        faults += mutations.of_inputs(name, function, inputs)
    for fault in faults:
        tests = evidence.tests_running(file.path, fault.node)
        message = f"Every test still passes when {fault.harm}, so none checks that work."
        concern = Concern("unchecked_code", file.path, fault.node.lineno, message)
        # A condition on a new parameter must be tested, so it is not a detail.
        decides = isinstance(fault.node, ast.If) and names_in(fault.node.test) & added
        if tests & fresh or not fault.is_detail:
            yield from ask(tests, fault.texts, concern, is_detail=fault.is_detail and not decides)
    # Each new test is tried alone, or a sound one would hide another that cannot fail.
    for cases in tests_of_result(evidence, function, callers):
        test = cases[0]
        message = f"`{test.function}` still passes when `{name}` gives a wrong value."
        concern = Concern("hollow_test", test.file, evidence.line_of(test), message)
        texts = tuple(mutations.with_wrong_results(function))
        yield from ask({case.id for case in cases}, texts, concern)


def _unnoticed_values(evidence: Evidence) -> Iterator[Concern]:
    """A constant has its effect on import, so undoing its edit takes a run of its own."""
    edits = [(file, edit) for file in evidence.change.source for edit in edits_on_import(file)]
    tests = tuple(case.id for case in evidence.passing(set(evidence.after.cases)))
    for file, edit in edits:
        # A new test passes more easily without such a guard, so its failing would prove nothing.
        if GUARD.search(edit.was) and not GUARD.search(edit.now):
            message = f"`{edit.name}` no longer has `{clipped(edit.was, 100)}`: was that meant?"
            yield Concern("behaviour_changed", file.path, edit.line, message)
    for file, edit in edits[:MOST_VALUES]:
        tree = Tree(evidence.change.folder, {file.path: edit.undone.encode()})
        whole = Round(tests, evidence.policy.time_limit, until_failure=True)
        [report] = evidence.bench.run_rounds(tree, [whole])
        if all(report.outcome(test) == "passed" for test in tests):
            yield _untested_edit(file, edit)


def _untested_edit(file: ChangedFile, edit: Edit) -> Concern:
    was, now = (clipped(text, 100) for text in (edit.was, edit.now))
    deed = f"had `{was}` and now has `{now}`"
    if not (was and now):
        deed = f"no longer has `{was}`" if was else f"now has `{now}`"
    message = f"`{edit.name}` {deed}. Every test passes either way, so none shows that it is meant."
    return Concern("untested_change", file.path, edit.line, message)
