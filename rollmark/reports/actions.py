"""Actions that read or export a register. Each covers the current term unless `asked` otherwise."""

from pathlib import Path

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import may_see_course, own_course, own_lecture, own_student
from rollmark.records.students import courses_ever
from rollmark.reports.files import FileKind, register_bytes, write_register
from rollmark.reports.periods import CURRENT, Asked, Period, period_of
from rollmark.reports.register import LectureView, Register, RosterRow, lecture_view, term_register
from rollmark.reports.timeline import Timeline, student_timeline


def show_period(actor: Actor, asked: Asked = CURRENT) -> Period:
    """Anyone who is logged in may."""
    return period_of(actor.records, asked)


def show_register(actor: Actor, course: str, asked: Asked = CURRENT) -> Register:
    return term_register(actor.records, own_course(actor, course).id, show_period(actor, asked))


def show_roster(actor: Actor, lecture: str) -> list[RosterRow]:
    return show_lecture(actor, lecture).rows


def show_lecture(actor: Actor, lecture: str) -> LectureView:
    return lecture_view(actor.records, own_lecture(actor, lecture).id)


def show_timeline(actor: Actor, student: str, asked: Asked = CURRENT) -> Timeline:
    """Of those of the student's courses that the actor may see."""
    student = own_student(actor, student).id
    courses = [each for each in courses_ever(actor.records, student) if may_see_course(actor, each)]
    return student_timeline(actor.records, student, sorted(courses), show_period(actor, asked))


def export_register(actor: Actor, course: str, kind: FileKind, asked: Asked = CURRENT) -> bytes:
    course = own_course(actor, course).id
    content = register_bytes(actor.records, course, kind, show_period(actor, asked))
    actor.audit("exported the register", course, detail=kind)
    return content


def save_register(actor: Actor, course: str, path: Path, asked: Asked = CURRENT) -> None:
    """As `.xlsx` or `.csv`, by the name's ending."""
    course = own_course(actor, course).id
    kind = write_register(actor.records, course, path, show_period(actor, asked))
    actor.audit("exported the register", course, detail=kind)
