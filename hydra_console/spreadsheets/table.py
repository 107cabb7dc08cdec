"""Finds the table in a file: its delimiter, its header, and the cells of the wanted columns."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from guardrails.refusals import InvalidError, LimitError
from guardrails.rules.encodings import encoding_of

MAX_LINES = 3_000_000
MAX_LINE_LENGTH = 65_536
HEADER_WITHIN = 50

# Tab first: a lone column shows no delimiter, and must not be split at its decimal commas.
DELIMITERS = "\t;,|"
SEPARATOR_LINE = re.compile(rb'"?sep=([ -~\t])"?[,;\t]*[\r\n]', re.IGNORECASE)
STARTS_WITH_NUMBER = re.compile(r"\s*[-+]?[.,]?\d")
EMPTY = "is empty. Fill it in, or delete the row."
SUMMARY_LABELS = {"total", "totals", "grand total", "sum", "mean", "average", "avg", "median"}
OTHER_FORMATS = {
    b"PK\x03\x04": "a workbook (.xlsx, .ods or .numbers) or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook (.xls)",
    b"\x1f\x8b": "a gzip archive",
    b"%PDF-": "a PDF",
    b"PAR1": "a Parquet file",
}

# Given a row's cells as plain names, answers the positions that could play each role; or nothing,
# if the row is not the header.
HeaderRule = Callable[[list[str]], dict[str, list[int]]]
Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Column:
    heading: str
    cells: list[str]
    rows: list[int]
    delimiter: str

    def refusal(self, index: int, cause: str) -> InvalidError:
        """An error that points at one cell. `cause` continues a sentence about that cell."""
        cell = self.cells[index]
        subject = _quoted(cell) if cell else "the cell"
        return InvalidError(
            f"Row {self.rows[index]}, column {_quoted(self.heading)}: {subject} {cause}"
        )


@dataclass(frozen=True)
class Header:
    row: int
    cells: list[str]
    delimiter: str
    roles: dict[str, list[int]]


def read_table(
    data: bytes, *, rule: HeaderRule, expected: str, max_bytes: int, max_rows: int
) -> dict[str, Column]:
    """The columns that `rule` picks, by role. `expected` describes the header to a person."""
    if len(data) > max_bytes:
        raise LimitError(f"The file has {len(data):,} bytes; the limit is {max_bytes:,}.")
    data = _as_utf8(data)
    if not data.strip():
        raise InvalidError("The file is empty.")
    if max(data.count(b"\n"), data.count(b"\r")) > MAX_LINES:
        raise LimitError(f"The file has too many lines; the limit is {max_rows:,} rows.")

    header = _find_header(data, rule, expected)
    rows: list[int] = []
    columns = {
        position: Column(header.cells[position].strip(), [], rows, header.delimiter)
        for position in (_only_position(header, role) for role in header.roles)
    }
    for row, cells in _without_totals(_body(data, header)):
        if len(rows) == max_rows:
            raise LimitError(f"The file has more than {max_rows:,} rows, which is the limit.")
        rows.append(row)
        for position, column in columns.items():
            column.cells.append(cells[position].strip())
    if not rows:
        raise InvalidError(f"There are no rows under the header in row {header.row}.")
    return {role: columns[position] for role, (position,) in header.roles.items()}


def positions(names: list[str], *choices: set[str]) -> list[int]:
    """Where the names of the first set that occurs at all stand among `names`."""
    for choice in choices:
        if found := [position for position, name in enumerate(names) if name in choice]:
            return found
    return []


def _as_utf8(data: bytes) -> bytes:
    """The same text, without byte-order marks or the end-of-file mark of DOS."""
    for signature, description in OTHER_FORMATS.items():
        if data.startswith(signature):
            raise InvalidError(f"This is {description}, not CSV. Save the sheet as CSV.")
    # Code pages agree on digits and punctuation, so a wrong one can only misspell a name.
    text = data.decode(encoding_of(data, code_pages=["cp1252", "latin_1"]), errors="replace")
    if "\0" in text:
        raise InvalidError("This is a binary file, or is cut short or damaged. Save it as CSV.")
    return text.replace("\ufeff", "").rstrip("\x1a").encode()


def _plain_name(heading: str) -> str:
    """`Candidate_Score (F1)` and `candidateScore` are both `candidate score`."""
    heading = re.sub(r"[(\[][^()\[\]]*[)\]]", " ", heading[:200])
    heading = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)
    return " ".join(re.findall(r"[^\W_]+", heading.casefold()))


def _find_header(data: bytes, rule: HeaderRule, expected: str) -> Header:
    declared = SEPARATOR_LINE.match(data)
    delimiters = declared[1].decode() if declared else DELIMITERS
    best: Header | None = None
    for row, line in enumerate(islice(_lines(data), HEADER_WITHIN), start=1):
        splits = {each: _split(line, each) for each in delimiters}
        headers = [
            Header(row, cells, delimiter, roles)
            for delimiter, cells in splits.items()
            if (roles := rule([_plain_name(cell) for cell in cells]))
        ]
        if headers:
            # A title can look like a header, so a later one that is as good replaces it.
            header = max(headers, key=lambda each: (len(each.roles), len(each.cells)))
            if best is None or len(header.roles) >= len(best.roles):
                best = header
        elif best and any(map(STARTS_WITH_NUMBER.match, splits[best.delimiter])):
            break
    if best is None:
        raise InvalidError(f"None of the first {HEADER_WITHIN} rows is a header with {expected}.")
    return best


def _split(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def _only_position(header: Header, role: str) -> int:
    first, *others = header.roles[role]
    if others:
        raise InvalidError(
            f"Row {header.row}: both {_quoted(header.cells[first])} and "
            f"{_quoted(header.cells[others[0]])} could be the {role} column. Rename one of them."
        )
    return first


def _body(data: bytes, header: Header) -> Iterator[Row]:
    """Each row of data with its number, at least as wide as the header."""
    width = len(header.cells)
    named = max(position for position, cell in enumerate(header.cells) if cell.strip()) + 1
    lines = islice(_lines(data), header.row, None)
    # Strict, or a quote that is never closed would silently swallow the rows after it.
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    row = header.row + 1
    try:
        for cells in reader:
            if _holds_data(cells, header):
                if len(cells) > named:
                    _refuse_spilled_cells(row, cells[named:width], cells[width:])
                yield row, cells if len(cells) >= width else cells + [""] * (width - len(cells))
            row = header.row + reader.line_num + 1
    except csv.Error:
        raise InvalidError(f"Row {row}: a quotation mark is not closed, or misplaced.") from None


def _holds_data(cells: list[str], header: Header) -> bool:
    """Empty rows, comments and the header repeated by joining two exports do not."""
    first = _first_cell(cells)
    is_comment = first.startswith(("# ", "##")) and not any(cells[1:])
    return bool(first) and not is_comment and cells != header.cells


def _without_totals(rows: Iterator[Row]) -> Iterator[Row]:
    """Leaves out the totals and means at the foot, which would pass for one more row of data."""
    held: list[Row] = []
    for row in rows:
        held.append(row)
        if len(held) > len(SUMMARY_LABELS):
            yield held.pop(0)
    while held and _first_cell(held[-1][1]).casefold().rstrip(":") in SUMMARY_LABELS:
        held.pop()
    yield from held


def _first_cell(cells: list[str]) -> str:
    for cell in cells:
        if text := cell.strip():
            return text
    return ""


def _refuse_spilled_cells(row: int, unnamed: list[str], beyond: list[str]) -> None:
    if any(map(str.strip, beyond)) or any(map(STARTS_WITH_NUMBER.match, unnamed)):
        raise InvalidError(
            f"Row {row} has more cells than the header has names. Name every column, and if "
            "the numbers have decimal commas, separate the cells with semicolons."
        )


def _lines(data: bytes) -> Iterator[str]:
    stream = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")
    for row, line in enumerate(stream, start=1):
        if len(line) > MAX_LINE_LENGTH:
            raise LimitError(f"Row {row} is longer than {MAX_LINE_LENGTH:,} characters.")
        yield line


def _quoted(text: str) -> str:
    text = text.strip()
    return f'"{text}"' if len(text) <= 40 else f'"{text[:40]}…"'
