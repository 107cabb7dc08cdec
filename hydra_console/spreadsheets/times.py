"""Reads dates and times as people write them. Day and month are told apart by the whole column."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import cache

from dateutil import parser

from hydra_console.spreadsheets.columns import EMPTY, Column

ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:$|[T ]\d\d:\d\d)|\d{8}(?:$|T\d{4})")
UNIX_TIME = re.compile(r"(\d{10}(?:\d{3}){0,3})(?:\.\d+)?")  # in seconds, down to nanoseconds
CLOCK_START = re.compile(r"(?<![\d:])\d{1,2}(?::\d\d|\s?[ap]\.?m\b)", re.IGNORECASE)
NUMERIC_DATE = re.compile(r"(\d{1,4})([-/. ]) ?(\d{1,2})[-/. ] ?(\d{1,4})")
DATE_MARKS = str.maketrans("年月日", "// ")
# It reads GMT-5 as POSIX does, five hours east. JavaScript and Go add a name after the offset.
CONFUSES_DATEUTIL = re.compile(r"(?:GMT|UTC) ?(?=[-+])|\(.*\)|(?<=[-+]\d{4}) [A-Z]+$|(?<=[APM])\.")
YEAR_ONE = datetime.combine(date.min, time())
TIME_WORDS = {"time", "timestamp", "date", "created", "updated", "at", "epoch", "unix"}


def read_times(*columns: Column, zone: tzinfo) -> list[list[datetime]]:
    """Each column as moments in UTC. A time without an offset of its own is one in `zone`."""
    day_first = _is_day_first(columns)
    # A long column repeats its days and its times of day, so each is worked out once.
    read_day = cache(lambda text: _day(text, day_first))
    read_clock = cache(_clock)
    return [_moments(column, zone, read_day, read_clock) for column in columns]


def has_clock(cell: str) -> bool:
    return bool(CLOCK_START.search(cell))


def looks_like_a_date(cell: str, column_name: str) -> bool:
    """Ten digits may be any count, so they pass for a time only under a name that says so."""
    if UNIX_TIME.fullmatch(cell):
        return bool(TIME_WORDS & {*column_name.split()})
    day = _split(cell)[0]
    for day_first in (True, False) if len(day) <= 40 and not day.isdigit() else ():
        with suppress(ValueError, OverflowError):
            return bool(_day(day, day_first))
    return False


def _moments(
    column: Column,
    zone: tzinfo,
    read_day: Callable[[str], date],
    read_clock: Callable[[str], time],
) -> list[datetime]:
    moments = []
    for index, cell in enumerate(column.cells):
        if not cell:
            raise column.refusal(index, EMPTY)
        try:
            moment = _machine_written(cell)
            if moment is None:
                day, clock = _split(cell)
                moment = datetime.combine(read_day(day), read_clock(clock))
            if moment.tzinfo is None:
                moment = datetime.combine(moment, moment.time(), zone)
                is_doubtful = moment.utcoffset() != moment.replace(fold=1).utcoffset()
            else:
                is_doubtful = False
            moments.append(moment.astimezone(UTC))
        except (ValueError, OverflowError):
            raise column.refusal(
                index, "is not a date that can be read. Write it like 2025-03-31 14:05 +02:00."
            ) from None
        if is_doubtful and has_clock(cell):
            raise column.refusal(
                index,
                f"happened twice or never in {zone}, as the clocks changed. "
                "Add its offset, such as +01:00.",
            )
    return moments


def _machine_written(cell: str) -> datetime | None:
    if ISO_DATE.match(cell):
        try:
            return datetime.fromisoformat(cell)
        except ValueError:
            return None
    if unix := UNIX_TIME.fullmatch(cell):
        return datetime.fromtimestamp(float(cell) / 10 ** (len(unix[1]) - 10), UTC)
    return None


def _split(cell: str) -> tuple[str, str]:
    """The date and the time of day."""
    clock = CLOCK_START.search(cell)
    cut = clock.start() if clock else len(cell)
    return cell[:cut].removesuffix(" at ").strip("T,' "), cell[cut:]


def _is_day_first(columns: tuple[Column, ...]) -> bool:
    doubtful: tuple[Column, int] | None = None
    for column in columns:
        for index, cell in enumerate(column.cells):
            parts = None if cell[:4].isdigit() else NUMERIC_DATE.search(_split(cell)[0])
            if parts and _has_year_last(parts):
                first, second = int(parts[1]), int(parts[3])
                if max(first, second) > 12:
                    return first > 12
                # Nobody puts the month first between dots.
                if first != second and parts[2] != ".":
                    doubtful = doubtful or (column, index)
    if doubtful:
        column, index = doubtful
        raise column.refusal(
            index,
            "could have the day or the month first, and no other date settles it. "
            "Write the dates like 2025-03-31.",
        )
    return True


def _has_year_last(parts: re.Match[str]) -> bool:
    # With dashes and a short year, 24-01-02 could have its year at either end.
    return len(parts[1]) <= 2 and len(parts[4]) in ((4,) if parts[2] in "- " else (2, 4))


def _day(text: str, day_first: bool) -> date:
    """dateutil fills in what is missing and swaps what does not fit, so its answer is checked."""
    text = text.translate(DATE_MARKS).strip(". ")
    if parts := NUMERIC_DATE.search(text):
        if len(parts[1]) != 4 and not _has_year_last(parts):
            raise ValueError(text)
        day_first = day_first and len(parts[1]) != 4
        text = text.replace(parts[0], "/".join(parts.group(1, 3, 4)))
    elif not re.search("[A-Za-z]{3}", text):
        raise ValueError(text)
    one, other = (
        parser.parse(text, dayfirst=day_first, default=default, ignoretz=True)
        for default in (YEAR_ONE, YEAR_ONE.replace(2000, 3, 20))
    )
    month = parts and int(parts[3] if day_first or len(parts[1]) == 4 else parts[1])
    if one != other or one.time() != time() or month not in (None, one.month):
        raise ValueError(text)
    return one.date()


def _clock(text: str) -> time:
    if not text:
        return time()
    tidy = CONFUSES_DATEUTIL.sub("", " ".join(text.upper().split()))
    moment = parser.parse(tidy, default=YEAR_ONE, tzinfos=_zone)
    if moment.date() != date.min:
        raise ValueError(text)
    return moment.timetz()


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    if name not in (None, "UTC", "GMT", "Z"):
        raise ValueError(name)  # CST is the name of three zones.
    return None if offset is None else timezone(timedelta(seconds=offset))
