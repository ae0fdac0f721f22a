"""From a timetable's rows to entries, each with its days apart from its times."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta, tzinfo

from rollmark.errors import InputError
from rollmark.importing.courses import CourseRows
from rollmark.importing.questions import Answers, quoted, takes_from_above
from rollmark.importing.tables import Layout, fold
from rollmark.importing.tables.dates import MAX_LENGTH, SERIAL_ZERO, looks_like_dates
from rollmark.importing.tables.times import time_range, without_times
from rollmark.importing.tables.weekdays import NAMES, weekdays
from rollmark.importing.timetables.slots import (
    MAX_IN_A_SHEET,
    MAX_LECTURES,
    check_count,
    says_cancelled,
)

_ISO = re.compile(r"\d{4}-\d\d-\d\d(T[\d:.]+|[T ][\d:.]+ ?(Z|[-+]\d\d(:?\d\d)?))")
_NO_DAY = re.compile(r"\b(1899|1900|1904)\b")  # what databases put before a time that has no date
_YES = {"true", "yes", "y", "x", "1", "wahr", "ja", "ein", "vrai", "oui", "verdadero", "si"}
_NO = {"", "false", "no", "n", "0", "falsch", "nein", "faux", "non"}
_OFF = re.compile(r"(?i)(?<!not )(cancel|abgesagt|entfällt|annul|no class|no lecture|postponed)")
_UNDECIDED = {"tba", "tbc", "tbd", "arr", "arranged", "na", "online", "async", "asynchronous"}
_DITTO = re.compile(r"(?i)[\"“”″〃']+|ditto|do\.|same|as above|idem|dito")


@dataclass(frozen=True, slots=True)
class Entry:
    row: int
    dates: str = ""
    last_date: str = ""
    days: str = ""
    said_again: tuple[str, ...] = ()  # its date or weekday, as other cells have it
    start: str = ""  # or both times
    end: str = ""
    duration: str = ""
    week_of: str = ""
    weeks: str = ""
    repeat: str = ""
    excepted: str = ""
    zone: str = ""
    title: str = ""
    room: str = ""
    group: str = ""
    remark: str = ""
    left_out: str = ""  # why, if it is no lecture, as in "is cancelled"
    courses: tuple[str, ...] = ()


def read_entries(
    sheet: CourseRows, columns: Mapping[str, int], zone: tzinfo, answers: Answers
) -> list[Entry]:
    """The wanted courses' rows that are lectures, and those that could be taken for one."""
    layout, place = sheet.layout, sheet.layout.table.place
    entries = []
    dated = timed = Entry(0)  # the last rows that had a day, and a time
    has_dates = any(meaning in columns for meaning in ("date", "week-of"))
    for number, cells in _rows(layout, columns):
        entry = _entry(number, _plain_moments(cells, zone), _ticked(place, number, cells))
        by_weekday = entry.days and not has_dates and (entry.weeks or "weeks" not in columns)
        has_day = bool(entry.dates or entry.week_of or by_weekday)
        has_time = bool(time_range(entry.start)) or any(map(str.isdigit, entry.start + entry.end))
        is_day = looks_like_dates(entry.dates) or bool(weekdays(entry.days))
        dated = entry if has_day and (has_time or is_day) else dated
        timed = entry if has_time else timed
        if sheet.is_another_courses(number):  # only now, as the next row may share its day
            continue
        off = _why_off(cells, entry)
        if not (off or has_time):
            off = "has no time"
            # With a room it is a lecture, whose time was too tedious to type again.
            lecture = is_day and entry.room and fold(entry.start) not in _UNDECIDED
            if lecture and timed.row and takes_from_above(place, number, "time", answers):
                entry = replace(entry, start=timed.start, end=timed.end, duration=timed.duration)
                off = ""
        elif not (off or has_day):
            if not dated.row:
                raise InputError(f"{place}, row {number}: the lecture has no date.")
            if takes_from_above(place, number, "date", answers):
                entry = _on_the_day_of(dated, entry)
            else:
                off = "has no date"
        if not off and (courses := sheet.courses(number)):
            entries.append(replace(entry, courses=tuple(courses)))
        elif off and (has_time or (is_day and sum(map(bool, cells.values())) > 1)):
            entries.append(replace(entry, left_out=off))
        check_count(place, len(entries), most_lectures(sheet))
    return entries


def most_lectures(sheet: CourseRows) -> int:
    return MAX_IN_A_SHEET if sheet.is_for_several else MAX_LECTURES


def _rows(layout: Layout, columns: Mapping[str, int]) -> Iterator[tuple[int, dict[str, str]]]:
    for number, row in enumerate(layout.table.rows[layout.first_row :], layout.first_row + 1):
        cells = {meaning: row[at] for meaning, at in columns.items()}
        if max(map(len, cells.values())) > MAX_LENGTH:
            cells = {meaning: f"{cell[:MAX_LENGTH]}…" for meaning, cell in cells.items() if cell}
        filled = [cell for cell in row if cell]
        is_footer = len(filled) == 1 and not looks_like_dates(without_times(filled[0][:200])[0])
        if filled and row != layout.headings and not (is_footer and not weekdays(filled[0])):
            yield number, cells


def _entry(number: int, cells: Mapping[str, str], ticked: str) -> Entry:
    def cell(meaning: str) -> str:
        text = cells.get(meaning, "")
        return "" if _DITTO.fullmatch(text) and not weekdays(text) else text

    room, pattern = cell("room"), cell("start").split(" | ")
    if len(pattern) > 2 and without_times(pattern[-2])[1]:
        *pattern, where = pattern  # Workday's "Mon/Wed | 9:00 AM - 10:15 AM | Hall 2"
        room = room or where
    dated, date_time = without_times(cell("date"))
    named, day_time = _apart(cell("days"), times_alone=False)
    parts = [_apart(part) for part in pattern]
    start = ", ".join(times for _, times in parts if times)
    if cell("start") and not start:
        start, parts = cell("start"), []
    dates: list[str] = []
    days: list[str] = []
    for day in filter(None, [dated, named, *(day for day, _ in parts)]):
        is_weekday = weekdays(day) or (day == named and not looks_like_dates(day))
        (days if is_weekday else dates).append(day)
    last_date, end = _apart(cell("end"))
    last_day, last_time = without_times(cell("last-date"))
    return Entry(
        row=number,
        dates=dates[0] if dates else "",
        last_date=last_day or (last_date if end else ""),
        days=days[0] if days else ticked,
        said_again=(*dates[1:], *days[1:]),
        start=start or date_time or day_time,
        end=end or last_date or ("" if cells.get("start") else last_time),
        duration=cell("duration"),
        week_of=cell("week-of"),
        weeks=cell("weeks"),
        repeat=cell("repeat"),
        excepted=cell("except"),
        zone=cell("zone"),
        title=cell("title") or cell("other title"),
        room=room,
        group=cell("group"),
        remark=cell("remark"),
    )


def _apart(cell: str, times_alone: bool = True) -> tuple[str, str]:
    """A cell's day and its times. Only under a heading for times is "9-11" alone a time."""
    if times_alone and time_range(cell):
        return "", cell
    named = re.fullmatch(r"(\D{1,60}?)[ ,:]+(\d.*)", cell)
    if named and weekdays(named[1]) and time_range(named[2]):
        return named[1], named[2]
    day, times = without_times(cell)
    return "" if times and _NO_DAY.search(day) else day, times


def _ticked(place: str, number: int, cells: Mapping[str, str]) -> str:
    """The weekdays of a sheet that has a column for each."""
    ticked = []
    for name in NAMES:
        cell = cells.get(name, "")
        if cell in ("✓", "✔", "•", "*") or fold(cell) in _YES or len(weekdays(cell)) == 1:
            ticked.append(name)
        elif fold(cell) not in _NO:
            raise InputError(
                f"{place}, row {number}: {quoted(cell)} under {name} is no yes or no. A grid of "
                "the week cannot be read: give each lecture a row."
            )
    return ", ".join(ticked)


def _plain_moments(cells: Mapping[str, str], zone: tzinfo) -> dict[str, str]:
    """Beside a time, 2026-11-03T00:00Z is only a date, which no zone may move."""
    timed = ("start", "end") if cells.get("start") else ("date", "last-date", "end")
    return {key: _plain_moment(cell, zone if key in timed else None) for key, cell in cells.items()}


def _plain_moment(cell: str, zone: tzinfo | None) -> str:
    """2026-11-03T13:00Z, or the number that a spreadsheet stores, as the site's clocks show it."""
    with suppress(ValueError, OverflowError):
        if _ISO.fullmatch(cell):
            moment = datetime.fromisoformat(re.sub(" (?=[-+Z])", "", cell))
            moment = moment.astimezone(zone) if zone and moment.tzinfo else moment
            return f"{moment:%Y-%m-%d %I:%M} {'ap'[moment.hour // 12]}m"
        if re.fullmatch(r"[3-7]\d{4}\.\d*[1-9]\d*", cell[:30]):
            minutes = timedelta(minutes=round(float(cell) * 1440))
            return f"{datetime.combine(SERIAL_ZERO, time()) + minutes:%Y-%m-%d %H:%M}"
    return cell


def _why_off(cells: Mapping[str, str], entry: Entry) -> str:
    if fold(cells.get("all day", "")) in _YES:
        return "lasts all day"
    ticked = fold(cells.get("cancelled", "")) in _YES
    said = says_cancelled(entry.title) or says_cancelled(entry.room)
    # A remark may cancel one date of many.
    said = said or (says_cancelled(entry.remark) and not any(map(str.isdigit, entry.remark)))
    off = _OFF.search(f"{cells.get('status', '')} {cells.get('start', '')}")
    return "is cancelled" if ticked or said or off else ""


def _on_the_day_of(above: Entry, entry: Entry) -> Entry:
    return replace(
        entry,
        dates=above.dates,
        week_of=above.week_of,
        last_date=entry.last_date or above.last_date,
        days=entry.days or above.days,
        weeks=entry.weeks or above.weeks,
    )
