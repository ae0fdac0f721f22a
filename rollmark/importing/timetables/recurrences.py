"""The days on which an entry of a timetable meets."""

import re
from datetime import date, timedelta

from rollmark.errors import InputError
from rollmark.importing.questions import Answers, Question, quoted
from rollmark.importing.tables import fold, vocabulary, words
from rollmark.importing.tables.calendar_names import simplified
from rollmark.importing.tables.dates import (
    Span,
    answered_day,
    is_day_first,
    lacks_year,
    looks_like_dates,
    read_dates,
)
from rollmark.importing.tables.weekdays import NAMES, weekdays
from rollmark.importing.timetables.entries import Entry
from rollmark.importing.timetables.slots import weekly_days

_REPEATS = vocabulary(
    {
        "once": """once, single, none, no, never, one off, does not repeat, einzel, einzeltermin,
            einmalig""",
        "weekly": """weekly, every week, wöchentlich, wöch, woch, hebdomadaire, semanal,
            settimanale, wekelijks""",
        "fortnightly": """fortnightly, biweekly, every other week, every 2 weeks, every two weeks,
            alternate weeks, 14 täglich, 14 tägl, 14 tägig, zweiwöchentlich, quincenal""",
        "weekdays": "weekdays, every weekday",
        "daily": "daily, every day, täglich, quotidien, diario",
    }
)
_ASKED = {
    "weekly": "Once a week, on the weekday that it begins on",
    "weekdays": "Monday to Friday",
    "daily": "Every day",
}
_ONCE_OR_WEEKLY = {"once": "No, each row is one lecture", "weekly": "Yes, every week"}
_NOT_EVERY_WEEK = re.compile(
    r"(?i)\b(except|excl\w*|not on|no (class|lecture)|cancell?ed|(odd|even|alternat\w+) weeks?"
    r"|fortnightly|bi-?weekly|every (other|second|2)|außer|14-täg\w+|sauf|excepto)\b"
)
_WEEK = timedelta(weeks=1)


class Recurrences:
    """Reads one sheet's entries, which together settle what none does alone."""

    def __init__(
        self, entries: list[Entry], place: str, answers: Answers, first_dates: bool
    ) -> None:
        """`first_dates`: the heading calls them start dates, and no column has the last."""
        self._answers = answers
        self._from, self._until = answered_day(answers, "from"), answered_day(answers, "until")
        cells = [(each.dates, "" if each.last_date else each.days) for each in entries]
        cells += [(each.dates, each.days) for each in entries if each.last_date == each.dates]
        cells += [
            (c, "") for each in entries for c in (each.last_date, each.week_of, each.excepted)
        ]
        dated = (read_dates(each.dates, first) for each in entries for first in (True, False))
        near = self._from or next((spans[0].first for spans in dated if spans), None)
        self._day_first = is_day_first(cells, place, answers, near)
        self._dates_by_pattern: dict[tuple[str, ...], set[str]] = {}
        for each in entries:
            self._dates_by_pattern.setdefault(_pattern(each), set()).add(each.dates)
        self._lists_each = any(len(dates) > 1 for dates in self._dates_by_pattern.values())
        self._may_go_on = first_dates and not self._lists_each

    def days(self, entry: Entry, overnight: bool) -> list[tuple[date, bool]]:
        """Each with whether a pattern gave it. `overnight`: it ends on the day after it starts."""
        spans = self._spans(entry, overnight)
        named = self._weekdays(entry, spans)
        if any(first < last for first, last in spans) and _NOT_EVERY_WEEK.search(entry.remark):
            raise InputError(
                f"the remark {quoted(entry.remark)} may leave out some weeks. List the dates, or "
                'use a column headed "Except" or "Repeats".'
            )
        for other in entry.said_again:
            met = set(named) or {first.weekday() for first, _ in spans}
            if set(weekdays(other)) != met and self._first_of(other, spans[0]) != spans[0].first:
                raise InputError(f"{quoted(other)} does not agree with the rest of the row.")
        days = []
        for first, last in spans:
            if first < last:
                days += self._repeated(entry, named, first, last)
            elif named and first.weekday() not in named:
                raise InputError(
                    f"{first} is a {NAMES[first.weekday()]}, not {quoted(entry.days)}."
                )
            else:
                days.append(first)
        if entry.weeks and len(spans) == 1 and spans[0].first < spans[0].last:
            days = self._in_listed_weeks(entry, spans[0], days)
        skipped = self._read(entry.excepted, spans[0].first) if fold(entry.excepted) else []
        one_week = entry.week_of and len(days) <= len(named)  # which names its days as a list does
        listed = set(days) if one_week else {first for first, last in spans if first == last}
        return [
            (day, day not in listed)
            for day in days
            if not any(first <= day <= last for first, last in skipped)
        ]

    def _spans(self, entry: Entry, overnight: bool) -> list[Span]:
        if entry.week_of and not entry.dates:
            return [
                Span(first, last + timedelta(days=6)) for first, last in self._read(entry.week_of)
            ]
        if not entry.dates:
            if entry.weeks:
                monday = _monday(self._first_day("has week numbers", "week 1"))
                numbers = _week_numbers(entry.weeks)
                last = monday + max(numbers) * _WEEK - timedelta(days=1)
                return [Span(monday + (min(numbers) - 1) * _WEEK, last)]
            return [Span(self._first_day("has no dates", "teaching"), self._last_day())]
        spans = self._read(entry.dates)
        if entry.last_date:
            lasts = self._read(entry.last_date, spans[0].first)
            if len(spans) != 1 or len(lasts) != 1 or spans[0].first < spans[0].last:
                raise InputError("it has a last date, and also several dates.")
            spans = [Span(spans[0].first, lasts[0].last)]
            if spans[0].last < spans[0].first:
                raise InputError(f"its last date, {spans[0].last}, is before its first.")
        first, last = spans[0]
        if overnight and len(spans) == 1 and (last - first).days == 1:
            return [Span(first, first)]
        if len(spans) == 1 and first == last and not entry.last_date and self._goes_on(entry):
            if len(numbers := _week_numbers(entry.weeks) if entry.weeks else []) > 1:
                weeks = max(numbers) - min(numbers) + 1
                return [Span(first, _monday(first) + weeks * _WEEK - timedelta(days=1))]
            return [Span(first, self._last_day())]
        return spans

    def _goes_on(self, entry: Entry) -> bool:
        """Whether its one date is only the first: it repeats, and no other row has the rest."""
        repeats = fold(entry.repeat) and _REPEATS.get(fold(entry.repeat)) != "once"
        several_weeks = re.fullmatch(r"\d\d?( ?[-–,;] ?\d\d?)+", entry.weeks)
        if several_weeks and self._lists_each:  # each row repeats its whole series' weeks
            return False
        alone = len(self._dates_by_pattern[_pattern(entry)]) == 1
        if alone and (repeats or several_weeks or len(weekdays(entry.days)) > 1):
            return True
        if not (self._may_go_on and weekdays(entry.days)) or fold(entry.repeat):
            return False
        if (answer := self._answers.get("repeat")) not in _ONCE_OR_WEEKLY:
            question = "it has a weekday and a start date, but no last date. Does it repeat?"
            raise Question("repeat", question, _ONCE_OR_WEEKLY)
        return answer == "weekly"

    def _weekdays(self, entry: Entry, spans: list[Span]) -> tuple[int, ...]:
        if named := weekdays(entry.days):
            return named
        if _REPEATS.get(fold(entry.days)) == "daily":
            return ()
        # Beside a date, "Day 3" or a weekday in an unknown language adds nothing.
        partly = any(weekdays(word) for word in words(entry.days[:200]) if len(word) > 2)
        if partly or (fold(entry.days) and any(first < last for first, last in spans)):
            raise InputError(
                f"{quoted(entry.days)} is not a clear list of weekdays, such as "
                '"Mon, Wed" or "Mon-Fri".'
            )
        return ()

    def _repeated(
        self, entry: Entry, named: tuple[int, ...], first: date, last: date
    ) -> list[date]:
        repeat = _REPEATS.get(fold(entry.repeat))
        if fold(entry.repeat) and repeat in (None, "once"):
            raise InputError(
                f"it runs from {first} to {last}, and {quoted(entry.repeat)} is not a way to "
                'repeat, such as "weekly" or "fortnightly".'
            )
        if not (named or repeat) and (repeat := self._answers.get("repeat")) not in _ASKED:
            question = f"it runs from {first} to {last}, but names no weekday. When does it meet?"
            raise Question("repeat", question, _ASKED)
        unnamed = {"daily": range(7), "weekdays": range(5)}.get(repeat or "", [first.weekday()])
        return weekly_days(named or unnamed, first, last, 2 if repeat == "fortnightly" else 1)

    def _in_listed_weeks(self, entry: Entry, span: Span, days: list[date]) -> list[date]:
        """The span begins in the first week that is listed, and ends in the last."""
        numbers = _week_numbers(entry.weeks)
        length = (span.last - _monday(span.first)).days // 7 + 1
        if entry.week_of or (
            len(numbers) == 1 and length > 1 and numbers[0] in (length, len(days))
        ):
            return days  # how many weeks, and not which
        if max(numbers) - min(numbers) + 1 != length:
            raise InputError(
                f"weeks {quoted(entry.weeks)} do not fit {span.first} to {span.last}. "
                "List the dates instead."
            )
        monday = _monday(span.first)
        return [day for day in days if (day - monday).days // 7 + min(numbers) in numbers]

    def _read(self, cell: str, near: date | None = None) -> list[Span]:
        if lacks_year(cell) and not near:
            near = self._first_day(f"has no year in {quoted(cell)}", "teaching")
        if spans := read_dates(cell, self._day_first, near):
            return spans
        if looks_like_dates(cell):
            raise InputError(f"{quoted(cell)} is not a date: check its day, month and weekday.")
        raise InputError(
            f"{quoted(cell)} is not a date, a list of dates or a span such as 5 Oct - 18 Dec 2026."
        )

    def _first_of(self, cell: str, near: Span) -> date | None:
        return next((span.first for span in read_dates(cell, self._day_first, near.first)), None)

    def _first_day(self, why: str, of: str) -> date:
        if self._from is None:
            raise Question("from", f"it {why}. What is the first day of {of} (such as 2026-10-05)?")
        return self._from

    def _last_day(self) -> date:
        if self._until is None:
            raise Question(
                "until",
                "it repeats, but has no last date. "
                "What is the last day of teaching (such as 2026-12-18)?",
            )
        return self._until


def _pattern(entry: Entry) -> tuple[str, ...]:
    return entry.days, entry.start, entry.group, entry.weeks, entry.repeat, *entry.courses


def _monday(day: date) -> date:
    return day - timedelta(days=day.weekday())


def _week_numbers(cell: str) -> list[int]:
    """Such as "1-5, 7, 9-11"."""
    text = re.sub(r"\b(weeks?|wks?|w)\.? ?(?=\d)", "", simplified(cell))
    parts = re.split(r"[,; ]+", re.sub(" ?- ?", "-", text).strip(" ,;"))
    numbers: list[int] = []
    for part in parts:
        found = re.fullmatch(r"(\d\d?)(?:-(\d\d?))?", part)
        listed = range(int(found[1]), int(found[2] or found[1]) + 1) if found else ()
        if not listed or listed[0] <= max(numbers, default=-1):
            raise InputError(f"{quoted(cell)} is not a list of weeks, such as 1-5, 7-11.")
        numbers += listed
    return numbers
