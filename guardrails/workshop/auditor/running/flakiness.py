"""Tells a test that fails sometimes from one that fails every time."""

from guardrails.workshop.auditor.running.bench import Bench
from guardrails.workshop.auditor.running.plans import Round
from guardrails.workshop.auditor.running.report import Case
from guardrails.workshop.auditor.running.tree import Tree

RETRIES = 6
# With more failures than this, none is taken for flaky.
MOST_SUSPECTS = 10


def retry(bench: Bench, tree: Tree, cases: list[Case]) -> dict[str, set[str]]:
    """Run some tests again, away from the others, and give the outcomes that each had."""
    again = Round(tuple(case.id for case in cases), bench.time_limit / 2)
    reports = bench.run_rounds(tree, [again] * RETRIES)
    return {case.id: {report.outcome(case.id) for report in reports} for case in cases}


def find_flaky(bench: Bench, tree: Tree, failed: list[Case]) -> set[str]:
    """Give those of the failed tests that also pass, with nothing changed."""
    if not failed or len(failed) > MOST_SUSPECTS:
        return set()
    outcomes = retry(bench, tree, failed)
    flaky = {test for test, seen in outcomes.items() if seen >= {"passed", "failed"}}
    # A test that always passes alone is broken if it always fails after the others.
    steady_alone = {test for test, seen in outcomes.items() if seen == {"passed"}}
    for _ in range(2):
        if steady_alone - flaky:
            whole = bench.run_suite(tree)
            flaky |= {test for test in steady_alone if whole.outcome(test) == "passed"}
    return flaky
