"""Listing and removing a course's checked exams. It loads no model, so it is quick."""

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import own_course
from rollmark.records.exams import Exam, ExamSummary, checked_exams, delete_scripts


def list_exams(actor: Actor, course: str) -> list[ExamSummary]:
    """The latest first."""
    return checked_exams(actor.records, own_course(actor, course).id)


def remove_exam(actor: Actor, exam: Exam) -> None:
    with actor.records.writing():
        own_course(actor, exam.course)
        delete_scripts(actor.records, exam)
        actor.audit(f"removed the exam {exam.name}", exam.course)
    actor.records.purge()
