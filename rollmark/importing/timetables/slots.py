"""A timetable's entries, before they are any course's lectures."""

from collections.abc import Iterable
from datetime import date, datetime, time, timedelta, tzinfo
from typing import NamedTuple

from rollmark.errors import InputError

MAX_LECTURES = 5_000
MAX_YEARS = 5
MAX_TEXT = 300
LONGEST_NIGHT_H = 8  # from 11:00 to 1:00 is a slip for 13:00, not a lecture across midnight


class Slot(NamedTuple):
    key: str  # the same wherever this timetable is read; a calendar's also survives a move
    starts_at: float
    ends_at: float
    title: str = ""
    room: str = ""
    group: str = ""


def slot_on(
    day: date, start: time, end: time, zone: tzinfo, title: str, room: str, group: str
) -> Slot:
    """An end before the start is on the next day."""
    if start == end:
        raise InputError("A lecture ends after it starts.")
    if end < start and end.hour + 24 - start.hour > LONGEST_NIGHT_H:
        raise InputError(f"The lecture ends ({end:%H:%M}) before it starts ({start:%H:%M}).")
    if not 1970 <= day.year < 2200:
        raise InputError(f"{day} is not a day for a lecture.")
    starts_at = datetime.combine(day, start, zone).timestamp()
    ends_at = datetime.combine(day + timedelta(days=end < start), end, zone).timestamp()
    return Slot(f"{group} {starts_at:.0f}", starts_at, ends_at, title, room, group)


def weekly(
    days: Iterable[int],
    start: time,
    end: time,
    first: date,
    last: date,
    zone: tzinfo,
    *,
    title: str = "",
    room: str = "",
    group: str = "",
    every: int = 1,
    skip: Iterable[date] = (),
) -> list[Slot]:
    """On those days (0 is Monday) from `first` to `last` inclusive, every so many weeks."""
    weekdays, skipped = set(days), set(skip)
    if not 0 <= (last - first).days <= MAX_YEARS * 366:
        raise InputError(f"The last day is after the first, and within {MAX_YEARS} years of it.")
    if every < 1:
        raise InputError("Lectures repeat every 1 or more weeks.")
    span = (first + timedelta(days=n) for n in range((last - first).days + 1))
    dates = [day for day in span if day.weekday() in weekdays]
    if not dates:
        raise InputError(f"None of those weekdays falls between {first} and {last}.")
    monday = dates[0] - timedelta(days=dates[0].weekday())
    return [
        slot_on(day, start, end, zone, title, room, group)
        for day in dates
        if (day - monday).days // 7 % every == 0 and day not in skipped
    ]


def check_count(name: str, count: int) -> None:
    if count > MAX_LECTURES:
        raise InputError(f"{name} has more than {MAX_LECTURES:,} lectures.")
