"""An invented department: at full size 20,000 students, 500 courses and 5 million marks."""

import random
import sys
from datetime import date
from pathlib import Path

from benchmarks.big_site import FIRST_LECTURE, students
from rollmark.records.courses import Course, Student, save_course
from rollmark.records.database import Records
from rollmark.records.days import Days
from rollmark.records.entries import Entry, save_entries
from rollmark.records.marks import COLUMNS
from rollmark.records.students import change_members, save_students
from rollmark.records.tags import save_tags
from rollmark.records.terms import Term, save_term
from rollmark.settings import load_settings

STUDENTS = 20_000
COURSES = 500
COURSES_EACH = 5
LECTURES = 60  # five a week
CORRECTED_ONE_IN = 100

# Most come nine times in ten, one in eight every other time, and one in 25 stops on the way.
# The log is in time order, so a lecture's marks lie among those of the other rooms.
_CHECK_INS = f"""INSERT INTO marks ({COLUMNS})
    SELECT printf('%032x', row_number() OVER in_time), student, lecture,
        iif(luck % 10 = 0, 'late', 'present'), 'face and signature', 0.999, 'door', '', starts_at,
        'benchmark', row_number() OVER in_time, 1, 'benchmark', starts_at, 0, NULL
    FROM (
        SELECT m.student, l.id AS lecture, l.starts_at,
            (m.rowid * 7919 + l.rowid * 104729) * (m.rowid + l.rowid) % 1000003 % 1000 AS luck
        FROM lectures l JOIN memberships m USING (course)
        WHERE m.student % 25 != 0 OR l.starts_at < {FIRST_LECTURE} + m.student % 83 * 86400)
    WHERE luck < iif(student % 8 = 3, 500, 905)
    WINDOW in_time AS (ORDER BY starts_at, student)"""
_CORRECTIONS = f"""INSERT INTO marks ({COLUMNS})
    SELECT printf('c%031x', n), student, lecture, iif(n % 3, 'excused', 'absent'), 'lecturer', NULL,
        'lecturer', '', at + 7200, 'office', n, 1, 'benchmark', at, 1, NULL
    FROM marks WHERE n % {CORRECTED_ONE_IN} = 0"""


def build(home: Path, share: float = 1) -> Records:
    """Builds that share of it in `home`, unless it is there already."""
    records = Records(load_settings(home))
    if records.value("SELECT 1 FROM courses"):
        return records
    everyone = [Student(*each[:3]) for each in students(round(STUDENTS * share))]
    classes: list[list[str]] = [[] for _ in range(round(COURSES * share))]
    rng = random.Random(0)
    for student in everyone:
        for members in rng.sample(classes, COURSES_EACH):
            members.append(student.id)
    records.value("PRAGMA cache_size = -300000")
    with records.writing() as sql:
        save_students(records, everyone, who="benchmark")
        save_tags(records, {each.id: {"visa": "yes"} for each in everyone[::7]})
        save_term(records, Term("Spring 2025", Days(date(2025, 1, 6), date(2025, 3, 28))))
        for number, members in enumerate(classes):
            save_course(records, Course(f"C{number:03}"))
            change_members(records, f"C{number:03}", members, [], [])
            save_entries(records, [_lecture(number, index) for index in range(LECTURES)])
        sql.execute(_CHECK_INS)
        sql.execute(_CORRECTIONS)
        sql.execute("DELETE FROM sync_edits")
    records.close()
    return records


def _lecture(number: int, index: int) -> Entry:
    week, day = divmod(index, 5)
    starts_at = FIRST_LECTURE + (week * 7 + day) * 86400 + number % 8 * 3600
    course = f"C{number:03}"
    return Entry(f"{number:016x}{index:016x}", course, "", starts_at, starts_at + 3000)


if __name__ == "__main__":
    build(Path(sys.argv[1]), float(sys.argv[2]))
