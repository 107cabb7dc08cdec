"""The tests of new code pass again, and in another order: code that counts calls does not."""

from collections.abc import Iterator
from itertools import accumulate

from guardrails.workshop.auditor.evidence import Evidence
from guardrails.workshop.auditor.result import Concern, listed
from guardrails.workshop.auditor.running.plans import Round
from guardrails.workshop.auditor.running.tree import Tree

CONFIRMATIONS = 3
MOST_TESTS = 50


def rounds(evidence: Evidence) -> list[Round]:
    budget = evidence.policy.time_limit / 3
    # A doctest's namespace is used up by its first run.
    cases = [case for case in evidence.quick(evidence.tests_of_new_code) if case.function]
    cases = cases[:MOST_TESTS]
    spent = accumulate(case.seconds for case in cases)
    tests = [case.id for case, total in zip(cases, spent, strict=True) if total < budget / 4]
    return [Round((*reversed(tests), *tests), budget)] if tests else []


def check(evidence: Evidence) -> Iterator[Concern]:
    for one in rounds(evidence):
        failed = evidence.play([one])[0].having("failed")
        if failed:
            # Tests that depend on their order without the change are none of its doing.
            on_base = evidence.bench.run_rounds(Tree(evidence.change.base), [one] * CONFIRMATIONS)
            failed = [c for c in failed if all(r.outcome(c.id) != "failed" for r in on_base)]
        if failed:
            first = failed[0]
            yield Concern(
                "unrepeatable",
                first.file,
                evidence.line_of(first),
                f"Passing once, but failing when run again in another order ({first.message}):"
                f" {listed([case.name for case in failed])}. The new code keeps state between"
                " calls, or the test is flaky.",
            )
