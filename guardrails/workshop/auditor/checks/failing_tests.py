"""No test fails that did not fail already. One that fails only sometimes is called flaky."""

from collections.abc import Iterator

from guardrails.workshop.auditor import comparing
from guardrails.workshop.auditor.evidence import Evidence
from guardrails.workshop.auditor.result import Concern, Failure, Finding
from guardrails.workshop.auditor.running.flakiness import find_flaky, retry
from guardrails.workshop.auditor.running.report import Case
from guardrails.workshop.auditor.running.tree import Tree


def check(evidence: Evidence) -> Iterator[Finding]:
    before, after = evidence.before, evidence.after
    for node, error in after.uncollected.items():
        if node not in before.uncollected:
            path = node.partition("::")[0] or None
            yield Failure("test_suite", path, 1, f"Its tests cannot be collected: {error}")

    failed = comparing.newly_failed(before, after, evidence.fresh_ids)
    flaky = find_flaky(evidence.bench, Tree(evidence.change.folder), failed)
    evidence.flaky |= flaky
    broken = [case for case in failed if case.id not in flaky]
    yield from comparing.failures_of(broken, evidence.line_of)
    for case in _made_flaky(evidence, [case for case in failed if case.id in flaky]):
        yield Concern(
            "flaky_test",
            case.file,
            case.line,
            f"`{case.name}` is flaky, and was not before: it failed ({case.message}) and then"
            " passed, so it or the code that it runs depends on chance.",
        )


def _made_flaky(evidence: Evidence, flaky: list[Case]) -> list[Case]:
    """Give the flaky tests that the change wrote, or that are steady without its code."""
    before, fresh = evidence.before, evidence.fresh_ids
    written = [case for case in flaky if case.id in fresh or case.id not in before.cases]
    suspects = [
        case
        for case in flaky
        if case not in written
        and case.id in evidence.tests_of_new_code
        and before.outcome(case.id) == "passed"
    ]
    on_base = retry(evidence.bench, Tree(evidence.change.base), suspects) if suspects else {}
    return written + [case for case in suspects if "failed" not in on_base[case.id]]
