"""A file of scores: the candidate's and the champion's, with a row for each window."""

from dataclasses import replace
from datetime import UTC, time
from typing import Any

from guardrails.refusals import InvalidError
from hydra_console.spreadsheets.choices import Choice, Taken
from hydra_console.spreadsheets.columns import Column, listed, quoted
from hydra_console.spreadsheets.numbers import is_number, read_numbers
from hydra_console.spreadsheets.selection import Selection, only_one, series_of
from hydra_console.spreadsheets.sheet import STEP, Sheet
from hydra_console.spreadsheets.summaries import is_mean_of_the_rest, unlabelled_summary
from hydra_console.spreadsheets.times import read_times

MAX_BYTES = 1024 * 1024
MAX_ROWS = 1000
ROLES = ("candidate", "champion")

# For each role, its own name, and the names that serve where no column has that one.
HEADINGS = {
    "candidate": {"candidate score", "candidate scores"},
    "champion": {"champion score", "champion scores"},
    "window": {"window name"},
    "start": {"window start", "start date", "start time"},
    "end": {"window end", "end date", "end time"},
}


def open_scores(data: bytes) -> Sheet:
    return Sheet(
        data,
        known=set(HEADINGS).union(*HEADINGS.values(), STEP),
        expected='the columns "candidate" and "champion"',
        max_bytes=MAX_BYTES,
        max_rows=MAX_ROWS,
    )


def sources_of_scores(sheet: Sheet) -> list[str]:
    """Each column. In a file with one column of values, as MLflow's is, also each series."""
    return (series_of(sheet) if sheet.named({"value"}) else []) + sheet.headings


def read_scores(sheet: Sheet, choice: Choice) -> tuple[dict[str, Any], Taken]:
    """The fields of an evaluation: both lists of scores, and `windows` if the file has them."""
    sources = {role: choice.columns.get(role) or _usual_source(sheet, role) for role in ROLES}
    if sources["candidate"].lower() == sources["champion"].lower():
        raise InvalidError("The candidate and the champion cannot have the same column.")
    if all("=" in each and each not in sheet.headings for each in sources.values()):
        return _read_two_series(sheet, choice, sources)

    roles = {role: sheet.position(heading) for role, heading in sources.items()}
    for role in ("window", "start", "end"):
        found = sheet.named({role}, HEADINGS[role])
        if found and any(sheet.load(found)[found[0]].cells):
            roles[role] = only_one(sheet, role, found)
    rows = Selection(sheet, roles, choice)
    rows.require_one_series(*([rows.step.cells] if rows.step else []))
    candidate, champion = read_numbers(rows["candidate"], rows["champion"])
    if not choice.rows:
        _refuse_doubtful_rows(rows, [candidate, champion])
    fields: dict[str, Any] = {"candidate_scores": candidate, "champion_scores": champion}
    if windows := _windows({role: rows[role] for role in roles if any(rows[role].cells)}):
        fields["windows"] = windows
    return fields, rows.taken


def _usual_source(sheet: Sheet, role: str) -> str:
    if found := sheet.named({role}, HEADINGS[role]):
        return sheet.headings[only_one(sheet, role, found)]
    # "candidate_f1" will do, if the file has "champion_f1" too.
    names = [sheet.names[at] for at in sheet.measures]
    found = [
        at
        for at in sheet.measures
        if role in sheet.names[at].split()
        and all(sheet.names[at].replace(role, each) in names for each in ROLES)
    ]
    if found:
        return sheet.headings[only_one(sheet, role, found)]
    sources = sources_of_scores(sheet)
    if len(series := [each for each in sources if each.lower().endswith(f"={role}")]) == 1:
        return series[0]
    raise InvalidError(
        f'Row {sheet.header.row} is not a header with the columns "candidate" and "champion". '
        f"Choose the {role} column among {listed(sources)}."
    )


def _read_two_series(
    sheet: Sheet, choice: Choice, sources: dict[str, str]
) -> tuple[dict[str, Any], Taken]:
    """Both versions' scores stand in one column, and their steps pair them."""
    value, sides = sheet.position("value"), []
    for source in sources.values():
        rows = Selection(sheet, {"value": value}, replace(choice, series=[*choice.series, source]))
        if rows.step is None:
            raise InvalidError('To pair two series, the file needs a column "step" or "fold".')
        rows.require_one_series(rows.step.cells)
        sides.append((rows.step, rows["value"]))
    (steps, first), (other_steps, second) = sides
    places = {step: index for index, step in enumerate(other_steps.cells)}
    if sorted(steps.cells) != sorted(places) or len(places) < len(second.cells):
        raise InvalidError(
            f"The two series do not each have every {quoted(steps.heading)} once: one has "
            f"{listed(steps.cells)}, and the other {listed(other_steps.cells)}."
        )
    if set(first.rows) & set(second.rows):
        raise InvalidError("The candidate and the champion cannot have the same rows.")
    candidate, champion = read_numbers(first, second)
    fields = {
        "candidate_scores": candidate,
        "champion_scores": [champion[places[step]] for step in steps.cells],
    }
    taken = Taken(sources, sorted(first.rows + second.rows))
    taken.order = f"paired by {quoted(steps.heading)}"
    if others := sorted({row for row, _ in sheet.body()} - {*taken.rows}):
        taken.left_out["in neither series"] = others
    return fields, taken


def _refuse_doubtful_rows(rows: Selection, scores: list[list[float]]) -> None:
    """One window too many can turn a loss into a promotion."""
    numbers, advice = rows.taken.rows, "Choose the rows that are windows."
    if (index := unlabelled_summary(rows.labels, scores)) is not None:
        raise InvalidError(f"Row {numbers[index]} looks like a summary of the others. {advice}")
    if rows.step and all(rows.step.cells):
        seen: dict[tuple[Any, ...], int] = {}
        labels = [column.cells for column in rows.labels]
        for number, *cells in zip(numbers, *labels, *scores, strict=True):
            if (first := seen.setdefault(tuple(cells), number)) != number:
                raise InvalidError(f"Row {number} repeats row {first}. {advice}")
    if is_mean_of_the_rest(scores):
        rows.taken.warnings.append(
            f"Row {numbers[-1]} was read as a window, though it is the mean or sum of the others."
        )


def _windows(columns: dict[str, Column]) -> list[dict[str, Any]]:
    fields: dict[str, list[Any]] = {}
    if "window" in columns:
        fields["name"] = columns["window"].cells
    if bounds := {role: columns[role] for role in ("start", "end") if role in columns}:
        fields.update(zip(bounds, _bounds(*bounds.values()), strict=True))
    return [
        {field: value for field, value in zip(fields, row, strict=True) if value != ""}
        for row in zip(*fields.values(), strict=True)
    ]


def _bounds(*columns: Column) -> list[list[Any]]:
    """All numbers, all dates or all date-times, so that any two can be compared."""
    if is_number(columns[0].cells[0]):
        return [
            [int(number) if number.is_integer() else number for number in numbers]
            for numbers in read_numbers(*columns)
        ]
    times = read_times(*columns, zone=UTC)
    if all(moment.time() == time() for moments in times for moment in moments):
        return [[moment.date().isoformat() for moment in moments] for moments in times]
    return [[moment.isoformat() for moment in moments] for moments in times]
