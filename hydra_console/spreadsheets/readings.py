"""A file of past readings: a column of values, and perhaps when each was taken."""

import operator
from dataclasses import replace
from datetime import datetime, tzinfo
from typing import Any

from guardrails.refusals import InvalidError
from hydra_console.spreadsheets.choices import NO_COLUMN, Choice, Taken
from hydra_console.spreadsheets.columns import EMPTY, Column, listed, quoted
from hydra_console.spreadsheets.numbers import is_missing, is_number, read_numbers, without_unit
from hydra_console.spreadsheets.selection import Selection, only_one
from hydra_console.spreadsheets.sheet import STEP, Sheet
from hydra_console.spreadsheets.times import has_clock, read_times

MAX_BYTES = 64 * 1024 * 1024
MAX_ROWS = 1_000_000
ROLES = ("value", "time")

METRICS = {"accuracy", "acc", "auc", "f1", "precision", "recall", "loss", "error", "rmse", "mae"}
# Each role's names, the most telling first.
VALUE = (
    {"value", "values"},
    {"fitness", "live fitness", "reading", "readings", "score", "scores", "metric value"},
    METRICS,
)
TIME = (
    {"at", "timestamp", "time stamp", "datetime", "date time", "date and time", "when", "ts"},
    {"recorded at", "measured at", "observed at", "taken at", "created at", "logged at"},
    {"date", "datum", "fecha"},
    {"day"},
)
TIME_OF_DAY = {"time", "time of day", "zeit", "uhrzeit", "heure", "hora"}
# Taken only if they hold dates, since a "start time" may also count seconds.
OTHER_TIMES = {"wall time", "created", "start time"}

Readings = list[tuple[datetime | None, float]]


def open_readings(data: bytes) -> Sheet:
    return Sheet(
        data,
        known=set().union(*VALUE, *TIME, TIME_OF_DAY, OTHER_TIMES, STEP),
        expected='a column named "value" (and "time", if the readings have times)',
        max_bytes=MAX_BYTES,
        max_rows=MAX_ROWS,
    )


def read_readings(sheet: Sheet, choice: Choice, zone: tzinfo) -> tuple[Readings, Taken]:
    """Each reading's time (in UTC) and value, oldest first."""
    roles = {"value": _value_column(sheet, choice)} | _time_columns(sheet, choice)
    rows = Selection(sheet, roles, choice)
    others = [at for at in sheet.measures if at not in roles.values()]
    if others and "value" not in choice.columns:
        rows.taken.warnings.append(
            f"The values are those of {quoted(rows['value'].heading)}. The file also has numbers "
            f"in {listed(sheet.headings[at] for at in others)}."
        )
    rows.require_one_series(*(each.cells for each in (rows.step, _when(rows)) if each))
    _drop_gaps(rows, others)
    column, unit = without_unit(rows["value"])
    if unit:
        rows.taken.warnings.append(f"The values were read as numbers of {quoted(unit)}.")
    [values] = read_numbers(column)
    times, order = _times_and_order(rows, zone)
    return [(times[index], values[index]) for index in order], rows.taken


def _value_column(sheet: Sheet, choice: Choice) -> int:
    if heading := choice.columns.get("value"):
        return sheet.position(heading)
    times = sheet.named(*TIME) + sheet.named(TIME_OF_DAY)
    measures = [at for at in sheet.measures if at not in times]
    metrics = [at for at in measures if METRICS & {*sheet.names[at].split()}]
    beside_a_time = [at for at, name in enumerate(sheet.names) if name and at not in times]
    found = sheet.named(*VALUE) or metrics or measures
    if not found and times and len(beside_a_time) == 1:
        found = beside_a_time
    if not found:
        raise InvalidError(
            f"None of {listed(sheet.headings)} seems to hold the readings. Choose the value column."
        )
    return only_one(sheet, "value", found)


def _time_columns(sheet: Sheet, choice: Choice) -> dict[str, int]:
    heading, clocks = choice.columns.get("time"), sheet.named(TIME_OF_DAY)
    if heading == NO_COLUMN:
        return {}
    dates = sheet.holding("date")
    usual = [at for at in dates if sheet.names[at] in OTHER_TIMES]
    dated_clocks = [at for at in clocks if at in dates]
    found = [sheet.position(heading)] if heading else sheet.named(*TIME)
    if not (found := found or dated_clocks or usual or dates[:1] or clocks):
        return {}
    roles = {"time": only_one(sheet, "time", found)}
    if clocks and found != clocks and not has_clock(sheet.first_cell(found[0])):
        is_a_day = found[0] in dates and not is_number(sheet.first_cell(found[0]))
        if is_a_day and not dated_clocks and clocks[0] not in sheet.holding("number"):
            roles["time of day"] = only_one(sheet, "time of day", clocks)
    return roles


def _when(rows: Selection) -> Column | None:
    if "time of day" not in rows.roles:
        return rows["time"] if "time" in rows.roles else None
    date, time = rows["time"], rows["time of day"]
    if "" in time.cells:
        raise time.refusal(time.cells.index(""), EMPTY)
    cells = [f"{day} {clock}".strip() for day, clock in zip(date.cells, time.cells, strict=True)]
    return replace(date, heading=f"{date.heading} {time.heading}", cells=cells)


def _drop_gaps(rows: Selection, other_measures: list[int]) -> None:
    """Where each series has a column, a row holds only those that were measured just then."""
    column = rows["value"]
    missing = {cell for cell in set(column.cells) if is_missing(cell)}
    gaps = {row for row, cell in zip(column.rows, column.cells, strict=True) if cell in missing}
    if gaps and not rows.choice.skip_missing:
        empty = {row for row, cell in zip(column.rows, column.cells, strict=True) if not cell}
        excused = {
            row
            for row, cells in rows.sheet.body()
            if row in empty and not all(is_missing(cells[at]) for at in other_measures)
        }
        if unexplained := gaps - excused:
            index = column.rows.index(min(unexplained))
            cause = "is not a finite number" if column.cells[index] else "is empty"
            raise column.refusal(index, f"{cause}. Fill it in, or choose to skip missing values.")
    if gaps:
        rows.drop_rows(gaps, f"without a value in {quoted(column.heading)}")


def _times_and_order(rows: Selection, zone: tzinfo) -> tuple[list[Any], list[int]]:
    """Each row's time, if it has one, and the rows' indexes from the oldest to the newest."""
    by, chosen, count = _when(rows), rows.choice.columns.get("time"), len(rows.taken.rows)
    times: list[Any] = [None] * count
    keys: list[Any]
    if by and not (chosen and rows.roles["time"] in rows.sheet.holding("number")):
        keys = times = read_times(by, zone=zone)[0]
    elif by or (chosen != NO_COLUMN and (by := _usable_step(rows))):
        keys = read_numbers(by)[0]
    else:
        rows.taken.order = "in the file's order"
        return times, [*range(count)]
    rows.taken.order = f"in order of {quoted(by.heading)}"
    # Rows of the same time keep the direction of the file, which may have the newest first.
    indexes = range(count)[:: -1 if operator.gt(keys[0], keys[-1]) else 1]
    return times, sorted(indexes, key=keys.__getitem__)


def _usable_step(rows: Selection) -> Column | None:
    step = rows.step
    if step is None or not all(cell.isdecimal() or is_number(cell) for cell in step.cells):
        return None
    if len(set(step.cells)) < len(step.cells):
        rows.taken.warnings.append(f"{quoted(step.heading)} repeats, so it gives no order.")
        return None
    return step
