"""A column of cells, which knows the row that each came from."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from guardrails.refusals import InvalidError

EMPTY = "is empty. Fill it in, or leave the row out."
MOST_QUOTED = 8


@dataclass(frozen=True)
class Column:
    heading: str
    cells: list[str]
    rows: list[int]
    delimiter: str

    def only(self, indexes: Sequence[int]) -> "Column":
        if len(indexes) == len(self.cells):
            return self
        cells = [self.cells[index] for index in indexes]
        return replace(self, cells=cells, rows=[self.rows[index] for index in indexes])

    def refusal(self, index: int, cause: str) -> InvalidError:
        """An error that points at one cell. `cause` continues a sentence about that cell."""
        cell = self.cells[index]
        subject = quoted(cell) if cell else "the cell"
        return InvalidError(
            f"Row {self.rows[index]}, column {quoted(self.heading)}: {subject} {cause}"
        )


def plain_name(heading: str) -> str:
    """`Candidate_Score (F1)` and `candidateScore` are both `candidate score`."""
    heading = re.sub(r"[(\[][^()\[\]]*[)\]]", " ", heading[:200])
    heading = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)
    return " ".join(re.findall(r"[^\W_]+", heading.casefold()))


def quoted(text: str) -> str:
    text = text.strip()
    return f'"{text}"' if len(text) <= 60 else f'"{text[:30]}…{text[-30:]}"'


def listed(texts: Iterable[str]) -> str:
    first = [*map(quoted, islice(texts, MOST_QUOTED + 1))]
    return ", ".join(first[:MOST_QUOTED]) + " and more" * (len(first) > MOST_QUOTED)
