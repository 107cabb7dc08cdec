"""The columns and rows that a user chose in a file, and a summary of those that were read."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from itertools import groupby, islice

from guardrails.refusals import InvalidError
from hydra_console.spreadsheets.columns import quoted

NO_COLUMN = "none"
EVERY_SERIES = "*"
MOST_RANGES = 20
ROW_RANGE = re.compile(r"(\d{1,9})(?: ?[-\N{EN DASH}] ?(\d{1,9}))?")


@dataclass(frozen=True)
class Choice:
    """Whatever is left empty, the reader works out."""

    columns: Mapping[str, str] = field(default_factory=dict)  # a heading for each role
    series: Sequence[str] = ()  # each as HEADING=VALUE
    rows: str = ""  # such as "2-6, 9"
    skip_missing: bool = False

    def row_ranges(self) -> list[range]:
        parts = [ROW_RANGE.fullmatch(part.strip()) for part in self.rows.split(",")]
        if not all(parts) or len(parts) > MOST_RANGES:
            raise InvalidError(f"Give the rows like 2-6, 9, in at most {MOST_RANGES} ranges.")
        return [range(int(part[1]), int(part[2] or part[1]) + 1) for part in parts if part]


@dataclass
class Taken:
    columns: dict[str, str] = field(default_factory=dict)  # the heading in each role
    rows: list[int] = field(default_factory=list)
    left_out: dict[str, list[int]] = field(default_factory=dict)  # rows, by the reason
    order: str = ""
    warnings: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        columns = ", ".join(f"{role}: {quoted(heading)}" for role, heading in self.columns.items())
        sentences = [f"Read {_rows(self.rows)} ({columns}){self.order and ', '}{self.order}."]
        sentences += [f"Left out {_rows(rows)}: {why}." for why, rows in self.left_out.items()]
        return " ".join(sentences)

    def added_to_refusals(self) -> AbstractContextManager[None]:
        return appended_to_refusals(self.summary)


@contextmanager
def appended_to_refusals(summary: str) -> Iterator[None]:
    """A refusal such as "Expected 5 scores, got 4" then says what was read."""
    try:
        yield
    except InvalidError as error:
        error.args = (f"{error} {summary}",)
        raise


def as_ranges(rows: Iterable[int]) -> str:
    """Ascending numbers, as `2-6, 9`."""
    runs = (
        [row for _, row in run]
        for _, run in groupby(enumerate(rows), lambda each: each[1] - each[0])
    )
    first = [
        f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0])
        for run in islice(runs, MOST_RANGES + 1)
    ]
    return ", ".join(first[:MOST_RANGES]) + " and more" * (len(first) > MOST_RANGES)


def _rows(rows: Sequence[int]) -> str:
    return f"row {rows[0]}" if len(rows) == 1 else f"{len(rows):,} rows, {as_ranges(rows)}"
