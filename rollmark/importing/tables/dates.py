"""Dates as people type them in cells: one, a list, a span, or a list of spans.

A cell is understood whole or not at all. A parser that finds a date somewhere in the text would
take "5 Oct - 18 Dec 2026" for one day.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, timedelta
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from rollmark.errors import InputError
from rollmark.importing.questions import Answers, Question, quoted
from rollmark.importing.tables.calendar_names import JOINING, WORD, languages, simplified
from rollmark.importing.tables.weekdays import weekdays

ORDERS = ("day-first", "month-first")
MAX_LENGTH = 5_000  # a year of daily dates
EARLY = timedelta(days=60)  # how long before a term's first day a date with no year may lie
SERIAL_ZERO = date(1899, 12, 30)

# The patterns below see a month as one of the letters A to L, and a weekday as one of M to S.
_MONTH_ZERO, _MONDAY = ord("A") - 1, ord("M")
_YEAR = r"(?P<year>\d{4})"
_SHORT_YEAR = r"(?P<year>\d{4}|\d\d(?![-/. ]*[A-L]))"
_FORMS = [
    re.compile(rf"(?:(?P<before>[M-S])[., ]*)?{form}(?!\d)\.?(?P<after> ?\([M-S]\.?\))?")
    for form in (
        rf"{_YEAR} ?[-/.] ?(?P<month>\d\d?) ?[-/.] ?(?P<day>\d\d?)",
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)",
        rf"{_YEAR}[-/. ]*(?P<name>[A-L])[-/. ]*(?P<day>\d\d?)",
        r"(?P<day>\d\d?) ?(?P<sign>[-/.]) ?(?P<month>\d\d?) ?(?P=sign) ?(?P<year>\d{4})",
        r"(?P<day>\d\d?)(?P<sign>[-/.])(?P<month>\d\d?)(?P=sign)(?P<year>\d\d)",
        rf"(?P<day>\d\d?)[-/. ]*(?P<name>[A-L])(?:(?:\.?[-/ ']*|\.?, *(?=\d{{4}})){_SHORT_YEAR})?",
        rf"(?P<name>[A-L])[-/. ]*(?P<day>\d\d?)(?:[-/, ]+{_YEAR})?",
        r"(?P<day>\d\d?)(?P<sign>[/.])(?P<month>\d\d?)",
        r"^(?P<day>\d\d?)(?P<sign>-)(?P<month>\d\d?)$",
        r"^(?P<day>\d\d?)(?P<sign>\.) (?P<month>\d\d?)(?=\.$)",
        rf"(?P<day>\d\d?)(?:,? +{_YEAR})?",
    )
]
_BETWEEN = re.compile(r"[ ,;|&+]*(-+)? *")
_WEEK_LABEL = re.compile(r"\(?\b(?:week|wk|woche|semaine|semana) ?\d\d?\b[):]?(?: -)?")
_BEGINNING = re.compile(r" *(from|every|each|vom|von|jeden|du|dal|van)\b")
_ENDING = re.compile(r"(?<=\d)(?:st|nd|rd|th|er|o)\b|(?<=\d{4}) ?[гr]\b\.?")  # 3rd; 2026 r.
_EAST_ASIAN = re.compile(r"(?:(\d{4}) ?[年년] ?)?(\d\d?) ?[月월] ?(\d\d?) ?[日일]?")


class Span(NamedTuple):
    """Both days are included. One date is a span of one day."""

    first: date
    last: date


class _Written(NamedTuple):
    day: int
    month: int | None  # with none, it shares a neighbour's: "5, 12 and 19 Oct"
    year: int | None
    sign: str  # between a day and a month in figures, which may be in either order
    month_leads: bool
    weekday: int | None
    ends_span: bool


def read_dates(cell: str, day_first: bool, near: date | None = None) -> list[Span]:
    """Empty unless all of it is understood. Dates with no year are in the year from `near`."""
    written = _written(cell)
    with suppress(ValueError):
        return _spans(written, _days(written, day_first, near)) if written else []
    return []


def looks_like_dates(cell: str) -> bool:
    """Whether it is written as dates are, though it may lack the year or name 30 February."""
    return bool(_written(cell))


def lacks_year(cell: str) -> bool:
    return any(each.year is None for each in _written(cell)[-1:])


def is_day_first(
    cells: Iterable[tuple[str, str]], place: str, answers: Answers, near: date | None = None
) -> bool:
    """Settles 03/04/2026 from the other dates, or the weekdays beside them; otherwise asks."""
    if (answer := answers.get("dates")) in ORDERS:
        return answer == "day-first"
    possible = {True, False}
    doubt = None
    for cell, weekday in dict.fromkeys(cells):
        signs = {each.sign for each in _written(cell)} - {""}
        if not signs:
            continue
        readings = {
            first: days for first in (True, False) if (days := read_dates(cell, first, near))
        }
        fitting = {
            first
            for first, spans in readings.items()
            if all(a == b and a.weekday() in weekdays(weekday) for a, b in spans)
        }
        # Few write the month first with dots.
        dotted = {True} & set(readings) if "." in signs else set()
        possible &= dotted or fitting or set(readings) or possible
        if len(readings) == 2 and readings[True] != readings[False]:
            doubt = doubt or (cell, readings)
    if not possible and not doubt:
        raise InputError(f"{place} has some dates with the day first and some with the month.")
    if len(possible) == 1 or not doubt:
        return True in possible
    pairs = zip(chain(*doubt[1][True]), chain(*doubt[1][False]), strict=True)
    both = next(pair for pair in pairs if pair[0] != pair[1])
    options = {order: f"{day:%d %B %Y}" for order, day in zip(ORDERS, both, strict=True)}
    raise Question("dates", f"{place}: which date is meant in {quoted(doubt[0])}?", options)


def answered_day(answers: Answers, key: str) -> date | None:
    if key not in answers:
        return None
    with suppress(ValueError):
        if 1970 <= (day := date.fromisoformat(answers[key])).year < 2200:
            return day
    raise InputError(f"--{key} takes a day such as 2026-12-18, not {quoted(answers[key])}.")


@lru_cache(maxsize=8192)
def _written(cell: str) -> tuple[_Written, ...]:
    if len(cell) > MAX_LENGTH or not re.search(r"\d", cell):
        return ()
    if serial := re.fullmatch(r"([3-7]\d{4})(\.0+)?", cell):  # a date cell that lost its format
        cell = str(SERIAL_ZERO + timedelta(days=int(serial[1])))
    text = _ENDING.sub("", _WEEK_LABEL.sub("", simplified(cell)))
    text = _EAST_ASIAN.sub(
        lambda m: f" {chr(_MONTH_ZERO + int(m[2]) % 13)} {m[3]} {m[1] or ''}", text
    )
    for marked in _with_letters(text):
        marked = re.sub(r"(?<=\d)[, ]+([M-S])\.?$", r"(\1)", " ".join(marked.split()))
        if found := _scan(marked.strip(" ,;")):
            endless = _BEGINNING.match(text) and not any(each.ends_span for each in found)
            return found if any(each.month for each in found) and not endless else ()
    return ()


def _with_letters(text: str) -> Iterator[str]:
    """The text as each language would read it, if that has all its words."""
    used = set(WORD.findall(text)) - set("ABCDEFGHIJKL")
    for months, days in languages():
        month_letters = {name: chr(_MONTH_ZERO + months[name]) for name in used & months.keys()}
        day_letters = {name: chr(_MONDAY + days[name]) for name in used & days.keys()}
        # In Spanish "mar" is both March and Tuesday.
        for letters in (day_letters | month_letters, month_letters | day_letters):
            known = JOINING | letters
            if used <= known.keys():
                yield WORD.sub(lambda word: known.get(word[0], word[0]), text)  # noqa: B023
        if not used:
            return


def _scan(text: str) -> tuple[_Written, ...]:
    found: list[_Written] = []
    at, ends_span = 0, False
    while at < len(text):
        match = next(filter(None, (form.match(text, at) for form in _FORMS)), None)
        if match is None:
            return ()
        part = match.groupdict()
        name, month, year = part.get("name"), part.get("month"), part.get("year")
        weekday = (part["before"] or part["after"] or "").strip(" (.)")
        found.append(
            _Written(
                day=int(part["day"]),
                month=ord(name) - _MONTH_ZERO if name else int(month) if month else None,
                year=int(year) + 2000 * (len(year) == 2) if year else None,
                sign=part.get("sign") or "",
                month_leads=bool(name) and match.start("name") < match.start("day"),
                weekday=ord(weekday) - _MONDAY if weekday else None,
                ends_span=ends_span,
            )
        )
        between = _BETWEEN.match(text, match.end())
        assert between  # it also matches nothing
        at, ends_span = between.end(), bool(between[1])
    return () if ends_span else tuple(found)


def _days(written: tuple[_Written, ...], day_first: bool, near: date | None) -> list[date]:
    """Raises ValueError for what is no date. A missing month or year is a neighbour's."""
    months: list[int | None] = []
    for at, each in enumerate(written):
        month = each.day if each.sign and not day_first else each.month
        if month is None and any(one.month_leads for one in written[:at]):
            month = months[-1]
        months.append(month)
    days: list[date] = []  # last first
    for each, month in zip(written[::-1], months[::-1], strict=True):
        number = (each.month or 0) if each.sign and not day_first else each.day
        if month is None:
            if not days or (not day_first and any(one.sign for one in written)):
                raise ValueError
            month = days[-1].month
        if each.year:
            year = each.year
        elif days:
            year = days[-1].year - (month > days[-1].month + 1)  # "30 Nov - 15 Jan 2027"
        elif near:
            earliest = near - EARLY
            year = earliest.year + ((month, number) < (earliest.month, earliest.day))
        else:
            raise ValueError
        days.append(date(year, month, number))
        if not 1970 <= year < 2200 or each.weekday not in (None, days[-1].weekday()):
            raise ValueError
    return days[::-1]


def _spans(written: tuple[_Written, ...], days: list[date]) -> list[Span]:
    spans: list[Span] = []
    for each, day in zip(written, days, strict=True):
        if not each.ends_span:
            spans.append(Span(day, day))
        elif spans[-1].first == spans[-1].last <= day:
            spans[-1] = Span(spans[-1].first, day)
        else:
            raise ValueError
    return spans
