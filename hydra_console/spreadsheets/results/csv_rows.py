"""Results as CSV: a column for the id, and one for each metric."""

from dataclasses import replace

from guardrails.rules.examples import MOST_EXAMPLES, MOST_METRICS, require_few_enough
from hydra_console.spreadsheets.columns import Column
from hydra_console.spreadsheets.numbers import read_numbers
from hydra_console.spreadsheets.results.rows import (
    MAX_BYTES,
    USUAL_NAMES,
    Results,
    Row,
    Wanted,
    find_fields,
)
from hydra_console.spreadsheets.sheet import Sheet

PASS_OR_FAIL = dict.fromkeys(["true", "pass", "passed", "yes"], "1") | dict.fromkeys(
    ["false", "fail", "failed", "no"], "0"
)


def read_csv(data: bytes, wanted: Wanted) -> Results:
    known = {name for names in USUAL_NAMES.values() for name in names} | {wanted.id.lower()}
    expected = 'a column "id"'
    sheet = Sheet(data, known=known, expected=expected, max_bytes=MAX_BYTES, max_rows=MOST_EXAMPLES)
    results = Results("CSV", find_fields(sheet.headings, wanted))
    roles = {role: sheet.position(heading) for role, heading in results.fields.items()}
    verdicts = [at for at in sheet.holding("text") if sheet.first_cell(at).lower() in PASS_OR_FAIL]
    needed = [at for at, heading in enumerate(sheet.headings) if heading in wanted.needed]
    measures = [sheet.position(heading) for heading in wanted.metrics] or sorted(
        {*sheet.measures, *verdicts, *needed} - {*roles.values()}
    )
    require_few_enough(len(measures), MOST_METRICS, "metrics")
    columns = sheet.load([*roles.values(), *measures])
    scores = {sheet.headings[at]: _numbers(columns[at]) for at in measures}
    ids = columns[roles.pop("id")]
    for id, number in zip(ids.cells, ids.rows, strict=True):
        index = len(results.rows)
        row = Row({name: found[number] for name, found in scores.items() if number in found})
        for role, at in roles.items():
            setattr(row, role, columns[at].cells[index])
        results.add(id, row, f"Row {number}")
    return results


def _numbers(column: Column) -> dict[int, float]:
    """By row. An empty cell means that the metric does not apply to that example."""
    filled = column.only([index for index, cell in enumerate(column.cells) if cell])
    cells = [PASS_OR_FAIL.get(cell.lower(), cell) for cell in filled.cells]
    [numbers] = read_numbers(replace(filled, cells=cells)) if cells else [[]]
    return dict(zip(filled.rows, numbers, strict=True))
