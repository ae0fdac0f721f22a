"""One student's lectures in several courses, on one line of time."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from rollmark.records.courses import Course
from rollmark.records.database import Records
from rollmark.records.lectures import Lecture
from rollmark.records.times import iso_utc
from rollmark.reports.owing import Standing
from rollmark.reports.periods import ALL_DATES, Period
from rollmark.reports.register import RegisterRow, Tally, tally, term_register


class Moment(NamedTuple):
    lecture: Lecture
    status: Standing

    def as_json(self) -> dict[str, str | None]:
        return lecture_json(self.lecture) | {"status": self.status}


def lecture_json(lecture: Lecture) -> dict[str, str | None]:
    """As the reports across courses give it."""
    times = {"start": iso_utc(lecture.starts_at), "end": iso_utc(lecture.ends_at)}
    texts = {name: getattr(lecture, name) or None for name in ("title", "room", "group")}
    return {"lecture": lecture.id, "course": lecture.course, **times, **texts}


@dataclass(frozen=True, slots=True)
class Timeline:
    period: Period
    courses: list[tuple[Course, RegisterRow]]  # those that they took in the period
    moments: list[Moment]  # in time order, without the lectures that are still to come

    @property
    def overall(self) -> Tally:
        return tally([each.status for each in self.moments])


def student_timeline(
    records: Records, student: str, courses: Iterable[str], period: Period
) -> Timeline:
    found = Timeline(period, [], [])
    for course in courses:
        register = term_register(records, course, period)
        row = next((each for each in register.rows if each.student.id == student), None)
        if row and (register.lectures or period == ALL_DATES):
            found.courses.append((register.course, row))
            moments = map(Moment, register.lectures, row.statuses)
            hidden = ("not expected", "not yet")
            found.moments.extend(each for each in moments if each.status not in hidden)
    found.moments.sort(key=lambda each: (each.lecture.starts_at, each.lecture.course))
    return found
