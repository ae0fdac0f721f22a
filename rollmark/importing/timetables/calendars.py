"""Lectures from iCalendar files."""

import re
import threading
import warnings
from collections import Counter
from datetime import date, datetime, time, tzinfo
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

import icalendar
import recurring_ical_events

from rollmark.errors import InputError
from rollmark.importing.questions import Answers, Question, quoted
from rollmark.importing.tables import clean, decode
from rollmark.importing.tables.dates import answered_day
from rollmark.importing.timetables.calendar_repairs import Event, day_of, repair, rules
from rollmark.importing.timetables.slots import (
    MAX_LECTURES,
    MAX_YEARS,
    Slot,
    Timetable,
    check_count,
    says_cancelled,
)

# icalendar remembers custom zones by name for the whole process, and every Outlook calls its own
# "Customized Time Zone", so one file is read at a time and the memory is cleared first.
_ONE_AT_A_TIME = threading.Lock()
MAX_SERIES_DAYS = 7 * 2 * MAX_LECTURES  # as weekly series, all laid end to end
_TIMING = ("DTSTART", "DTEND", "DURATION", "RRULE", "RDATE", "EXDATE", "RECURRENCE-ID")
_EMPTY = re.compile(rf"(?im)^({'|'.join(_TIMING)})(;[^:\n]*)?:[, ]*\n")
_LIST = re.compile(r"(?im)^((?:RRULE|RDATE|EXDATE)\b.*:)(.*)")
_NOTHING_IN_A_LIST = re.compile(r";\w+=(?=;|$)|[,;]$| ")


def read_calendar(content: bytes, name: str, zone: tzinfo, answers: Answers) -> Timetable:
    # A fold may fall inside a letter (RFC 5545, 3.1), and icalendar decodes before it unfolds.
    unfolded = content if b"\0" in content else re.sub(rb"(?:\r{0,2}\n|\r)[ \t]", b"", content)
    text = decode(unfolded, name, answers.get("encoding"))
    notes: list[str] = []
    check_count(name, text.upper().count("BEGIN:VEVENT") // 2)
    try:
        with _ONE_AT_A_TIME, warnings.catch_warnings(action="ignore"):  # of a vendor's zone prefix
            icalendar.use_zoneinfo()  # type: ignore[no-untyped-call]
            calendars = icalendar.Calendar.from_ical(_tidy(text).encode(), multiple=True)
            if not calendars:
                raise InputError(f"{name} is cut short: it has no END:VCALENDAR.")
            slots = [
                slot for each in calendars for slot in _slots(each, name, zone, answers, notes)
            ]
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(f"{name} is not a calendar that can be read: {error}") from error
    return Timetable(slots, list(dict.fromkeys(notes)))


def _tidy(text: str) -> str:
    """Undoes what editors do to line ends, and drops the empty lists that some systems write."""
    lines = re.sub(r"\n[ \t]", "", re.sub(r"\r+\n?", "\n", text.lstrip("\ufeff"))).split("\n")
    text = _EMPTY.sub("", "\n".join(map(str.rstrip, lines)))
    return _LIST.sub(lambda line: line[1] + _NOTHING_IN_A_LIST.sub("", line[2]), text)


def _slots(
    calendar: Any, name: str, zone: tzinfo, answers: Answers, notes: list[str]
) -> list[Slot]:
    if str(calendar.get("METHOD", "")).upper() == "CANCEL":
        raise InputError(f"{name} is a cancellation notice. Export the whole calendar instead.")
    events = [event for event in calendar.walk("VEVENT") if _may_be_lecture(event, answers)]
    calendar.subcomponents = calendar.walk("VTIMEZONE") + events
    # The calendar's own zone is for times that name none. A series in UTC stays in UTC.
    own_zone = str(calendar.pop("X-WR-TIMEZONE", ""))
    if "zone" not in answers and own_zone and own_zone in available_timezones():
        zone = ZoneInfo(own_zone)
    until = answered_day(answers, "until")
    days = 0
    for event in events:
        days += _check(event, f"{name}: {_called(event)}", until, answers)
    if days > MAX_SERIES_DAYS:
        raise InputError(f"{name} has too many repeating events. Export this course's alone.")
    if not events:
        return []
    repair(events, zone)
    repeating = ("RRULE", "RDATE", "RECURRENCE-ID")
    series = {str(event["UID"]) for event in events if any(key in event for key in repeating)}
    ruled = {str(event["UID"]) for event in events if "RRULE" in event}
    by_hand = {(str(e["UID"]), day_of(e["DTSTART"].dt)) for e in events if "RECURRENCE-ID" in e}
    first = min(day_of(event["DTSTART"].dt) for event in events)
    stop = datetime.combine(until or date(9000, 1, 1), time.max, zone)
    slots: list[Slot] = []
    that_day: Counter[str] = Counter()
    for event in recurring_ical_events.of(calendar).between(date(first.year - 1, 1, 1), stop):
        start, end = event["DTSTART"].dt, event["DTEND"].dt
        if not isinstance(start, datetime) or _is_cancelled(event):
            continue
        starts_at, ends_at = (
            each.replace(tzinfo=each.tzinfo or zone).timestamp() for each in (start, end)
        )
        if not 0 < ends_at - starts_at < 86400:  # a deadline, or a week away
            why = "has no length" if ends_at == starts_at else "lasts a day or more"
            notes.append(f"{_called(event)} was left out: it {why}.")
            continue
        key = str(event["UID"])
        repeats = key in ruled and (key, day_of(start)) not in by_hand
        if key in series:  # the day alone, so that a series moved to another hour keeps its ids
            key += f" {day_of(event['RECURRENCE-ID'].dt)}"
        that_day[key] += 1
        title, room = _text(event, "SUMMARY"), _text(event, "LOCATION")
        slots.append(
            Slot(
                f"{key} {that_day[key]}",
                starts_at,
                ends_at,
                title,
                room,
                is_event=True,
                repeats=repeats,
            )
        )
    check_count(name, len(slots))
    return slots


def _may_be_lecture(event: Event, answers: Answers) -> bool:
    """An exception to a series always stays, as it takes the place of one of its lectures."""
    if "RECURRENCE-ID" in event:
        event.setdefault("DTSTART", event["RECURRENCE-ID"])
        return True
    if "DTSTART" not in event:
        raise ValueError(f"{_called(event)} has no start.")
    if any(key == "DTSTART" for key, _ in event.errors):
        raise ValueError(f"{_called(event)} has a start that is not written as 20261005T090000.")
    wanted = answers.get("match", "").casefold() in _text(event, "SUMMARY").casefold()
    all_day = _text(event, "X-MICROSOFT-CDO-ALLDAYEVENT").upper() == "TRUE"
    return wanted and not all_day and isinstance(event["DTSTART"].dt, datetime)


def _is_cancelled(event: Event) -> bool:
    """Outlook leaves a cancelled meeting in the calendar, and says so in its title."""
    by_title = says_cancelled(_text(event, "SUMMARY"))
    return by_title or _text(event, "STATUS").upper() == "CANCELLED"


def _check(event: Event, about: str, until: date | None, answers: Answers) -> int:
    """Refuses what would be misread or never finish. Returns the days that its series spans."""
    for key, problem in event.errors:  # icalendar skips the line and goes on
        if key in _TIMING or any(f"'{each}" in problem.upper() for each in _TIMING):
            raise InputError(f"{about} has a line that cannot be read: {problem[:200]}")
    if "EXRULE" in event:
        raise InputError(f"{about} leaves out dates by a rule (EXRULE). Export it with its dates.")
    texts = (event.get(key, "") for key in ("SUMMARY", "LOCATION"))
    if any("=" in text and "ENCODING" in getattr(text, "params", ()) for text in texts):
        raise InputError(f"{about} is in the old vCalendar form. Export it as iCalendar (.ics).")
    start = event["DTSTART"]
    named = start.params.get("TZID")
    if named and isinstance(start.dt, datetime) and not start.dt.tzinfo and "zone" not in answers:
        raise Question(
            "zone",
            f'{about} is in the zone "{named}", which the file does not define. '
            "Which is it (such as Europe/Paris)?",
        )
    days = 0
    for rule in rules(event):
        frequency = rule["FREQ"][0]
        step = {"DAILY": 1, "WEEKLY": 7, "MONTHLY": 31, "YEARLY": 366}.get(frequency)
        times_a_day = any(len(rule.get(key, [])) > 1 for key in ("BYHOUR", "BYMINUTE", "BYSECOND"))
        # These can describe a day that never comes, which takes minutes to find out.
        odd = {"BYSETPOS", "BYMONTHDAY", "BYYEARDAY", "BYWEEKNO"} & set(rule)
        interval = rule.get("INTERVAL", [1])[0]
        if step is None or interval < 1 or times_a_day or (odd and step <= 7):
            raise InputError(f"{about} repeats in a way that lectures do not.")
        spans = [
            (day_of(last) - day_of(start.dt)).days
            for last in (*rule.get("UNTIL", []), until)
            if last
        ]
        if "COUNT" in rule:
            each_time = len(rule.get("BYDAY", [""]))
            spans.append(rule["COUNT"][0] * step * interval // each_time)
        if not spans or min(spans) > MAX_YEARS * 366:
            raise Question(
                "until",
                f"{about} repeats for more than {MAX_YEARS} years. "
                "What is the last day of teaching (such as 2026-12-18)?",
            )
        days += max(min(spans), 0) * 7 // step * len(rule.get("BYDAY", [""]))
    return days


def _called(event: Event) -> str:
    return quoted(_text(event, "SUMMARY"))


def _text(event: Event, key: str) -> str:
    value = event.get(key, "")
    return clean(str(value[0] if isinstance(value, list) else value))
