"""A site whose lectures are named by their day. Day 0 is Monday 5 October 2026."""

from datetime import date, timedelta

from rollmark.records.lectures import Lecture, save_lecture
from rollmark.records.marks import record_attendance
from rollmark.reports.actions import show_register
from rollmark.reports.department_actions import show_department
from rollmark.reports.periods import CURRENT
from tests.factories import MONDAY_9AM, add_students, operator

DAY_S = 86_400


def day(number):
    return date(2026, 10, 5) + timedelta(number)


class Campus:
    def __init__(self, records):
        records.connection.execute("PRAGMA synchronous = OFF")
        self.records, self.office = records, operator(records)

    @classmethod
    def small(cls, records):
        """Ada and Ben take CS101 and MA201, and Cy only CS101. It is day 30."""
        add_students(records, ada="Ada Obi", ben="Ben Wu", cy="Cy Fox")
        add_students(records, "MA201", ada="Ada Obi", ben="Ben Wu")
        records.clock.at += 30 * DAY_S
        return cls(records)

    def lecture(self, course, on, came="", hour=9, group=""):
        start = MONDAY_9AM + on * DAY_S + (hour - 9) * 3600
        lecture = Lecture(f"{course} {on} {hour} {group}", course, group, start, start + 3600)
        save_lecture(self.records, lecture)
        for student in came.split():
            record_attendance(self.records, lecture.id, student, "present", "face")
        return lecture.id

    def statuses(self, student, course="CS101", asked=CURRENT):
        rows = show_register(self.office, course, asked).rows
        return next((row.statuses for row in rows if row.student.id == student), None)

    def newly_over(self):
        rows = show_department(self.office).newly_over
        return {row.student.id: row.crossed_on for row in rows}
