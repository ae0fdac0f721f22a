"""Dates and times of day as people type them in cells."""

import re
from collections.abc import Iterable
from datetime import date, time, timedelta
from functools import lru_cache

from rollmark.errors import InputError
from rollmark.importing.questions import Answers, Question
from rollmark.importing.tables.headings import vocabulary, words

_NUMERIC = re.compile(r"(?<![\d.])(\d\d?) ?([-/.]) ?(\d\d?) ?\2 ?(\d{4}|\d\d)(?!\d)")
_YEAR_FIRST = re.compile(r"(?<!\d)(\d{4}) ?[-/.年년]? ?(\d\d?) ?[-/.月월]? ?(\d\d?)(?!\d)")
_CLOCK = re.compile(
    r"(\d\d?)(?: ?[:.h时時] ?(\d\d)(?::\d\d(?:\.\d+)?)?|(\d\d))?"
    r" ?(?:([ap])\.? ?m?\.?|h|hrs|uhr|uur)?",
    re.IGNORECASE,
)
_LANGUAGES = ["en", "de", "fr", "es", "pt", "it", "nl", "sv", "da", "pl", "cs", "tr", "ru", "id"]
_WEEKDAYS = vocabulary(
    {
        "0": "monday, mon, mo, m, montag, lundi, lun, lunes, segunda, lunedì, maandag, ma, måndag",
        "1": "tuesday, tue, tues, tu, t, dienstag, di, mardi, martes, terça, martedì, dinsdag",
        "2": "wednesday, wed, we, w, mittwoch, mi, mercredi, mer, miércoles, quarta, mercoledì,"
        "woensdag, wo",
        "3": "thursday, thu, thur, thurs, th, r, donnerstag, do, jeudi, jeu, jueves, quinta,"
        "giovedì, donderdag",
        "4": "friday, fri, fr, f, freitag, vendredi, ven, viernes, sexta, venerdì, vrijdag, vr",
        "5": "saturday, sat, sa, samstag, samedi, sábado, sabato, zaterdag, za",
        "6": "sunday, sun, su, so, sonntag, dimanche, domingo, domenica, zondag, zo",
    }
)
ORDERS = ("day-first", "month-first")


def weekdays(cell: str) -> list[int]:
    """The weekdays that a cell names, as in "Mon, Wed" or "MWF". Monday is 0."""
    run_together = re.fullmatch(r"(?:M|Tu|Th|T|W|R|F|Sa|Su)+", cell)
    parts = words(re.sub("([A-Z])", r" \1", cell) if run_together else cell)
    found = (_WEEKDAYS.get(part) or _WEEKDAYS.get(part.removesuffix("s")) for part in parts)
    return [int(day) for day in found if day]


def is_day_first(cells: Iterable[tuple[str, str]], place: str, answers: Answers) -> bool:
    """Settles 03/04/2026 from the other dates, or the weekdays beside them; otherwise asks."""
    if answers.get("dates") in ORDERS:
        return answers["dates"] == "day-first"
    possible = {True, False}
    doubt = None
    for cell, weekday in cells:
        if (found := _NUMERIC.search(cell)) and not _YEAR_FIRST.match(cell):
            named = weekdays(f"{weekday} {cell[: found.start()]}")
            readings = {first: day for first in (True, False) if (day := _numeric(found, first))}
            fitting = {first for first, day in readings.items() if day.weekday() in named}
            # Nobody writes the month first with dots.
            possible &= {True} if found[2] == "." else fitting or set(readings) or possible
            if len(set(readings.values())) > 1:
                doubt = doubt or (found[0], readings)
    if not possible and not doubt:
        raise InputError(f"{place} has some dates with the day first and some with the month.")
    if len(possible) == 1 or not doubt:
        return True in possible
    options = {order: f"{doubt[1][order == 'day-first']:%d %B %Y}" for order in ORDERS}
    raise Question("dates", f"{place}: which date is {doubt[0]}?", options)


def _numeric(found: re.Match[str], day_first: bool) -> date | None:
    a, b, year = int(found[1]), int(found[3]), int(found[4])
    return _date(year + 2000 * (year < 100), *((b, a) if day_first else (a, b)))


def _date(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day) if 1970 <= year < 2200 else None
    except ValueError:
        return None


@lru_cache(maxsize=4096)
def read_date(cell: str, day_first: bool) -> date | None:
    """None unless the cell has a day, a month and a year."""
    if serial := re.fullmatch(r"([3-7]\d{4})(\.\d+)?", cell):  # a date cell that lost its format
        return date(1899, 12, 30) + timedelta(days=int(serial[1]))
    if found := _YEAR_FIRST.match(cell):
        return _date(*map(int, found.groups()))
    if found := _NUMERIC.search(cell):
        return _numeric(found, day_first)
    if len(cell) > 60 or len(re.findall(r"\d+", cell)) < 2 or not re.search(r"[^\W\d]{3}", cell):
        return None
    import dateparser  # slow to load, and needed only for a month's name

    settings = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"], "DATE_ORDER": "DMY"}
    moment = dateparser.parse(cell, languages=_LANGUAGES, settings=settings)
    return _date(moment.year, moment.month, moment.day) if moment else None


def time_of_day(cell: str) -> time:
    """Such as 9:00, 09.30, 9h30, 0930, 2 pm or 14 Uhr, alone or after a date."""
    if (found := _time(cell)) is None:
        raise InputError(f'"{cell}" is not a time of day, such as 14:30.')
    return found


def _time(cell: str) -> time | None:
    if fraction := re.fullmatch(r"(?:0|[3-7]\d{4})(\.\d{3,}|\.25|\.5|\.75)", cell):
        return time(*divmod(round(float(fraction[1]) * 1440) % 1440, 60))
    if re.fullmatch(r"\d\d?\.\d", cell):  # 9.30 typed in a number cell
        cell += "0"
    after_date = re.search(r"\d{2,4},?(?: |T| at )(\d\d?:\d\d.*)", cell)
    found = _CLOCK.fullmatch(cell) or (after_date and _CLOCK.fullmatch(after_date[1]))
    if not found:
        return None
    hour, minute = int(found[1]), int(found[2] or found[3] or 0)
    if found[4] and hour <= 12:
        hour = hour % 12 + 12 * (found[4].lower() == "p")
    return time(hour % 24, minute) if hour <= 24 and minute < 60 else None
