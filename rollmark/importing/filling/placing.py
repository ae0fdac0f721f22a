"""Which lecture goes under which column of a lecturer's register."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, timedelta, tzinfo
from functools import cache

from rollmark.errors import InputError, NotFoundError
from rollmark.importing.filling.headings import Heading
from rollmark.importing.questions import Answers, Question, quoted
from rollmark.importing.tables.calendar_names import simplified
from rollmark.importing.tables.dates import ORDERS, Span, read_dates
from rollmark.importing.tables.times import HOURS, Habits, start_and_end
from rollmark.reports.register import Register

NEW, LEAVE_OUT = "new", "none"
SHORTEST_ID = 8
EARLY_START = timedelta(minutes=20)  # a lecture started by hand seldom starts on the hour
_DAYS_OF_A_MONTH = range(28, 32)


class Lectures:
    """A register's lectures, by their place in it."""

    def __init__(self, register: Register, zone: tzinfo) -> None:
        self.all = register.lectures
        self.starts = [datetime.fromtimestamp(each.starts_at, zone) for each in self.all]
        self.held = [at for at, each in enumerate(self.all) if not each.cancelled]
        self.on_day: defaultdict[date, list[int]] = defaultdict(list)
        for at, start in enumerate(self.starts):
            self.on_day[start.date()].append(at)
        self._names = [_names(each.title, each.group) for each in self.all]
        self.names = {name for some in self._names for name in some}
        members = defaultdict(set)
        for row in register.rows:
            for group in row.groups:
                members[group].add(row.student.id)

        @cache
        def groups_apart(one: str, other: str) -> bool:
            """Lab A and Lab B are, though somebody may be listed in both."""
            a, b = members[one], members[other]
            return bool(one and other) and one != other and 4 * len(a & b) <= min(len(a), len(b))

        self._groups_apart = groups_apart

    def are_apart(self, one: int, other: int) -> bool:
        """Whether they are for different students, and so can share a column."""
        return self._groups_apart(self.all[one].group, self.all[other].group)

    def group_name(self, lecture: int) -> str:
        """As a heading names its group."""
        group = self.all[lecture].group
        return f"Group {group}" if group and not _is_word(group) else group

    def sittings(self, lectures: Iterable[int]) -> list[list[int]]:
        """In time order. The groups' turns at one lab in one week are one sitting."""
        weeks: defaultdict[date, list[list[int]]] = defaultdict(list)
        for at in lectures:
            week = weeks[monday_of(self.starts[at].date())]
            for sitting in week:
                if all(self.are_apart(at, other) for other in sitting):
                    sitting.append(at)
                    break
            else:
                week.append([at])
        return [sitting for week in weeks.values() for sitting in week]

    def between(self, first: date, last: date) -> list[int]:
        days = (first + timedelta(days=n) for n in range(min((last - first).days, 6) + 1))
        return [at for day in days for at in self.on_day.get(day, ())]

    def fitting(self, heading: Heading, lectures: Iterable[int]) -> tuple[int, ...]:
        """Those that the heading's weekday, time and names allow."""
        kind = heading.kind if any(heading.kind in name for name in self.names) else ""
        found = [
            at
            for at in lectures
            if (not heading.days or self.starts[at].weekday() in heading.days)
            and heading.half in ("", "am" if self.starts[at].hour < 12 else "pm")
            and (not heading.name or heading.name in self._names[at])
            and (not kind or any(kind in name for name in self._names[at]))
        ]
        if not heading.time:
            return tuple(found)
        gaps = {at: _gap(heading.time, self.starts[at]) for at in found}
        nearest = min(gaps.values(), default=EARLY_START)
        return tuple(at for at in found if gaps[at] == nearest <= EARLY_START)

    def called(self, wanted: str) -> list[int]:
        """By the start of an id, by a day (2026-10-05) or by a start (2026-10-05 09:00)."""
        moment = re.sub(r"[T ](\d\d?):", lambda hour: f" {hour[1]:0>2}:", wanted)
        found = [
            at
            for at in self.held
            if (len(wanted) >= SHORTEST_ID and self.all[at].id.startswith(wanted))
            or moment in (start := self.starts[at].isoformat(" ")[:16], start[:10])
        ]
        if not found:
            raise NotFoundError(f"There is no lecture {quoted(wanted)} to give a column to.")
        return found


def monday_of(day: date) -> date:
    return day - timedelta(days=day.weekday())


def place_lectures(
    lectures: Lectures, headings: Mapping[int, Heading], place: str, answers: Answers
) -> dict[int, int]:
    """Each lecture's column, if it has one. The most particular headings choose first."""
    if not lectures.held:
        return {}
    spans = _spans(lectures, headings, place, answers)
    placed: dict[int, int] = {}
    wanted = {column: _dated(lectures, headings[column], span) for column, span in spans.items()}
    _give(lectures, _alike(wanted, headings), placed)
    free = {column: each for column, each in headings.items() if not each.dates}
    untimed = [column for column in spans if not headings[column].time]
    numbers = sorted(each.number or 0 for each in free.values() if each.bare)
    # Bare numbers may as well be an exam's questions, or the days of a month.
    counts = numbers == list(range(1, len(numbers) + 1)) and not untimed
    if not counts or (len(numbers) in _DAYS_OF_A_MONTH and len(lectures.held) < len(numbers) - 3):
        free = {column: each for column, each in free.items() if not each.bare}
    anchors = Counter(
        monday_of(span.first) - timedelta(weeks=number - 1)
        for column, span in spans.items()
        if headings[column].weekly and (number := headings[column].number) is not None
    )
    week_one = max(anchors, key=anchors.__getitem__, default=None)
    _give(lectures, _alike(_numbered(lectures, free, week_one), headings), placed, strict=True)
    return placed


def _spans(
    lectures: Lectures, headings: Mapping[int, Heading], place: str, answers: Answers
) -> dict[int, Span]:
    """The days of each dated column. The lectures settle a missing year, and 05/10."""
    first, last = lectures.starts[0].date(), lectures.starts[-1].date()
    terms = [first + timedelta(days=n) for n in range(0, (last - first).days + 1, 300)]

    def reading(day_first: bool) -> dict[int, Span]:
        spans = {}
        for column, heading in headings.items():
            read = (read_dates(heading.dates, day_first, near) for near in terms)
            found = [
                each[0]
                for each in read
                if len(each) == 1 and (each[0].last - each[0].first).days < 7
            ]
            if found:
                spans[column] = max(found, key=lambda span: bool(_dated(lectures, heading, span)))
        return spans

    def score(spans: dict[int, Span]) -> tuple[int, int]:
        return len(spans), sum(bool(_dated(lectures, headings[at], spans[at])) for at in spans)

    readings = {order: reading(order == "day-first") for order in ORDERS}
    if answers.get("dates") in ORDERS:
        return readings[answers["dates"]]
    one, other = readings.values()
    matched = [
        {at: _dated(lectures, headings[at], each[at]) for at in each} for each in (one, other)
    ]
    if score(one) == score(other) and matched[0] != matched[1]:
        question = f"{place}: do its dates have the day or the month first?"
        raise Question("dates", question, {order: order for order in ORDERS})
    return max(one, other, key=score)


def _dated(lectures: Lectures, heading: Heading, span: Span) -> tuple[int, ...]:
    """Under "Week 1 (5 Oct)" goes the lecture of 5 October, or else the one of that week."""
    that_day = lectures.fitting(heading, lectures.between(*span))
    if span.first < span.last or heading.weekly:
        last = span.last if span.first < span.last else span.first + timedelta(days=6)
        week = lectures.fitting(heading, lectures.between(span.first, last))
        sittings = lectures.sittings(at for at in week if not lectures.all[at].cancelled)
        if span.first < span.last or not that_day:
            return week if len(sittings) == 1 else ()
        # The other groups' turns later in the week belong with it.
        return tuple(at for each in sittings if set(each) & set(that_day) for at in each)
    return that_day


def _numbered(
    lectures: Lectures, headings: Mapping[int, Heading], week_one: date | None
) -> dict[int, tuple[int, ...]]:
    """L3 counts the sittings held. Week 3 counts from the dated weeks, or the first lecture's."""
    week_one = week_one or monday_of(lectures.starts[lectures.held[0]].date())
    wanted = {}
    for column, heading in headings.items():
        number = heading.number or 0
        if heading.weekly:
            monday = week_one + timedelta(weeks=number - 1)
            week = lectures.between(monday, monday + timedelta(days=6))
            wanted[column] = lectures.fitting(heading, week)
        elif number:
            sittings = lectures.sittings(lectures.fitting(heading, lectures.held))
            wanted[column] = tuple(sittings[number - 1]) if number <= len(sittings) else ()
    return wanted


def _alike(
    wanted: Mapping[int, tuple[int, ...]], headings: Mapping[int, Heading]
) -> list[tuple[tuple[int, ...], list[int]]]:
    """Each set of lectures with the columns that it may go under, the most particular first."""
    alike = defaultdict(list)
    for column, lectures in sorted(wanted.items()):
        alike[not headings[column].time, len(lectures), lectures].append(column)
    return [(key[2], alike[key]) for key in sorted(alike)]


def _give(
    lectures: Lectures,
    choices: Sequence[tuple[tuple[int, ...], list[int]]],
    placed: dict[int, int],
    strict: bool = False,
) -> None:
    """Left to right. With `strict`, lectures that outnumber their columns are given none."""
    for allowed, columns in choices:
        held = [at for at in allowed if not lectures.all[at].cancelled]
        if strict and len(lectures.sittings(held)) > len(columns):
            continue
        waiting = [at for at in held if at not in placed]
        planned = [at for at in allowed if at not in placed]
        if len(planned) == len(columns):  # a cancelled lecture keeps its column empty
            sittings = [[at] * (at in waiting) for at in planned]
        elif len(waiting) <= len(columns):
            sittings = [[at] for at in waiting]
        else:
            sittings = lectures.sittings(waiting)
        for sitting, column in zip(sittings, columns, strict=False):
            placed |= dict.fromkeys(sitting, column)


def _names(title: str, group: str) -> set[str]:
    """What a heading may call a lecture."""
    labelled = [f"{word} {group}" for word in ("group", "section") if group]
    return {simplified(name) for name in (title, group, *labelled) if _is_word(name)}


def _is_word(name: str) -> bool:
    """A group called A or 001 would be found in every heading."""
    return len(name) > 2 and any(map(str.isalpha, name))


def _gap(written: str, start: datetime) -> timedelta:
    """A heading's 2:00 is whichever of the two is nearer."""
    try:
        times = [start_and_end(written, "", Habits(each, dots_minutes=True))[0] for each in HOURS]
    except InputError:
        return timedelta.max
    minute = start.replace(second=0, microsecond=0)
    return min(abs(datetime.combine(start, each, start.tzinfo) - minute) for each in times)
