"""Of the tests that come with a fix, at least one fails without it."""

from collections.abc import Iterator

from guardrails.workshop.auditor.checks import mutations
from guardrails.workshop.auditor.evidence import Evidence
from guardrails.workshop.auditor.result import Concern, listed


def check(evidence: Evidence) -> Iterator[Concern]:
    known = {case.function for case in evidence.before.cases.values()}
    added = [
        case
        for case in evidence.fresh_tests
        if case.id in evidence.tests_of_new_code and case.function not in known
    ]
    # Where an experiment has shown it already, the run on the old source is saved.
    if not added or not evidence.change.source or mutations.edits_that_tests_expect(evidence):
        return
    if any(file.added_definitions for file in evidence.change.source):
        return
    report = evidence.with_old_source
    if not report.having("failed") and all(report.outcome(c.id) == "passed" for c in added):
        names = listed([case.name for case in added])
        message = f"The new tests pass on the old source too, so none shows the change: {names}."
        yield Concern("untested_change", added[0].file, evidence.line_of(added[0]), message)
