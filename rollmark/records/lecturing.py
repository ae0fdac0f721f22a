"""What a lecturer does to a course or a lecture, checked and audited for pages and commands."""

from dataclasses import replace
from datetime import date, time

from rollmark.errors import InputError, NotFoundError
from rollmark.records.audit import audit
from rollmark.records.courses import Course, Student, get_student, save_course
from rollmark.records.database import Records
from rollmark.records.lectures import Lecture, cancel_lecture, end_lecture, start_lecture
from rollmark.records.marks import Status, correct
from rollmark.records.reviews import list_reviews
from rollmark.records.times import iso_utc


def change_course(records: Records, course: Course, *, who: str) -> None:
    with records.writing():
        save_course(records, course)
        audit(records, who, "changed a course's settings", course.id)


def start(
    records: Records, course: str, *, minutes: int, group: str, title: str, who: str
) -> Lecture:
    with records.writing():
        lecture = start_lecture(records, course, minutes=minutes, group=group, title=title)
        _audit(records, who, "started", lecture)
        return lecture


def end(records: Records, lecture: Lecture, *, who: str) -> None:
    if lecture.starts_at > records.now() and not lecture.taken:
        raise InputError("That lecture has not begun. To call it off, cancel it.")
    with records.writing():
        end_lecture(records, lecture.id)
        _audit(records, who, "ended", lecture)


def cancel(records: Records, lecture: Lecture, cancelled: bool, *, who: str) -> None:
    with records.writing():
        cancel_lecture(records, lecture.id, cancelled)
        _audit(records, who, "cancelled" if cancelled else "restored", lecture)


def move(
    records: Records, lecture: Lecture, day: date, starts: time, ends: time, *, who: str
) -> Lecture:
    """Saves `lecture`, with whatever room and title it now has, at those local times."""
    from rollmark.importing.timetables.changes import save_moved
    from rollmark.importing.timetables.slots import slot_on

    slot = slot_on(day, starts, ends, records.settings.site.zone, "", "", "")
    moved = replace(lecture, starts_at=slot.starts_at, ends_at=slot.ends_at)
    with records.writing():
        save_moved(records, moved)
        _audit(records, who, "changed", lecture)
    return moved


def member(records: Records, course: str, student: str) -> Student:
    """One who is, or ever was, in the course."""
    sql = "SELECT 1 FROM memberships WHERE course = ? AND student = ?"
    if not records.value(sql, [course, student]):
        raise NotFoundError(f"Student {student} has never been in {course}.")
    return get_student(records, student)


def set_status(
    records: Records, lecture: Lecture, student: str, status: Status, *, reason: str, who: str
) -> Student:
    """This also settles the student's waiting attempt, whose pictures are then erased."""
    found = member(records, lecture.course, student)
    waiting = any(review.student == student for review in list_reviews(records, lecture.id))
    correct(records, lecture.id, student, status, who=who, reason=reason.strip())
    if waiting:
        records.purge()
    return found


def _audit(records: Records, who: str, done: str, lecture: Lecture) -> None:
    audit(records, who, f"{done} a lecture", f"{lecture.course} at {iso_utc(lecture.starts_at)}")
