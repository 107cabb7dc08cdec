"""What two test reports and a diff show, in any language: for pytest and for every suite."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

from guardrails.workshop.auditor.result import Concern, Failure, listed
from guardrails.workshop.auditor.running.report import Case, Report

MOST_FAILURES_NAMED = 25
MOST_RANGES = 8
INDEX = re.compile(r"(?<=[A-Za-z_])\d+(?=[-\]])")
FATES = {
    "skipped": "now skipped",
    "xfailed": "now expected to fail",
    "absent": "no longer collected",
}

LineOf = Callable[[Case], int | None]


def newly_failed(before: Report, after: Report, edited: Collection[str] = ()) -> list[Case]:
    """Give the failed tests, but for those that failed already and were not edited."""
    failed = after.having("failed")
    return [case for case in failed if case.id in edited or before.outcome(case.id) != "failed"]


def failures_of(cases: Sequence[Case], line_of: LineOf) -> Iterator[Failure]:
    for case in cases[:MOST_FAILURES_NAMED]:
        message = f"`{case.name}` failed: {case.message}"
        yield Failure("test_suite", case.file or None, line_of(case), message)
    if more := cases[MOST_FAILURES_NAMED:]:
        yield Failure("test_suite", None, None, f"{len(more)} more tests failed.")


def lost_tests(before: Report, after: Report, name_of: Callable[[Case], str]) -> Iterator[Case]:
    """Yield the tests that ran in the base and do not now."""
    # Ids change when cases are relabelled or files moved; what counts is that as many pass.
    arrived = Counter(name_of(c) for c in after.having("passed") if c.id not in before.cases)
    ran = [*before.having("passed"), *before.having("failed")]
    # A case whose id only has another index is the last to be blamed.
    labels = {INDEX.sub("", test) for test in after.cases}
    for case in sorted(ran, key=lambda case: INDEX.sub("", case.id) not in labels):
        outcome = after.outcome(case.id)
        if outcome == "absent":
            arrived[name_of(case)] -= 1
            if arrived[name_of(case)] < 0:
                yield case
        elif outcome in FATES:
            yield case


def dropped_concerns(lost: Sequence[Case], after: Report, line_of: LineOf) -> Iterator[Concern]:
    groups: dict[tuple[str, str], list[Case]] = {}
    for case in lost:
        groups.setdefault((case.file, FATES[after.outcome(case.id)]), []).append(case)
    for (path, fate), cases in groups.items():
        names = listed([case.name for case in cases])
        message = f"Run in the base and {fate}, so guarding nothing: {names}."
        yield Concern("test_dropped", path or None, line_of(cases[0]), message)


def coverage_failures(
    total: int, missed: Mapping[str, Sequence[int]], floor: float
) -> Iterator[Failure]:
    """`missed` gives, by path, those of the `total` changed lines that no test ran."""
    covered = total - sum(map(len, missed.values()))
    if 100 * covered >= floor * total:
        return
    share = math.floor(1000 * covered / total) / 10
    for path, lines in missed.items():
        yield Failure(
            "test_suite",
            path,
            lines[0],
            f"Test coverage of the changed lines is {share:g}%, under {floor:g}%."
            f" No test runs {line_ranges(lines)}.",
        )


def line_ranges(lines: Sequence[int]) -> str:
    lines = sorted(set(lines))
    runs = itertools.groupby(enumerate(lines), key=lambda pair: pair[1] - pair[0])
    spans = [[line for _, line in run] for _, run in runs]
    words = [str(span[0]) if len(span) == 1 else f"{span[0]}-{span[-1]}" for span in spans]
    more = " and more" if len(words) > MOST_RANGES else ""
    return f"line{'s' * (len(lines) > 1)} {', '.join(words[:MOST_RANGES])}{more}"
