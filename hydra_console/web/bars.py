"""The geometry of a chart of stacked bars, in percentages of the plot."""

from collections.abc import Sequence
from dataclasses import dataclass

from hydra_console.web.charts import Axis

FILLED = 0.7  # of a column's width


@dataclass(frozen=True)
class Series:
    name: str
    tone: str
    values: Sequence[float]


@dataclass(frozen=True)
class Bar:
    x: float
    y: float
    width: float
    height: float
    tone: str
    tooltip: str


class Bars:
    def __init__(self, title: str, columns: Sequence[str], series: Sequence[Series]) -> None:
        self.title, self.columns, self.series = title, columns, series
        stacks = list(zip(*(each.values for each in series), strict=True))
        self.rows = list(zip(columns, stacks, strict=True))
        self.is_empty = not any(map(any, stacks))
        self.axis = Axis([0, max(4, *map(sum, stacks))])  # from 4 up, every tick is a whole number

    @property
    def bars(self) -> list[Bar]:
        bars, width = [], 100 / len(self.columns)
        for index, (column, stack) in enumerate(self.rows):
            x, below = round(width * (index + (1 - FILLED) / 2), 2), 0.0
            for series, value in zip(self.series, stack, strict=True):
                top, bottom = self.axis.y(below + value), self.axis.y(below)
                below += value
                if value:
                    size = round(width * FILLED, 2), round(bottom - top, 2)
                    bars.append(
                        Bar(x, top, *size, series.tone, f"{column}, {series.name}: {value:,}")
                    )
        return bars
