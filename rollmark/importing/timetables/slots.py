"""A timetable's entries, before they are any course's lectures."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from rollmark.errors import InputError
from rollmark.importing.courses import Listed
from rollmark.importing.questions import quoted

MAX_LECTURES = 5_000  # of one course, or one calendar
MAX_IN_A_SHEET = 100_000
MAX_YEARS = 5
MAX_TEXT = 300
LONGEST_NIGHT_H = 8  # from 11:00 to 1:00 is a slip for 13:00, not a lecture across midnight
AS_NAMED = "as-named"  # the answer that leaves each lecture to the group that it names
_OFF = r"(cancell?ed|abgesagt|entfällt|fällt aus|annulée?|cancelad[oa]|no (class|lecture)(e?s)?)"
_CANCELLED = re.compile(
    rf"(?i)^\W{{0,3}}{_OFF}( today| this week)? ?($|[^\w ])|[-–:(\[] ?{_OFF}\W?$"
)


class Slot(NamedTuple):
    key: str  # the same wherever this timetable is read
    starts_at: float
    ends_at: float
    title: str = ""
    room: str = ""
    group: str = ""
    is_event: bool = False  # a calendar's, so that its key names it wherever it has moved to
    repeats: bool = False  # a pattern gave its day, so a holiday takes it away
    course: str = ""


@dataclass(frozen=True, slots=True)
class Timetable(Sequence[Slot]):
    """The slots of a file, and how it was read."""

    slots: Sequence[Slot]
    notes: Sequence[str] = ()  # for whoever imports it, such as the rows left out
    columns: Mapping[str, str] = field(default_factory=dict)  # the heading each meaning came from
    headings: Sequence[str] = ()  # all that an answer may name
    section: str = ""  # the answer on groups that the roster lacks, once it is given
    about: Mapping[str, Listed] = field(default_factory=dict)  # what it says of each course

    def by_course(self) -> dict[str, list[Slot]]:
        found: dict[str, list[Slot]] = {code: [] for code in self.about}
        for slot in self.slots:
            found.setdefault(slot.course, []).append(slot)
        return dict(sorted(found.items()))

    def __getitem__(self, at: Any) -> Any:
        return self.slots[at]

    def __iter__(self) -> Iterator[Slot]:
        return iter(self.slots)

    def __len__(self) -> int:
        return len(self.slots)


def says_cancelled(title: str) -> bool:
    """True of "Cancelled: Lab" and "No lecture (holiday)", and not of "Cancelled cheques"."""
    return _CANCELLED.search(title) is not None


def named_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise InputError(f"{quoted(name)} is no time zone, as Europe/Paris is.") from error


def slot_on(
    day: date,
    start: time,
    end: time,
    zone: tzinfo,
    title: str = "",
    room: str = "",
    group: str = "",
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
    skipped = set(skip)
    return [
        slot_on(day, start, end, zone, title, room, group)._replace(repeats=first < last)
        for day in weekly_days(days, first, last, every)
        if day not in skipped
    ]


def weekly_days(days: Iterable[int], first: date, last: date, every: int = 1) -> list[date]:
    weekdays = set(days)
    if not 0 <= (last - first).days <= MAX_YEARS * 366:
        raise InputError(f"The last day is after the first, and within {MAX_YEARS} years of it.")
    if every < 1:
        raise InputError("Lectures repeat every 1 or more weeks.")
    span = (first + timedelta(days=n) for n in range((last - first).days + 1))
    dates = [day for day in span if day.weekday() in weekdays]
    if not dates:
        raise InputError(f"None of those weekdays falls between {first} and {last}.")
    monday = dates[0] - timedelta(days=dates[0].weekday())
    return [day for day in dates if (day - monday).days // 7 % every == 0]


def check_count(name: str, count: int, most: int = MAX_LECTURES) -> None:
    if count > most:
        raise InputError(f"{name} has more than {most:,} lectures.")
