"""Finds a table's summary rows, such as a mean, so that they are not read as data."""

import math
import re
import statistics
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal

from hydra_console.spreadsheets.columns import Column, plain_name

SURE = {
    "total", "totals", "subtotal", "sum", "mean", "means", "average", "averages", "avg",
    "median", "overall", "summary", "aggregate", "aggregated", "std", "stdev", "stddev",
    "deviation", "variance", "stderr", "gesamt", "summe", "mittelwert", "durchschnitt",
    "moyenne", "promedio", "合计", "总计", "合計", "平均", "平均值", "итого", "среднее",
}  # fmt: skip
# These could also name a window, as "SD" names a state.
LIKELY = {
    "all", "min", "max", "minimum", "maximum", "sd", "se", "sem", "var", "count", "range",
    "ci", "best", "worst", "combined", "pooled", "oof", "delta", "diff", "difference", "μ",
    "\N{GREEK SMALL LETTER SIGMA}",
}  # fmt: skip
FILLERS = {
    "grand", "of", "the", "over", "across", "fold", "folds", "window", "windows", "run",
    "runs", "cv", "macro", "micro", "weighted", "standard", "dev", "error", "err", "score",
    "scores", "and",
}  # fmt: skip
ENDS = 500  # rows at the top and at the foot, in which a summary is looked for


def labelled_as_summaries(labels: Sequence[str]) -> set[int]:
    """The indexes of the cells that say "Mean", "Std. dev.", "All folds" or the like."""
    ends = {*range(len(labels))[:ENDS], *range(len(labels))[-ENDS:]}
    if len({labels[index] for index in ends}) == 1:
        return set()  # The column describes the whole table.
    words = {index: _significant_words(labels[index]) for index in ends}
    found = {index for index in ends if words[index] and words[index] <= SURE | LIKELY}
    others = [labels[index] for index in ends - found]
    is_sure = any(words[index] & SURE for index in found) or all(map(_is_numbered, others))
    return found if is_sure else set()


def unlabelled_summary(labels: Sequence[Column], scores: Sequence[Sequence[float]]) -> int | None:
    """The index of a row that has no known label, yet stands out and holds the others' mean."""
    count = len(scores[0])
    for column in labels:
        odd = [index for index, label in enumerate(column.cells) if not _is_numbered(label)]
        others = [index for index in range(count) if index not in odd]
        for index in odd if len(others) >= max(len(odd), 2) else ():
            # A mean may be weighted, so near the middle is near enough.
            if all(_sums_up(each[index], [each[at] for at in others], 0.25) for each in scores):
                return index
        if (odd_one := _oddly_numbered_summary(column.cells, scores)) is not None:
            return odd_one
    if is_mean_of_the_rest(scores) and any(
        _places(each[-1]) > max(map(_places, each[:-1])) for each in scores
    ):
        return count - 1
    if (
        count > 3
        and is_mean_of_the_rest([each[:-1] for each in scores])
        and all(_is_deviation(each[-1], each[:-2]) for each in scores)
    ):
        return count - 2
    return None


def is_mean_of_the_rest(scores: Sequence[Sequence[float]]) -> bool:
    """Whether the last row is, to the places written, the mean or the sum of rows that differ."""
    return any(len(set(each[:-1])) > 1 for each in scores) and all(
        _sums_up(each[-1], each[:-1], 0) for each in scores
    )


def _oddly_numbered_summary(labels: Sequence[str], scores: Sequence[Sequence[float]]) -> int | None:
    """Such as "avg4" among "1" to "4", or "1-4" if it holds their very mean."""
    shapes = [re.sub(r"\d+", "0", label) for label in labels]
    [(usual, count)] = Counter(shapes).most_common(1)
    if count < max(2, len(labels) / 2):
        return None
    others = [[each[at] for at, shape in enumerate(shapes) if shape == usual] for each in scores]
    for index in (at for at, shape in enumerate(shapes) if shape != usual):
        rows = [[*rest, each[index]] for rest, each in zip(others, scores, strict=True)]
        if is_mean_of_the_rest(rows) or SURE & _significant_words(shapes[index].replace("0", " ")):
            return index
    return None


def _sums_up(number: float, others: Sequence[float], share_of_range: float) -> bool:
    rounding = 0.51 * 10.0 ** -min(max(map(_places, [number, *others])), 9)
    tolerance = max(rounding, share_of_range * (max(others) - min(others)))
    return abs(number - statistics.mean(others)) <= tolerance or math.isclose(number, sum(others))


def _is_deviation(number: float, others: Sequence[float]) -> bool:
    """Whether it lies between the population's and the sample's, give or take its rounding."""
    rounding = 0.51 * 10.0 ** -min(_places(number), 9)
    return statistics.pstdev(others) - rounding <= number <= statistics.stdev(others) + rounding


def _places(number: float) -> int:
    return max(0, -int(Decimal(repr(number)).normalize().as_tuple().exponent))


def _significant_words(label: str) -> set[str]:
    return {word for word in plain_name(label).split() if not word.isdigit()} - FILLERS


def _is_numbered(label: str) -> bool:
    return bool(re.search(r"\d", label))
