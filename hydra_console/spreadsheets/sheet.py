"""A CSV file as a table: its headings, what each column holds, and its rows of data."""

import csv
import io
import re
import sys
import unicodedata
from collections.abc import Container, Iterable, Iterator
from functools import cached_property
from itertools import islice

from guardrails.refusals import InvalidError, LimitError
from guardrails.rules.encodings import encoding_of
from hydra_console.spreadsheets.columns import Column, listed, plain_name, quoted
from hydra_console.spreadsheets.header import find_header
from hydra_console.spreadsheets.numbers import is_missing, is_quantity
from hydra_console.spreadsheets.times import looks_like_a_date

MAX_LINES = 3_000_000
MAX_LINE_LENGTH = 65_536
MAX_COLUMNS = 2000
HEADER_WITHIN = 50
SAMPLED_ROWS = 200  # which show what a column holds

STARTS_WITH_NUMBER = re.compile(r"\s*[-+]?[.,]?\d")
COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
OTHER_FORMATS = {
    b"PK\x03\x04": "a workbook (.xlsx, .ods or .numbers) or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook (.xls)",
    b"\x1f\x8b": "a gzip archive",
    b"%PDF-": "a PDF",
    b"PAR1": "a Parquet file",
}
STEP = {"step", "global step", "trainer global step", "iteration", "epoch", "fold"}
# Numbers that exports carry beside a metric. Weights & Biases adds a __MIN and a __MAX to each.
BOOKKEEPING = re.compile(
    r"(.* )?(step|epoch|iteration|fold|seed|index|id|runtime|duration|time|timestamp)"
    r"|(unnamed \d+|run|window|row|no|n)?"
)


class Sheet:
    """Columns are known by position. Only those that are asked for are held in memory."""

    def __init__(
        self, data: bytes, *, known: Container[str], expected: str, max_bytes: int, max_rows: int
    ) -> None:
        """`known` holds the usual names of columns, and `expected` describes them to a person."""
        if len(data) > max_bytes:
            raise LimitError(f"The file has {len(data):,} bytes; the limit is {max_bytes:,}.")
        self._data, self._max_rows = _as_utf8(data), max_rows
        if not self._data.strip():
            raise InvalidError("The file is empty.")
        if max(self._data.count(b"\n"), self._data.count(b"\r")) > MAX_LINES:
            raise LimitError(f"The file has too many lines; the limit is {max_rows:,} rows.")
        header = find_header([*islice(self._lines(), HEADER_WITHIN)], known)
        if header is None:
            raise InvalidError(
                f"None of the first {HEADER_WITHIN} rows is a header with {expected}."
            )
        if len(header.cells) > MAX_COLUMNS:
            raise LimitError(f"The file has more than {MAX_COLUMNS:,} columns, which is the limit.")
        self.header = header
        self.names = [plain_name(cell) for cell in header.cells]
        self.headings = _distinct_headings(header.cells)
        self._sample = [cells for _, cells in islice(self.body(), SAMPLED_ROWS)]
        if not self._sample:
            raise InvalidError(f"There are no rows under the header in row {header.row}.")
        self._loaded: dict[int, Column] = {}

    def position(self, heading: str) -> int:
        """The position of the column that a user has named."""
        if heading in self.headings:
            return self.headings.index(heading)
        alike = [at for at, each in enumerate(self.headings) if each.lower() == heading.lower()]
        if len(alike) != 1:
            raise InvalidError(
                f"There is no column {quoted(heading)}. Row {self.header.row} has "
                f"{listed(self.headings)}."
            )
        return alike[0]

    def named(self, *preferences: Container[str]) -> list[int]:
        """The positions of the columns named in the first set that matches any."""
        for names in preferences:
            if found := [at for at, name in enumerate(self.names) if name in names]:
                return found
        return []

    def holding(self, kind: str) -> list[int]:
        """The columns that mostly hold a `number`, a `date` or a `text`."""
        return [at for at, each in enumerate(self._kinds) if each == kind]

    def first_cell(self, position: int) -> str:
        return self._sample[0][position].strip()

    @cached_property
    def measures(self) -> list[int]:
        """The columns that could hold a metric."""
        return [
            at
            for at in self.holding("number")
            if not BOOKKEEPING.fullmatch(self.names[at])
            and not self.headings[at].endswith(("__MIN", "__MAX"))
        ]

    def load(self, positions: Iterable[int]) -> dict[int, Column]:
        """Whole columns. Those that have not been read yet are read in one pass."""
        wanted, rows = sorted(set(positions)), list[int]()
        new = {at: list[str]() for at in wanted if at not in self._loaded}
        texts = self.holding("text")  # which repeat, so each is stored once
        keep = [(at, cells.append, sys.intern if at in texts else str) for at, cells in new.items()]
        for row, cells in self.body() if new else ():
            rows.append(row)
            for at, append, store in keep:
                append(store(cells[at].strip()))
        for at, cells in new.items():
            self._loaded[at] = Column(self.headings[at], cells, rows, self.header.delimiter)
        return {at: self._loaded[at] for at in wanted}

    def body(self) -> Iterator[tuple[int, list[str]]]:
        """Each row of data with its number, at least as wide as the header."""
        header, width, count = self.header, len(self.header.cells), 0
        named = max(at for at, cell in enumerate(header.cells) if cell.strip()) + 1
        lines = islice(self._lines(), header.row, None)
        # Strict, or a quote that is never closed would silently swallow the rows after it.
        reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
        row = header.row + 1
        try:
            for cells in reader:
                if _holds_data(cells) and cells != header.cells:  # as where two exports are joined
                    if (count := count + 1) > self._max_rows:
                        raise LimitError(
                            f"The file has more than {self._max_rows:,} rows, which is the limit."
                        )
                    if len(cells) > named:
                        _refuse_spilled_cells(row, cells[named:width], cells[width:])
                    yield row, cells if len(cells) >= width else cells + [""] * (width - len(cells))
                row = header.row + reader.line_num + 1
        except csv.Error:
            raise InvalidError(
                f"Row {row}: a quotation mark is not closed, or misplaced."
            ) from None

    @cached_property
    def _kinds(self) -> list[str]:
        # In a long export of several runs, a later run's column starts with empty cells.
        if_empty = "number" if len(self._sample) == SAMPLED_ROWS else ""
        kinds = []
        for at, name in enumerate(self.names):
            cells = [each[at].strip() for each in self._sample if not is_missing(each[at])][:20]
            found = [_kind(cell, name) for cell in cells]
            kinds.append(max(("number", "date", "text"), key=found.count) if found else if_empty)
        return kinds

    def _lines(self) -> Iterator[str]:
        stream = io.TextIOWrapper(io.BytesIO(self._data), encoding="utf-8", newline="")
        for row, line in enumerate(stream, start=1):
            if len(line) > MAX_LINE_LENGTH:
                raise LimitError(f"Row {row} is longer than {MAX_LINE_LENGTH:,} characters.")
            yield line


def _as_utf8(data: bytes) -> bytes:
    """The same text, without byte-order marks, colour codes or the end-of-file mark of DOS."""
    for signature, description in OTHER_FORMATS.items():
        if data.startswith(signature):
            raise InvalidError(f"This is {description}, not CSV. Save the sheet as CSV.")
    # Code pages agree on digits and punctuation, so a wrong one can only misspell a name.
    text = data.decode(encoding_of(data, code_pages=["cp1252", "latin_1"]), errors="replace")
    if "\0" in text:
        raise InvalidError("This is a binary file, or is cut short or damaged. Save it as CSV.")
    text = COLOUR_CODE.sub("", text.replace("\ufeff", "").rstrip("\x1a"))
    return unicodedata.normalize("NFC", text).encode()


def _distinct_headings(cells: list[str]) -> list[str]:
    headings: dict[str, None] = {}
    for number, cell in enumerate(map(str.strip, cells), start=1):
        is_distinct = cell and cell not in headings
        headings[cell if is_distinct else f"{cell} (column {number})".strip()] = None
    return [*headings]


def _kind(cell: str, name: str) -> str:
    if looks_like_a_date(cell, name):
        return "date"
    return "number" if is_quantity(cell) else "text"


def _holds_data(cells: list[str]) -> bool:
    """False for an empty row or a comment."""
    for cell in cells:
        if first := cell.strip():
            return not first.startswith(("# ", "##")) or any(cells[1:])
    return False


def _refuse_spilled_cells(row: int, unnamed: list[str], beyond: list[str]) -> None:
    if any(map(str.strip, beyond)) or any(map(STARTS_WITH_NUMBER.match, unnamed)):
        raise InvalidError(
            f"Row {row} has more cells than the header has names. Name every column, and if "
            "the numbers have decimal commas, separate the cells with semicolons."
        )
