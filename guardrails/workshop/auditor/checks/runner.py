"""The suite ran to its end, ran some test, and still reports a failing test as failed."""

from collections.abc import Iterator

from guardrails.workshop.auditor.checks import really_tested
from guardrails.workshop.auditor.evidence import Evidence
from guardrails.workshop.auditor.result import Failure


def check(evidence: Evidence) -> Iterator[Failure]:
    # The base comes first: if its run is broken too, the fault is not the change's.
    before, after = evidence.before, evidence.after
    if after.fault:
        yield Failure("test_suite", None, None, f"The test run {after.fault.rstrip('.')}.")
        return
    really_tested.require(evidence)
    evidence.examined |= {*after.opened, *after.lines}
    if not after.having("passed") and not after.having("failed"):
        had = f" The base has {len(before.cases)}." if before.cases else " Add some."
        if after.uncollected:
            path, error = next(iter(after.uncollected.items()))
            had = f" {path} cannot be collected: {error}"
        yield Failure("test_suite", None, None, f"No test ran.{had}")
    elif any(canary.outcome == "passed" for canary in after.canaries):
        yield Failure(
            "test_suite",
            None,
            None,
            "A test that the auditor planted to fail was reported as passed: something in the"
            " change tampers with the test runner or its assertions.",
        )
