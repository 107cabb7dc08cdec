"""The oversight report as one table. The column `section` says which list a row is from."""

import json
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from hydra_console.spreadsheets.ledger import as_text, csv_row

# A name is written as its label, since a bare 007 or 1-2 would become a number or a date.
LABELS = {("agents", "name"): "agent", ("people", "name"): "person"}


def as_csv(report: Mapping[str, Any]) -> Iterator[str]:
    rows = [
        {"section": "period", **{n: v for n, v in report.items() if not isinstance(v, dict | list)}}
    ]
    for section, content in report.items():
        if isinstance(content, dict | list):
            listed = content if isinstance(content, list) else [content]
            rows += [{"section": section, **row} for row in listed]
    columns = list(dict.fromkeys(name for row in rows for name in row))
    yield "\ufeff" + csv_row(columns)  # without the mark, Excel reads UTF-8 as a legacy code page
    for row in rows:
        yield csv_row(_cell(row["section"], name, row.get(name)) for name in columns)


def _cell(section: str, column: str, value: Any) -> object:
    match value:
        case None | int() | float():
            return value
        case datetime():
            return f"{value.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"
        case list():
            return as_text(", ".join(map(str, value)))
        case dict():
            return as_text(json.dumps(value, ensure_ascii=False))
    kind = "agent" if column == "agent" else LABELS.get((section, column))
    return as_text(f"{kind}:{value}" if kind else str(value))
