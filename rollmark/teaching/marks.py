"""Actions on marks. The log of marks says who made each, so it is their audit trail."""

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import course_member, own_course, own_lecture
from rollmark.records.courses import Student
from rollmark.records.marks import Mark, Status, correct, history, latest_change, marks_after
from rollmark.records.reviews import list_reviews


def set_status(actor: Actor, lecture: str, student: str, status: Status, reason: str) -> Student:
    """This also settles the student's waiting attempt, whose pictures are then erased."""
    records = actor.records
    with records.writing():
        found = own_lecture(actor, lecture)
        member = course_member(actor, found.course, student)
        waiting = any(review.student == student for review in list_reviews(records, found.id))
        correct(records, found.id, student, status, who=actor.name, reason=reason.strip())
    if waiting:
        records.purge()
    return member


def mark_history(actor: Actor, lecture: str, student: str) -> list[Mark]:
    """Oldest first."""
    return history(actor.records, own_lecture(actor, lecture).id, student)


def mark_log(actor: Actor, course: str, after: int, limit: int) -> list[tuple[int, Mark]]:
    """The marks past that place in the log, each with its own place."""
    return marks_after(actor.records, own_course(actor, course).id, after, limit)


def roster_version(actor: Actor, lecture: str) -> tuple[object, ...]:
    """A cheap value that differs after any change to the lecture's marks or waiting attempts."""
    return latest_change(actor.records, own_lecture(actor, lecture).id)
