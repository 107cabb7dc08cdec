"""The geometry of charts, in percentages of the plot. Templates draw them as SVG."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

MOST_COLUMNS = 300
SIGNIFICANT_DIGITS = 8


class Axis:
    """A vertical axis that holds all of `values`, between round numbers."""

    def __init__(self, values: Iterable[float]) -> None:
        values = list(values)
        low, high = min(values), max(values)
        size = max(abs(low), abs(high))
        span = max(high - low if high > low else size / 10 or 1, size * 1e-6, 1e-200)
        power = 10.0 ** math.floor(math.log10(span / 4))
        self.step = next(power * each for each in (1, 2, 5, 10, 20) if span / (power * each) <= 5)
        self.first = math.floor(low / self.step)
        self.last = max(math.ceil(high / self.step), self.first + 1)

    def y(self, value: float) -> float:
        return round(100 * (self.last - value / self.step) / (self.last - self.first), 2)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        values = [each * self.step for each in range(self.first, self.last + 1)]
        style = style_for([float(f"{value:.8g}") for value in values])
        return [(self.y(value), format(value, style)) for value in values]


def style_for(values: Sequence[float]) -> str:
    """A format that lines `values` up on the point, with as few places as they need."""
    size = max(map(abs, values))
    if size >= 1e15 or 0 < size < 1e-9:
        return ".8g"
    most_places = max(SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(size or 1)), 0)
    exact = (n for n in range(most_places) if all(round(each, n) == each for each in values))
    return f".{next(exact, most_places)}f"


@dataclass(frozen=True)
class Point:
    x: float
    y: float


def middle_of(column: float, columns: int) -> float:
    """Where a column, counted from 0, has its middle."""
    return round(100 * (column + 0.5) / columns, 2)


def thinned(values: Sequence[float], *, stride: int) -> list[int]:
    """Which values to draw: both ends, and the least and the most of each `stride` of them.

    An average, or every nth, would hide the one bad reading that someone is looking for.
    """
    kept = {0, len(values) - 1}
    for start in range(0, len(values), stride):
        column = range(start, min(start + stride, len(values)))
        kept |= {min(column, key=values.__getitem__), max(column, key=values.__getitem__)}
    return sorted(kept)
