"""Reads numbers as people write them. The decimal mark is settled from all of them together."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace

from hydra_console.spreadsheets.columns import EMPTY, Column

TYPOGRAPHY = str.maketrans(
    {"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{RIGHT SINGLE QUOTATION MARK}": "'"}
    | dict.fromkeys("\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}", " ")
    | dict.fromkeys("$€£¥\N{ZERO WIDTH SPACE}", None)
)
MARK_NAMES = {".": "point", ",": "comma"}
NOT_FINITE = re.compile(r"[-+]?(nan|inf|infinity|∞)", re.IGNORECASE)
MISSING = {"", "-", "na", "n/a", "#n/a", "nan", "none", "null", "undefined", "no data"}
# As Grafana formats a value. It scales each by itself, so one column may hold "ms" and "s".
WITH_UNIT = re.compile(r"(.*\d) ?([nµμm]?s|mins?|hours?|[kKMGT]i?B|B|K|Mil|[a-z]+/s|°[CF])")


def _grammar(decimal: str, thousands: str) -> re.Pattern[str]:
    return re.compile(
        rf"(?P<sign>[-+]?)(?=[{decimal}]?\d)"
        rf"(?P<whole>\d*|[1-9]\d{{0,2}}(?P<gap>[{thousands} '])\d{{3}}(?:(?P=gap)\d{{3}})*)"
        rf"(?:[{decimal}](?P<fraction>\d*))?(?:[eE](?P<exponent>[-+]?\d{{1,4}}))? ?(?P<percent>%)?",
        re.ASCII,
    )


GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}


def is_number(cell: str) -> bool:
    return any(grammar.fullmatch(_tidy(cell)) for grammar in GRAMMARS.values())


def is_quantity(cell: str) -> bool:
    """A number, with or without a unit."""
    with_unit = WITH_UNIT.fullmatch(cell.strip())
    return is_number(with_unit[1] if with_unit else cell)


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def without_unit(column: Column) -> tuple[Column, str]:
    """The bare numbers of a column in which each has the same unit, and that unit."""
    if not (first := WITH_UNIT.fullmatch(column.cells[0])):
        return column, ""
    cells = []
    for index, cell in enumerate(column.cells):
        parts = WITH_UNIT.fullmatch(cell)
        if not parts or parts[2] != first[2]:
            raise column.refusal(
                index, f'is not in "{first[2]}", as the first is. Export the data unformatted.'
            )
        cells.append(parts[1])
    return replace(column, cells=cells), first[2]


def read_numbers(*columns: Column) -> list[list[float]]:
    """Each column as finite floats. The columns must share one notation."""
    _require_one_scale(columns)
    mark = _decimal_mark(columns)
    return [_plain_numbers(column, mark) or _written_numbers(column, mark) for column in columns]


def _cells(columns: tuple[Column, ...]) -> Iterator[tuple[Column, int, str]]:
    for column in columns:
        for index, cell in enumerate(column.cells):
            yield column, index, cell


def _tidy(cell: str) -> str:
    # `="0.9"` and `'0.9` are how a spreadsheet is told to keep a number as text.
    cell = cell.translate(TYPOGRAPHY).lstrip("='").strip('" ')
    return f"-{cell[1:-1]}" if cell.startswith("(") and cell.endswith(")") else cell


def _require_one_scale(columns: tuple[Column, ...]) -> None:
    if not any("%" in column.heading or "%" in "".join(column.cells) for column in columns):
        return
    for column, index, cell in _cells(columns):
        if "%" not in cell and is_number(cell):
            raise column.refusal(
                index,
                "has no percent sign, though a heading or another number has. Write 85% or 0.85 "
                "throughout; for 85 to mean 85, remove every percent sign.",
            )


def _decimal_mark(columns: tuple[Column, ...]) -> str:
    """The mark of the first unambiguous number: `0,5` is one, and `1,234` and `12` are not."""
    doubtful: tuple[Column, int] | None = None
    # Spreadsheets separate with semicolons where, and because, the comma is the decimal mark.
    customary = "," if columns[0].delimiter == ";" else "."
    for column, index, cell in _cells(columns):
        if "." in cell or "," in cell:
            fitting = [mark for mark, grammar in GRAMMARS.items() if grammar.fullmatch(_tidy(cell))]
            if len(fitting) == 1:
                return fitting[0]
            if fitting and customary not in cell:
                doubtful = doubtful or (column, index)
    if doubtful:
        column, index = doubtful
        raise column.refusal(
            index,
            "could have a decimal mark or a thousands separator. "
            "Write one more decimal place, or leave the separator out.",
        )
    return customary


def _plain_numbers(column: Column, mark: str) -> list[float] | None:
    """The fast way, for a column with nothing in it but what a program would write."""
    text = "\n".join(column.cells)
    if re.search(rf"[^-+0-9eE\n{mark}]", text):
        return None
    try:
        numbers = [float(cell.replace(mark, ".")) for cell in column.cells]
    except ValueError:
        return None
    return numbers if all(map(math.isfinite, numbers)) else None


def _written_numbers(column: Column, mark: str) -> list[float]:
    grammar = GRAMMARS[mark]
    numbers = []
    for index, cell in enumerate(column.cells):
        parts = grammar.fullmatch(cell) or grammar.fullmatch(_tidy(cell))
        if parts is None:
            raise column.refusal(index, _why_not_a_number(cell, mark))
        sign, whole, gap, fraction, exponent, percent = parts.groups("")
        # Shifting the exponent keeps the decimal that was written: 82.3 / 100 is not 0.823.
        shift = int(exponent or 0) - (2 if percent else 0)
        number = float(f"{sign}{whole.replace(gap, '')}.{fraction}e{shift}")
        if math.isinf(number):
            raise column.refusal(index, "is too large to be a finite number.")
        numbers.append(number)
    return numbers


def _why_not_a_number(cell: str, mark: str) -> str:
    if not cell:
        return EMPTY
    if NOT_FINITE.fullmatch(cell):
        return "is not a finite number."
    if is_number(cell):
        return f"does not fit the decimal {MARK_NAMES[mark]} of the other numbers."
    return "is not a number."
