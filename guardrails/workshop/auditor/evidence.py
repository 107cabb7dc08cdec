"""All that the checks may ask about one change. Each run is made once, and only if asked for."""

import ast
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from guardrails.workshop.auditor.policy import AuditPolicy
from guardrails.workshop.auditor.reading.additions import only_adds
from guardrails.workshop.auditor.reading.assertions import data_of
from guardrails.workshop.auditor.reading.change import Change
from guardrails.workshop.auditor.reading.module import Function, meaning
from guardrails.workshop.auditor.reading.paths import (
    PYTEST_FILES,
    is_documentation,
    is_test_module,
    steers_tests,
)
from guardrails.workshop.auditor.result import NotAuditedError
from guardrails.workshop.auditor.running.baseline import baseline
from guardrails.workshop.auditor.running.bench import Bench
from guardrails.workshop.auditor.running.plans import Experiment, Round
from guardrails.workshop.auditor.running.report import Case, Observation, Report
from guardrails.workshop.auditor.running.timing import MOST_OF_THE_LIMIT, is_busy, too_slow
from guardrails.workshop.auditor.running.tree import Tree

if TYPE_CHECKING:
    from guardrails.workshop.auditor.config import Config

SLOW_SECONDS = 0.05


@dataclass(eq=False)
class Evidence:
    """Checks fill in `flaky`, `examined` and the two counts of lines, which go into the result."""

    change: Change
    bench: Bench
    policy: AuditPolicy
    base_id: str | None
    cache: Path | None
    acceptance_tests: Mapping[str, str]
    config: "Config"
    flaky: set[str] = field(default_factory=set)
    examined: set[str] = field(default_factory=set)
    changed_lines: int = 0
    covered_lines: int = 0
    observed: dict[Experiment, Observation] = field(default_factory=dict)
    _played: dict[Round, Report] = field(default_factory=dict)

    @property
    def coverage(self) -> float | None:
        """Give the percentage of the changed lines that tests ran, in all languages."""
        if not self.changed_lines:
            return None
        return math.floor(1000 * self.covered_lines / self.changed_lines) / 10

    @property
    def exempt(self) -> list[str]:
        """Give the changed files that nothing examined, and that need no check."""
        paths = (file.path for file in self.change.files if file.path not in self.examined)
        return [path for path in paths if is_documentation(path) or self.config.is_unchecked(path)]

    @property
    def unexamined(self) -> list[str]:
        accounted = {*self.examined, *self.exempt}
        return [file.path for file in self.change.files if file.path not in accounted]

    @cached_property
    def before(self) -> Report:
        """Give the base's tests, run on the base."""
        report = baseline(self.bench, self.change.base, self.base_id, self.cache)
        if report.timed_out:
            raise too_slow("The base's own tests", self.bench.time_limit)
        if report.fault:
            raise NotAuditedError(
                f"No change can be judged, because the base's own test run"
                f" {report.fault.rstrip('.')}. {self.bench.cure(report.fault)}",
                code="base_untestable",
            )
        return report

    @cached_property
    def after(self) -> Report:
        """Give the change's tests, run on the change, with the lines of each changed file."""
        neighbours = [] if only_adds(self.change) else self.change.neighbours
        files = (*self.change.python, *neighbours)
        measured = [file.path for file in files if file.after]
        # pytest opens its own settings, which shows nothing about the rest of such a file.
        others = (file.path for file in self.change.files if file.after and not file.is_python)
        watched = [path for path in others if Path(path).name not in PYTEST_FILES]
        return self.run(Tree(self.change.folder), measure=measured, watch=watched)

    def run(self, tree: Tree, **options: Sequence[str]) -> Report:
        """Run tests on changed code. A time-out stands only if the base, run now, is in time."""
        report = self.bench.run_suite(tree, **options)
        if not report.timed_out:
            return report
        base = self.bench.run_suite(Tree(self.change.base), measure=options.get("measure", ()))
        if base.seconds > MOST_OF_THE_LIMIT * self.bench.time_limit:
            raise too_slow("The base's own tests", self.bench.time_limit)
        return self.bench.run_suite(tree, **options) if is_busy() else report

    @cached_property
    def with_old_source(self) -> Report:
        """Give the tests that the change could have affected, run on the base's source."""
        edited = [file.path for file in self.change.test_files if file.after]
        only = edited if all(map(is_test_module, edited)) else []
        tree = Tree.reverting(self.change, lambda path: not steers_tests(path))
        return self.bench.run_suite(tree, only=only)

    def play(self, rounds: Sequence[Round], experiments: Sequence[Experiment] = ()) -> list[Report]:
        """Give each round's report, and fill in `observed`. What is new shares one start-up."""
        fresh = [one for one in dict.fromkeys(rounds) if one not in self._played]
        if fresh or experiments:
            # A test that runs alone pays for all the fixtures of the session, such as a database.
            test_seconds = 1 + self.after.seconds
            reports, observations = self.bench.run_experiments(
                Tree(self.change.folder), fresh, experiments, test_seconds
            )
            self._played.update(zip(fresh, reports, strict=True))
            self.observed.update(zip(experiments, observations, strict=True))
        return [self._played[one] for one in rounds]

    def tests_running(self, path: str, node: ast.stmt | ast.expr) -> set[str]:
        """Give the tests that ran a statement, or a compound one's head. An import is ''."""
        body = getattr(node, "body", None) or getattr(node, "cases", None)
        last = node.end_lineno or node.lineno
        if isinstance(body, list):
            first = body[0].pattern if isinstance(body[0], ast.match_case) else body[0]
            last = max(node.lineno, first.lineno - 1)
        lines = self.after.lines.get(path, {})
        tests = {test for line in range(node.lineno, last + 1) for test in lines.get(line, ())}
        # In `def f(): return 1` the import runs the line, but not the statement.
        owner = next(self.change.module(self.change.folder, path).ancestors(node), None)
        return (
            tests - {""} if isinstance(owner, Function) and owner.lineno == node.lineno else tests
        )

    def tests_calling(self, path: str, function: Function) -> set[str]:
        return {test for node in function.body for test in self.tests_running(path, node)}

    def written(self, case: Case, side: Path) -> Function | None:
        """Give a test's function, in the change's `base` or `folder`."""
        if not (case.function and self.change.holds(case.file)):
            return None
        return self.change.module(side, case.file).functions.get(case.function)

    def line_of(self, case: Case) -> int | None:
        """Give the line on which a test failed, or else its first."""
        test = self.written(case, self.change.folder)
        return case.line or (test.lineno if test else None)

    @cached_property
    def fresh_tests(self) -> list[Case]:
        """Give the tests that the change added or edited, not those that it only moved."""
        change = self.change
        known = {
            (meaning(test), repr(data_of(test, file.old)))
            for file in change.tests
            for test in file.old.functions.values()
        }
        edited = {
            (file.path, name)
            for file in change.tests
            for name, test in file.new.functions.items()
            if (meaning(test), repr(data_of(test, file.new))) not in known
        }
        return [case for case in self.after.cases.values() if (case.file, case.function) in edited]

    @cached_property
    def fresh_ids(self) -> set[str]:
        return {case.id for case in self.fresh_tests}

    @cached_property
    def fresh_or_new_ids(self) -> set[str]:
        """Add the ids that the base lacks, such as an old test's new cases."""
        return self.fresh_ids | (self.after.cases.keys() - self.before.cases.keys())

    @cached_property
    def tests_of_new_code(self) -> set[str]:
        statements = self.change.new_statements.items()
        return {t for f, nodes in statements for n in nodes for t in self.tests_running(f.path, n)}

    def passing(self, tests: set[str]) -> list[Case]:
        """Give those of some tests that passed: the fresh ones first, then in the suite's order."""
        fresh = self.fresh_ids
        cases = [case for case in self.after.having("passed") if case.id in tests]
        return sorted(cases, key=lambda case: case.id in self.before.cases and case.id not in fresh)

    def quick(self, tests: set[str]) -> list[Case]:
        """Give those that passed, without the slowest old ones if many others will do."""
        cases = self.passing(tests)
        slowest = sorted(cases, key=lambda case: -case.seconds)[: len(cases) // 10]
        slow = {case.id for case in slowest if case.seconds > SLOW_SECONDS} - self.fresh_ids
        return [case for case in cases if case.id not in slow]
