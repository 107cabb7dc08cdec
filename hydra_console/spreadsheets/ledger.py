"""The ledger as CSV, for an auditor's spreadsheet."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator

from guardrails.rules.verifying import FIELDS, Line, parse_object
from hydra_console.narration import narrate

COLUMNS = ("event", "time_utc", "kind", "actor", "subject", "agent", "story", "data", "hash")
LONGEST_CELL = 32_000  # Excel holds 32,767 characters, and spills the rest into other rows
CUT = "… (cut: the JSON Lines export has it whole)"

# Wherever a cell starts, or would in a spreadsheet that splits on semicolons, tabs or line ends.
FORMULA = re.compile(r'(^|[;\t\r\n])(?=[ "]*[-+=@\uff0d\uff0b\uff1d\uff20])')


def as_csv(lines: Iterable[Line]) -> Iterator[str]:
    yield "\ufeff" + csv_row(COLUMNS)  # without the mark, Excel reads UTF-8 as a legacy code page
    for line in lines:
        yield csv_row([line.seq, *map(as_text, [*_cells(line), line.hash])])


def _cells(line: Line) -> list[str]:
    event = parse_object(line.body)
    if event.keys() != FIELDS or not isinstance(event["data"], dict):
        return ["", "", "", "", "", "This event is damaged.", line.body]
    agent = event["data"].get("agent")
    return [
        str(event["at"])[:19].replace("T", " "),
        *(str(event[name]) for name in ("kind", "actor", "subject")),
        f"agent:{agent}" if agent else "",  # a bare 007 or 1-2 would become a number or a date
        narrate(event),
        json.dumps(event["data"], ensure_ascii=False),
    ]


def as_text(cell: str) -> str:
    text = FORMULA.sub(r"\1'", cell)
    return text if len(text) <= LONGEST_CELL else text[:LONGEST_CELL] + CUT


def csv_row(cells: Iterable[object]) -> str:
    row = io.StringIO()
    csv.writer(row).writerow(cells)
    return row.getvalue()
