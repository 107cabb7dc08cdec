"""A model's latest readings, each against the threshold of the champion it was counted for."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from guardrails.promotions.models import GovernedModel, Reign
from hydra_console.web.charts import MOST_COLUMNS, Axis, Point, middle_of, thinned

ROOM_FOR_A_LABEL = 9  # percent of the plot's width


class _Reading(NamedTuple):
    id: int
    value: float
    at: datetime
    degraded: bool


@dataclass(frozen=True)
class Stretch:
    """One champion's part of the chart."""

    reign: Reign
    left: float
    right: float
    limit: float
    points: list[Point]
    degraded: list[Point]

    @property
    def is_labelled(self) -> bool:
        return self.right - self.left >= ROOM_FOR_A_LABEL


@dataclass(frozen=True)
class FitnessChart:
    axis: Axis
    stretches: list[Stretch]
    count: int
    degraded: int
    is_thinned: bool
    first_at: datetime
    last_at: datetime
    latest: float


def fitness_chart(model: GovernedModel, *, newest: int) -> FitnessChart | None:
    """Readings stand in their order, a period each, as the trigger sees them."""
    counted = model.readings.filter(counted=True).order_by("-at", "-id")
    readings = sorted(map(_Reading._make, counted.values_list(*_Reading._fields)[:newest]))
    if not readings:
        return None
    reigns = list(model.reigns.order_by("event_seq"))
    starts = [reign.after_reading for reign in reigns]
    parts = [
        (reigns[max(index - 1, 0)], list(part))
        for index, part in groupby(readings, lambda each: bisect_left(starts, each.id))
    ]
    config, count = model.rollback_config(), len(readings)
    limits = [config.limit(reign.baseline) for reign, _ in parts]
    axis = Axis([*limits, *(each.value for each in readings)])
    stride = math.ceil(count / MOST_COLUMNS)

    stretches, offset = [], 0
    for (reign, part), limit in zip(parts, limits, strict=True):
        drawn = [
            (Point(middle_of(offset + index, count), axis.y(part[index].value)), part[index])
            for index in thinned([each.value for each in part], stride=stride)
        ]
        stretches.append(
            Stretch(
                reign,
                left=middle_of(offset - 0.5, count),
                right=middle_of(offset + len(part) - 0.5, count),
                limit=axis.y(limit),
                points=[point for point, _ in drawn],
                degraded=[point for point, reading in drawn if reading.degraded],
            )
        )
        offset += len(part)
    return FitnessChart(
        axis,
        stretches,
        count=count,
        degraded=sum(each.degraded for each in readings),
        is_thinned=stride > 2,
        first_at=readings[0].at,
        last_at=readings[-1].at,
        latest=readings[-1].value,
    )
