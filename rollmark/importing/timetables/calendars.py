"""Lectures from iCalendar files."""

import re
import threading
import warnings
from collections import Counter
from datetime import UTC, date, datetime, time, tzinfo
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

import icalendar
import recurring_ical_events

from rollmark.errors import InputError
from rollmark.importing.questions import Answers, Question
from rollmark.importing.tables import clean
from rollmark.importing.timetables.slots import MAX_LECTURES, MAX_YEARS, Slot, check_count

Event = Any  # icalendar's properties are of whatever type the file gives them

# icalendar remembers custom zones by name for the whole process, and every Outlook calls its own
# "Customized Time Zone", so one file is read at a time and the memory is cleared first.
_ONE_AT_A_TIME = threading.Lock()
MAX_SERIES_DAYS = 7 * 2 * MAX_LECTURES  # as weekly series, all laid end to end


def read_calendar(text: str, name: str, zone: tzinfo, answers: Answers) -> list[Slot]:
    check_count(name, text.upper().count("BEGIN:VEVENT") // 2)
    try:
        with _ONE_AT_A_TIME, warnings.catch_warnings(action="ignore"):  # of a vendor's zone prefix
            icalendar.use_zoneinfo()  # type: ignore[no-untyped-call]
            calendars = icalendar.Calendar.from_ical(_tidy(text).encode(), multiple=True)
            if not calendars:
                raise InputError(f"{name} is cut short: it has no END:VCALENDAR.")
            slots = [slot for each in calendars for slot in _slots(each, name, zone, answers)]
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(f"{name} is not a calendar that can be read: {error}") from error
    return slots


def _tidy(text: str) -> str:
    """Undoes what editors do to line ends. Spaces before a folded line's rest are its own."""
    lines = re.sub(r"\r+\n?", "\n", text.lstrip("\ufeff"))
    return re.sub(r"(?<![ \t])[ \t]+$(?!\n[ \t])", "", lines, flags=re.MULTILINE)


def _slots(calendar: Any, name: str, zone: tzinfo, answers: Answers) -> list[Slot]:
    if str(calendar.get("METHOD", "")).upper() == "CANCEL":
        raise InputError(f"{name} is a cancellation notice. Export the whole calendar instead.")
    events = [event for event in calendar.walk("VEVENT") if _may_be_lecture(event, answers)]
    calendar.subcomponents = calendar.walk("VTIMEZONE") + events
    # The calendar's own zone is for times that name none. A series in UTC stays in UTC.
    own_zone = str(calendar.pop("X-WR-TIMEZONE", ""))
    if "zone" not in answers and own_zone and own_zone in available_timezones():
        zone = ZoneInfo(own_zone)
    _mend(events)
    until = date.fromisoformat(answers["until"]) if "until" in answers else None
    series = set()
    days = 0
    for event in events:
        if any(key in event for key in ("RRULE", "RDATE", "RECURRENCE-ID")):
            series.add(str(event["UID"]))
        days += _check(event, f'{name}: "{_text(event, "SUMMARY")}"', until, answers)
    if days > MAX_SERIES_DAYS:
        raise InputError(f"{name} has too many repeating events. Export this course's alone.")
    if not events:
        return []
    first = min(_day(event["DTSTART"].dt) for event in events)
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
            continue
        key = str(event["UID"])
        if key in series:  # the day alone, so that a series moved to another hour keeps its ids
            key += f" {_day(event['RECURRENCE-ID'].dt)}"
        that_day[key] += 1
        title, room = _text(event, "SUMMARY"), _text(event, "LOCATION")
        slots.append(Slot(f"{key} {that_day[key]}", starts_at, ends_at, title, room))
    check_count(name, len(slots))
    return slots


def _mend(events: list[Event]) -> None:
    """Rewrites the non-standard forms that Outlook and timetabling systems produce."""
    firsts: dict[str, Event] = {}
    for event in events:
        start = event["DTSTART"].dt
        event.setdefault("UID", f"{event.get('SUMMARY', '')} {start}")
        if "RECURRENCE-ID" in event:
            continue
        first: Event = firsts.setdefault(str(event["UID"]), event)
        if first["DTSTART"].dt != start and first.get("SEQUENCE", 0) == event.get("SEQUENCE", 0):
            event["UID"] = f"{event['UID']} {start}"  # another lecture, not a newer version
        for rule in _rules(event):
            last = rule.get("UNTIL", [start])[0]
            if not isinstance(last, datetime):  # that day is included
                night = datetime.combine(last, time(23, 59), start.tzinfo)
                rule["UNTIL"] = [night.astimezone(UTC) if start.tzinfo else night]
    for event in events:
        if "RECURRENCE-ID" in event and str(event["UID"]) in firsts:
            _mend_exception(event, firsts[str(event["UID"])])


def _mend_exception(event: Event, series: Event) -> None:
    """Outlook leaves out what an exception does not change, and may name it by its day alone."""
    for key in ("SUMMARY", "LOCATION"):
        if key in series:
            event.setdefault(key, series[key])
    named, start = event["RECURRENCE-ID"], series["DTSTART"].dt
    at_midnight = isinstance(named.dt, datetime) and named.dt.time() == time.min
    if not isinstance(named.dt, datetime) or (at_midnight and named.dt.tzinfo == start.tzinfo):
        named.dt = datetime.combine(_day(named.dt), start.timetz())


def _rules(event: Event) -> list[Any]:
    rules = event.get("RRULE", [])
    return rules if isinstance(rules, list) else [rules]


def _may_be_lecture(event: Event, answers: Answers) -> bool:
    """An exception to a series always stays, as it takes the place of one of its lectures."""
    if "RECURRENCE-ID" in event:
        event.setdefault("DTSTART", event["RECURRENCE-ID"])
        return True
    if "DTSTART" not in event:
        raise ValueError(f'"{_text(event, "SUMMARY")}" has no start.')
    wanted = answers.get("match", "").casefold() in _text(event, "SUMMARY").casefold()
    all_day = _text(event, "X-MICROSOFT-CDO-ALLDAYEVENT").upper() == "TRUE"
    return wanted and not all_day and isinstance(event["DTSTART"].dt, datetime)


def _is_cancelled(event: Event) -> bool:
    """Outlook leaves a cancelled meeting in the calendar, and says so in its title."""
    prefixes = ("canceled:", "cancelled:", "abgesagt:", "annulé:", "annulé :", "cancelado:")
    by_title = _text(event, "SUMMARY").casefold().startswith(prefixes)
    return by_title or _text(event, "STATUS").upper() == "CANCELLED"


def _check(event: Event, about: str, until: date | None, answers: Answers) -> int:
    """Refuses what would be misread or never finish. Returns the days that its series spans."""
    start = event["DTSTART"]
    named = start.params.get("TZID")
    if named and isinstance(start.dt, datetime) and not start.dt.tzinfo and "zone" not in answers:
        raise Question(
            "zone",
            f'{about} is in the zone "{named}", which the file does not define. '
            "Which is it (such as Europe/Paris)?",
        )
    days = 0
    for rule in _rules(event):
        frequency = rule["FREQ"][0]
        step = {"DAILY": 1, "WEEKLY": 7, "MONTHLY": 31, "YEARLY": 366}.get(frequency)
        times_a_day = any(len(rule.get(key, [])) > 1 for key in ("BYHOUR", "BYMINUTE", "BYSECOND"))
        # These can describe a day that never comes, which takes minutes to find out.
        odd = {"BYSETPOS", "BYMONTHDAY", "BYYEARDAY", "BYWEEKNO"} & set(rule)
        interval = rule.get("INTERVAL", [1])[0]
        if step is None or interval < 1 or times_a_day or (odd and step <= 7):
            raise InputError(f"{about} repeats in a way that lectures do not.")
        spans = [
            (_day(last) - _day(start.dt)).days for last in (*rule.get("UNTIL", []), until) if last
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


def _day(moment: date) -> date:
    return moment.date() if isinstance(moment, datetime) else moment


def _text(event: Event, key: str) -> str:
    value = event.get(key, "")
    return clean(str(value[0] if isinstance(value, list) else value))
