"""A changed file that no check read and no test ran or opened goes to a person."""

from collections.abc import Iterator

from guardrails.workshop.auditor.evidence import Evidence
from guardrails.workshop.auditor.result import Concern, listed

MOST_NAMED = 20


def check(evidence: Evidence, reported: set[str | None]) -> Iterator[Concern]:
    """`reported` holds the paths that go to a person already."""
    paths = [path for path in evidence.unexamined if path not in reported]
    for path in paths[:MOST_NAMED]:
        message = "No check read this file and no test ran or opened it, so a person must read it."
        yield Concern("unexamined", path, None, message)
    if more := paths[MOST_NAMED:]:
        yield Concern("unexamined", None, None, f"More files were not examined: {listed(more)}.")
