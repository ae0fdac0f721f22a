"""Courses, and who is in each today."""

import unicodedata
from dataclasses import astuple, dataclass

from rollmark.errors import InputError, NotFoundError
from rollmark.records.database import Records

MAX_COURSE_ID = 80


@dataclass(frozen=True, slots=True)
class Course:
    id: str
    title: str = ""
    early_minutes: int = 15  # the door opens this long before a lecture
    late_minutes: int = 10  # and marks students late from this long after its start
    required_share: float = 0.8


@dataclass(frozen=True, slots=True)
class Student:
    id: str
    name: str
    email: str | None = None

    @property
    def first_name(self) -> str:
        return (self.name.split() or [self.id])[0]


def get_course(records: Records, course: str) -> Course:
    if found := find_course(records, course):
        return found
    raise NotFoundError(f"There is no course {course}. Importing its roster creates it.")


def find_course(records: Records, course: str) -> Course | None:
    """In whatever case it was typed. Of two that differ only in case, the exact one."""
    for row in records.rows("SELECT * FROM courses WHERE id = ?", [course]):
        return Course(*row)
    alike = (each for each in list_courses(records) if folded_code(each.id) == folded_code(course))
    return next(alike, None)


def folded_code(course: str) -> str:
    return unicodedata.normalize("NFC", course).casefold()


def list_courses(records: Records) -> list[Course]:
    return [Course(*row) for row in records.rows("SELECT * FROM courses ORDER BY id")]


def ensure_course(records: Records, course: str) -> None:
    with records.writing():
        if not find_course(records, course):
            save_course(records, Course(course))


def check_code(code: str) -> None:
    if not (0 < len(code) <= MAX_COURSE_ID and code.isprintable() and code == code.strip()):
        raise InputError(
            f"A course code has 1 to {MAX_COURSE_ID} characters, with no space at either end."
        )


def save_course(records: Records, course: Course) -> None:
    check_code(course.id)
    if not (0 <= course.early_minutes <= 240 and 0 <= course.late_minutes <= 1440):
        raise InputError("The door opens 0 to 240 minutes early; late is after 0 to 1,440 minutes.")
    if not 0 <= course.required_share <= 1:
        raise InputError("The required attendance is between 0 and 100%.")
    with records.writing() as sql:
        sql.execute(
            """INSERT INTO courses VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
                title = excluded.title, early_minutes = excluded.early_minutes,
                late_minutes = excluded.late_minutes, required_share = excluded.required_share""",
            astuple(course),
        )


def get_student(records: Records, student: str) -> Student:
    for row in records.rows("SELECT * FROM students WHERE id = ?", [student]):
        return Student(*row)
    raise NotFoundError(f"There is no student {student}. Import a roster that lists them first.")


def list_students(records: Records, course: str, group: str = "") -> list[Student]:
    """Those now in the course, or in one of its groups, in the order they were imported."""
    course = get_course(records, course).id
    rows = records.rows(
        """SELECT s.* FROM memberships m JOIN students s ON s.id = m.student
        WHERE m.course = :course AND m.left_at IS NULL AND (:group = '' OR EXISTS (
            SELECT 1 FROM group_members g
            WHERE g.course = m.course AND g.student = m.student AND g.group_name = :group))
        ORDER BY m.rowid""",
        {"course": course, "group": group},
    )
    return [Student(*row) for row in rows]


def list_groups(records: Records, course: str) -> list[str]:
    sql = "SELECT DISTINCT group_name FROM group_members WHERE course = ? ORDER BY 1"
    return [row[0] for row in records.rows(sql, [course])]
