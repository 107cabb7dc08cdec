"""Finds a table's header and delimiter, below any titles."""

import csv
import re
from collections.abc import Container, Sequence
from dataclasses import dataclass

from hydra_console.spreadsheets.columns import plain_name
from hydra_console.spreadsheets.numbers import is_quantity

# Tab first: a lone column shows no delimiter, and must not be split at its decimal commas.
DELIMITERS = "\t;,|"
SEPARATOR_LINE = re.compile(r'"?sep=([ -~\t])"?[,;\t]*[\r\n]', re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    row: int
    cells: list[str]
    delimiter: str
    known_names: int
    is_above_numbers: bool

    @property
    def looks_like_a_header(self) -> bool:
        return self.is_above_numbers and not any(map(is_quantity, self.cells))

    @property
    def likelihood(self) -> tuple[int, ...]:
        """A title may hold one known name, and so may a row of data, but seldom two."""
        filled = sum(map(bool, self.cells))
        return (
            self.known_names >= 2,
            self.looks_like_a_header and (filled > 1 or self.known_names > 0),
            self.known_names,
            self.is_above_numbers,
            filled,
        )


def find_header(lines: Sequence[str], known: Container[str]) -> Header | None:
    """The likeliest header among a file's first lines. `known` holds the names of its columns."""
    declared = SEPARATOR_LINE.match(lines[0])
    tables = [_rows(lines, delimiter) for delimiter in (declared[1] if declared else DELIMITERS)]
    headers: list[Header] = []
    for row in range(1, len(lines) + 1):
        for delimiter, rows in tables:
            if cells := rows.pop(row, None):
                names = sum(plain_name(cell) in known for cell in cells)
                below = [each for each in rows.values() if each != cells]
                header = Header(
                    row, cells, delimiter, names, _are_rows_of_numbers(cells, below[:2])
                )
                if names or header.looks_like_a_header:
                    headers.append(header)
        if any(header.known_names and header.looks_like_a_header for header in headers):
            break  # What follows is data, even where it holds a name such as "accuracy".
    return max(headers, key=lambda header: header.likelihood, default=None)


def _rows(lines: Sequence[str], delimiter: str) -> tuple[str, dict[int, list[str]]]:
    rows = {
        row: next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        for row, line in enumerate(lines, start=1)
    }
    return delimiter, {row: cells for row, cells in rows.items() if any(map(str.strip, cells))}


def _are_rows_of_numbers(header: list[str], rows: list[list[str]]) -> bool:
    return bool(rows) and all(
        len(cells) <= len(header) and any(map(is_quantity, cells)) for cells in rows
    )
