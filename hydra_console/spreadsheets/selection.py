"""Picks the rows to read: those of one series, without summaries. It notes each that it drops."""

from collections.abc import Callable, Mapping, Sequence

from guardrails.refusals import InvalidError
from hydra_console.spreadsheets.choices import EVERY_SERIES, Choice, Taken
from hydra_console.spreadsheets.columns import Column, listed, quoted
from hydra_console.spreadsheets.sheet import STEP, Sheet
from hydra_console.spreadsheets.summaries import labelled_as_summaries

# Two values in one of these columns are two metrics.
METRIC_NAMES = {
    "key", "metric", "metrics", "metric name", "metric key", "tag", "series", "series name",
    "variable", "measure", "measurement", "field",
}  # fmt: skip
# These may also name each row, as in a table of runs.
RUN_NAMES = {"run", "run id", "run uuid", "run name", "name", "group", "seed", "split", "phase"}
MOST_SERIES = 200  # in one column, for it to be offered as a choice


class Selection:
    def __init__(self, sheet: Sheet, roles: Mapping[str, int], choice: Choice) -> None:
        """`roles` gives the position of each column that will be read, the numbers' first."""
        self.sheet, self.roles, self.choice = sheet, roles, choice
        self.taken = Taken({role: sheet.headings[at] for role, at in roles.items()})
        self._chosen = dict(_parse_series(sheet, each) for each in choice.series)
        if len(self._chosen) < len(set(choice.series)):
            raise InvalidError(f"Choose one series for each column, not {listed(choice.series)}.")
        self._steps = sheet.named({"step"}, STEP - {"epoch"}, STEP)[:1]
        self._series = [at for at in series_columns(sheet) if at not in roles.values()]
        self._labels = _label_columns(sheet, roles)
        needed = [*roles.values(), *self._chosen, *self._steps, *self._series, *self._labels]
        self._columns = sheet.load(needed)
        self._rows = self._columns[needed[0]].rows
        self._kept: Sequence[int] = range(len(self._rows))
        self.taken.rows = self._rows

        if choice.rows:
            ranges = choice.row_ranges()
            self.keep(lambda index: any(self._rows[index] in each for each in ranges), "not chosen")
        for at, value in self._chosen.items():
            self._keep_series(self._columns[at], value)
        if not choice.rows:
            self._drop_summaries()

    def __getitem__(self, role: str) -> Column:
        return self._column(self.roles[role])

    @property
    def labels(self) -> list[Column]:
        return [self._column(at) for at in self._labels]

    @property
    def step(self) -> Column | None:
        return self._column(self._steps[0]) if self._steps else None

    def drop_rows(self, rows: set[int], reason: str) -> None:
        self.keep(lambda index: self._rows[index] not in rows, reason)

    def keep(self, is_wanted: Callable[[int], bool], reason_for_the_rest: str) -> None:
        kept, dropped = list[int](), list[int]()
        for index in self._kept:
            (kept if is_wanted(index) else dropped).append(index)
        if not kept:
            raise InvalidError(f"No row is left to read: each is {reason_for_the_rest}.")
        if dropped:
            self._kept, self.taken.rows = kept, [self._rows[index] for index in kept]
            self.taken.left_out[reason_for_the_rest] = [self._rows[index] for index in dropped]

    def require_one_series(self, *keys: Sequence[object]) -> None:
        """`keys` are the rows' times or steps. One series seldom has any of them twice."""
        repeated = [key for key in keys if len(set(key)) < len(key)]
        for at in self._series:
            column, name = self._column(at), self.sheet.names[at]
            values = dict.fromkeys(column.cells)
            if len(values) == 1 or at in self._chosen:
                continue
            is_shared = len(values) <= len(column.cells) / 2
            if name in METRIC_NAMES or (
                is_shared and (name in RUN_NAMES or any(_splits(key, column) for key in repeated))
            ):
                example = f"{column.heading}={next(iter(values))}"
                raise InvalidError(
                    f"The column {quoted(column.heading)} shows {len(values):,} series: "
                    f"{listed(values)}. Choose one series, such as {quoted(example)}, or "
                    f"{quoted(f'{column.heading}={EVERY_SERIES}')} to read them as one."
                )
            if is_shared and all(values):
                self.taken.warnings.append(
                    f"Rows that differ in {quoted(column.heading)} ({listed(values)}) were read "
                    "as one series."
                )

    def _column(self, at: int) -> Column:
        return self._columns[at].only(self._kept)

    def _keep_series(self, column: Column, value: str) -> None:
        if value == EVERY_SERIES:
            return
        if value not in column.cells:
            raise InvalidError(
                f"The column {quoted(column.heading)} has no {quoted(value)}. It has "
                f"{listed(dict.fromkeys(column.cells))}."
            )
        reason = f"not {quoted(value)} in {quoted(column.heading)}"
        self.keep(lambda index: column.cells[index] == value, reason)

    def _drop_summaries(self) -> None:
        found = {
            column.rows[index]: column.cells[index]
            for at in self._labels
            if self.sheet.names[at] not in METRIC_NAMES
            for column in [self._column(at)]
            for index in sorted(labelled_as_summaries(column.cells))
        }
        if found:
            self.drop_rows(set(found), f"a summary ({listed(dict.fromkeys(found.values()))})")


def series_columns(sheet: Sheet) -> list[int]:
    return sorted(
        {*sheet.holding("text"), *sheet.named(METRIC_NAMES | RUN_NAMES)} - {*sheet.measures}
    )


def series_of(sheet: Sheet) -> list[str]:
    """The series that a user could choose among, each as HEADING=VALUE."""
    offered = []
    for at, column in sheet.load(series_columns(sheet)).items():
        values = [*dict.fromkeys(column.cells)]
        is_shared = len(values) <= len(column.cells) / 2 or sheet.names[at] in METRIC_NAMES
        if is_shared and 1 < len(values) <= MOST_SERIES:
            offered += [f"{column.heading}={value}" for value in values]
    return offered


def only_one(sheet: Sheet, role: str, positions: Sequence[int]) -> int:
    if len(positions) > 1:
        first, second, *others = (sheet.headings[at] for at in positions)
        more = f", and so could {listed(others)}" if others else ""
        raise InvalidError(
            f"Row {sheet.header.row}: both {quoted(first)} and {quoted(second)} could be the "
            f"{role} column{more}. Choose the {role} column."
        )
    return positions[0]


def _parse_series(sheet: Sheet, text: str) -> tuple[int, str]:
    # A heading from Grafana may itself hold an equals sign.
    headings = [each for each in sheet.headings if text.startswith(f"{each}=")]
    heading = max(headings, key=len, default=text.partition("=")[0])
    if "=" not in text:
        raise InvalidError(f"Give a series as COLUMN=VALUE, not as {quoted(text)}.")
    return sheet.position(heading), text[len(heading) + 1 :]


def _label_columns(sheet: Sheet, roles: Mapping[str, int]) -> list[int]:
    """Where a row would be called "Mean": before the numbers, or else just after them."""
    numbers = {at for role, at in roles.items() if role in ("value", "candidate", "champion")}
    others = [at for at in range(len(sheet.names)) if at not in numbers]
    before = [at for at in others if at < min(numbers)]
    return sorted({*(before[:3] or others[:1]), *sheet.named(STEP | {"window"})} - numbers)


def _splits(key: Sequence[object], column: Column) -> bool:
    """Whether the column tells apart most of the rows that share a time or a step."""
    return len(set(zip(key, column.cells, strict=True))) >= 1.5 * len(set(key))
