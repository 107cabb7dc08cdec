"""A period, from the dates or times that someone gave."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from django.utils import timezone

from guardrails.refusals import InvalidError

USUAL_DAYS = 30


@dataclass(frozen=True)
class Period:
    since: datetime
    until: datetime  # the first moment after it


def read_period(since: str, until: str, zone: tzinfo) -> Period:
    """A date is the whole of that day in `zone`. By default it is the 30 days that end now."""
    now = timezone.now() + timedelta.resolution  # an event of this very moment is inside
    end = read_moment(until, "until", zone) if until else now
    if not since:
        end = min(end, now)
        last_day = (end - timedelta.resolution).astimezone(zone).date()
        return Period(midnight(last_day - timedelta(days=USUAL_DAYS - 1), zone), end)
    start = read_moment(since, "since", zone)
    if until and start >= end:
        raise InvalidError(f"The period is empty: since ({since}) is not before until ({until}).")
    return Period(start, max(start, min(end, now)))


def read_moment(text: str, name: str, zone: tzinfo) -> datetime:
    """`name` is "since", for which a date means its start, or "until", for which it is its end."""
    try:
        moment = datetime.fromisoformat(text.strip().upper())
        if 1970 <= moment.year < 9000:
            if moment.tzinfo:
                return moment.astimezone(UTC)
            return midnight(date.fromisoformat(text.strip()) + timedelta(name == "until"), zone)
    except ValueError:
        pass
    raise InvalidError(
        f"{name} is {text!r:.60}. Give a date from 1970 on, such as 2026-01-31, or a time with an "
        "offset, such as 2026-01-31T09:00:00Z. In an address, write + as %2B."
    )


def midnight(day: date, zone: tzinfo) -> datetime:
    """When `day` begins. It is in UTC, where subtracting times is safe from daylight saving."""
    return datetime.combine(day, time(), zone).astimezone(UTC)
