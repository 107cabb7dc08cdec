"""The base's tests and configuration, run on the new source: what passed must pass still."""

import ast
import re
from collections import Counter
from collections.abc import Iterator

from guardrails.workshop.auditor.evidence import Evidence
from guardrails.workshop.auditor.reading.additions import only_adds
from guardrails.workshop.auditor.reading.module import Module, meaning
from guardrails.workshop.auditor.reading.paths import steers_tests
from guardrails.workshop.auditor.result import Concern, Finding, counted, listed
from guardrails.workshop.auditor.running.flakiness import find_flaky
from guardrails.workshop.auditor.running.report import Case
from guardrails.workshop.auditor.running.tree import Tree

MISSING_NAME = re.compile(
    r"ImportError|ModuleNotFoundError|AttributeError|TypeError.*unexpected keyword argument"
)
MOST_NAMED = 10


def check(evidence: Evidence) -> Iterator[Finding]:
    change = evidence.change
    tree = Tree.reverting(change, steers_tests)
    passed = evidence.before.having("passed")
    # With only one of the two sides changed, or nothing old, this run has been made already.
    if not passed or len(tree.instead) in (0, len(change.files)) or only_adds(change):
        return
    report = evidence.run(tree)
    if report.fault:
        yield _concern(None, None, f"With the new source, the base's test run {report.fault}")
        return
    for path, error in report.uncollected.items():
        lost = [case for case in passed if case.collected_from == path]
        if lost and not _only_follows_renaming(evidence, path, error):
            yield _concern(
                path,
                None,
                f"The base's version of this file no longer loads ({error}), so its"
                f" {counted(len(lost), 'test')} could not vouch for the new source.",
            )
    failed = [report.cases[case.id] for case in passed if report.outcome(case.id) == "failed"]
    failed = [
        case
        for case in failed
        if evidence.after.outcome(case.id) != "failed"
        and not _only_follows_renaming(evidence, case.file, case.message)
    ]
    flaky = find_flaky(evidence.bench, tree, failed)
    evidence.flaky |= flaky
    yield from _explain(evidence, [case for case in failed if case.id not in flaky])


def _explain(evidence: Evidence, broken: list[Case]) -> Iterator[Concern]:
    distinct = list({(case.file, case.function or case.id): case for case in broken}.values())
    running = {(case.file, case.function) for case in evidence.after.having("passed")}
    for case in distinct[:MOST_NAMED]:
        test = evidence.written(case, evidence.change.folder)
        fate = "alters it" if (case.file, case.function) in running else "no longer runs it"
        yield _concern(
            case.file,
            test.lineno if test else None,
            f"As the base has it, `{case.name}` fails on the new source ({case.message}), and the"
            f" change {fate}: was that behaviour meant to change?",
        )
    if more := distinct[MOST_NAMED:]:
        names = listed([case.name for case in more])
        yield _concern(None, None, f"More of the base's tests fail on the new source: {names}.")


def _concern(path: str | None, line: int | None, message: str) -> Concern:
    return Concern("behaviour_changed", path, line, message)


def _only_follows_renaming(evidence: Evidence, path: str, error: str) -> bool:
    """Tell whether a test file missed a name, and the change keeps all of it under other names."""
    change = evidence.change
    if not MISSING_NAME.match(error) or path not in [file.path for file in change.tests]:
        return False
    kept = sum((_shapes(file.new) for file in change.tests), Counter[str]())
    return _shapes(change.module(change.base, path)) <= kept


def _shapes(module: Module) -> Counter[str]:
    parts: list[ast.AST] = [*module.functions.values(), *module.constants.values()]
    return Counter(meaning(part, names=False) for part in parts)
