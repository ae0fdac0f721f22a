"""Rewrites the non-standard events that Outlook and timetabling systems produce."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any

Event = Any  # icalendar's properties are of whatever type the file gives them


def repair(events: list[Event], zone: tzinfo) -> None:
    """`zone` is for a start that names none. An event's other times follow its start."""
    firsts: dict[str, Event] = {}
    for event in events:
        written = event["DTSTART"].dt
        event.setdefault("UID", f"{event.get('SUMMARY', '')} {written}")
        if not isinstance(written, datetime):
            continue
        start = event["DTSTART"].dt = written.replace(tzinfo=written.tzinfo or zone)
        _repair_end(event, start)
        if "RECURRENCE-ID" in event:
            continue
        first: Event = firsts.setdefault(str(event["UID"]), event)
        if first["DTSTART"].dt != start and first.get("SEQUENCE", 0) == event.get("SEQUENCE", 0):
            event["UID"] = f"{event['UID']} {written}"  # another lecture, not a newer version
        _repair_series(event, start)
    for event in events:
        if "RECURRENCE-ID" in event and str(event["UID"]) in firsts:
            _repair_exception(event, firsts[str(event["UID"])])


def rules(event: Event) -> list[Any]:
    return _all(event, "RRULE")


def day_of(moment: date) -> date:
    return moment.date() if isinstance(moment, datetime) else moment


def _all(event: Event, key: str) -> list[Any]:
    found = event.get(key, [])
    return found if isinstance(found, list) else [found]


def _repair_end(event: Event, start: datetime) -> None:
    if "DTEND" in event and isinstance(end := event["DTEND"].dt, datetime):
        event["DTEND"].dt = end = end.replace(tzinfo=end.tzinfo or start.tzinfo)
        backwards = end < start
    else:
        backwards = "DURATION" in event and event["DURATION"].dt < timedelta(0)
    if backwards:  # the library would swap them
        raise ValueError(f'"{event.get("SUMMARY", "")}" on {start:%Y-%m-%d} ends before it starts.')


def _repair_series(event: Event, start: datetime) -> None:
    for rule in rules(event):
        for last in rule.get("UNTIL", []):
            if not isinstance(last, datetime):  # that day is included
                last = datetime.combine(last, time(23, 59))
            rule["UNTIL"] = [last.replace(tzinfo=last.tzinfo or start.tzinfo).astimezone(UTC)]
    for listed in _all(event, "RDATE") + _all(event, "EXDATE"):
        for each in listed.dts:
            if isinstance(each.dt, date):
                each.dt = _occurrence(each.dt, start)


def _repair_exception(event: Event, series: Event) -> None:
    """Outlook leaves out what an exception does not change."""
    for key in ("SUMMARY", "LOCATION"):
        if key in series:
            event.setdefault(key, series[key])
    if "DTEND" not in event and "DURATION" not in event:
        event.add("DURATION", series.duration)
    event["RECURRENCE-ID"].dt = _occurrence(event["RECURRENCE-ID"].dt, series["DTSTART"].dt)


def _occurrence(named: date, start: datetime) -> datetime:
    """One of a series may be named by its day alone, by its midnight, or with no zone."""
    if isinstance(named, datetime):
        named = named.replace(tzinfo=named.tzinfo or start.tzinfo)
        if named.time() != time.min or named.tzinfo != start.tzinfo:
            return named
    return datetime.combine(day_of(named), start.timetz())
