"""One suite's tests: on the base, on the change, and as the base has them on the new source."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from guardrails.workshop.auditor import comparing
from guardrails.workshop.auditor.evidence import Evidence
from guardrails.workshop.auditor.result import (
    Concern,
    Failure,
    Finding,
    NotAuditedError,
    listed,
)
from guardrails.workshop.auditor.running.timing import MOST_OF_THE_LIMIT, too_slow
from guardrails.workshop.auditor.running.tree import Tree
from guardrails.workshop.auditor.suites.commands import Commands, SuiteRun
from guardrails.workshop.auditor.suites.reading import configured_role, is_test


def run_on_base(commands: Commands) -> SuiteRun:
    """Raise NotAuditedError unless the suite works there, for then no change is to blame."""
    run = commands.test(Tree(commands.base))
    failed = run.report.having("failed")
    if run.outcome.timed_out:
        raise too_slow(f"The base's suite {commands.suite.name!r}", commands.bench.time_limit)
    if run.report.fault:
        fault = run.report.fault
    elif not run.report.having("passed"):
        fault = "passes no test" + (f" (the first says: {failed[0].message})" if failed else "")
    elif not run.coverage:
        fault = "left no LCOV, Cobertura or Go coverage report that names a file of the repository"
        fault += ", perhaps because a test fails" if failed else ""
    else:
        return run
    raise NotAuditedError(
        f"On the base, the suite {commands.suite.name!r} {fault}. {commands.cure(run.outcome)}",
        code="base_untestable",
    )


@dataclass
class SuiteTests:
    evidence: Evidence
    commands: Commands

    @cached_property
    def before(self) -> SuiteRun:
        return run_on_base(self.commands)

    @cached_property
    def after(self) -> SuiteRun:
        change = self.evidence.change
        watched = [file.path for file in change.files if file.after is not None]
        return self.commands.test(Tree(change.folder), watched)

    def failures(self) -> Iterator[Finding]:
        before, after = self.before, self.after
        fault = after.report.fault
        if after.outcome.timed_out:
            self._require_time_to_spare()
        if broken := comparing.newly_failed(before.report, after.report):
            again = self.commands.test(Tree(self.evidence.change.folder))
            flaky = [case for case in broken if again.report.outcome(case.id) == "passed"]
            self.evidence.flaky |= {case.name for case in flaky}
            if len(flaky) < len(broken):
                steady = [case for case in broken if case not in flaky]
                yield from comparing.failures_of(steady, lambda case: None)
                return
            message = f"Failed and then passed, by chance: {listed([case.name for case in flaky])}."
            yield Concern("flaky_test", flaky[0].file or None, None, message)
            after.coverage = after.coverage or again.coverage
        elif not fault and after.outcome.exit_code and not before.outcome.exit_code:
            fault = self.commands.ending(after.outcome, "reported no failed test")
        if not fault and not after.report.having("passed"):
            fault = "passed no test"
        if not fault and not after.coverage:
            fault = self.commands.ending(after.outcome, "left no coverage report")
        if fault:
            name = self.commands.suite.name
            yield Failure("test_suite", None, None, f"The suite {name!r} {fault}.")

    def dropped(self) -> Iterator[Concern]:
        before, after = self.before.report, self.after.report
        lost = comparing.lost_tests(before, after, lambda case: case.function)
        yield from comparing.dropped_concerns(list(lost), after, lambda case: None)
        known = {case.function for case in before.having("skipped")}
        excused = [c for c in after.having("skipped") if c.id not in before.cases]
        if excused := [case for case in excused if case.function not in known]:
            names = listed([case.name for case in excused])
            message = f"New and skipped, so the code may not do what they describe: {names}."
            yield Concern("test_dropped", excused[0].file or None, None, message)

    def base_tests(self) -> Iterator[Concern]:
        """Run the base's tests, scripts and configuration on the new source."""
        change, suite = self.evidence.change, self.commands.suite
        config = self.evidence.config
        tree = Tree.reverting(
            change, lambda p: is_test(suite, p) or bool(configured_role(config, p))
        )
        # With only one of the two sides changed, this run has been made already.
        if len(tree.instead) in (0, len(change.files)):
            return
        report = self.commands.test(tree).report
        passed = self.before.report.having("passed")
        broken = [case for case in passed if report.outcome(case.id) != "passed"]
        if report.fault:
            message = f"With the new source, the base's suite {suite.name!r} {report.fault}."
            yield Concern("behaviour_changed", None, None, message)
        elif broken:
            said = next((case.message for case in report.having("failed")), "they did not run")
            yield Concern(
                "behaviour_changed",
                broken[0].file or None,
                None,
                f"As the base has them, these tests do not pass on the new source ({said}):"
                f" {listed([case.name for case in broken])}. Was that behaviour meant to change?",
            )

    def _require_time_to_spare(self) -> None:
        """Blame the change for a time-out only if the base, tried again now, is much quicker."""
        limit = self.evidence.bench.time_limit
        if self.commands.test(Tree(self.commands.base)).outcome.seconds > MOST_OF_THE_LIMIT * limit:
            raise too_slow(f"The base's suite {self.commands.suite.name!r}", limit)
