"""Actions on marks. The log of marks says who made each, so it is their audit trail."""

from typing import NamedTuple

from rollmark.accounts.actor import Actor
from rollmark.accounts.edits import NOTHING_SEEN, Seen, require_as_seen
from rollmark.accounts.permissions import course_member, own_course, own_lecture
from rollmark.records.courses import Student
from rollmark.records.disputes import dispute_counts, disputed_marks
from rollmark.records.lectures import Lecture, get_lecture
from rollmark.records.marks import (
    Mark,
    Status,
    clear,
    correct,
    current_mark,
    history,
    latest_change,
    latest_marks,
    marks_after,
)
from rollmark.records.reviews import list_reviews


class Corrected(NamedTuple):
    student: Student
    changed: bool
    version: str  # of their marks at that lecture, for the next change to give as the `mark` seen


def set_status(
    actor: Actor,
    lecture: str,
    student: str,
    status: Status | None,
    reason: str | None = None,
    seen: Seen = NOTHING_SEEN,
) -> Corrected:
    """With no status, takes their marks back. With no reason, the same status keeps its own.

    A status also settles the student's waiting attempt, whose pictures are then erased.
    """
    records, who = actor.records, actor.name
    with records.writing():
        found = own_lecture(actor, lecture)
        member = course_member(actor, found.course, student)
        mark, version = current_mark(records, found.id, student), _version(actor, found.id, student)
        same = (mark and mark.status) == status
        kept = mark.reason if mark and same else ""
        reason = kept if reason is None else reason.strip()
        # Even a tap that changes nothing goes in the log, or an earlier one could still arrive.
        confirms = seen.get("mark") == version and status is not None
        if same and (reason == kept or not status) and not confirms:
            disputed = student in disputed_marks(records, found.id)
            if not disputed or seen.get("mark", version) != version:
                return Corrected(member, False, version)
        require_as_seen(seen, {"mark": version}, _now_stands(member, mark))
        waiting = any(review.student == student for review in list_reviews(records, found.id))
        if status:
            made = correct(records, found.id, student, status, who=who, reason=reason)
        else:
            made = clear(records, found.id, student, who=who, reason=reason)
    if waiting and status:
        records.purge()
    return Corrected(member, True, made.id)


def _version(actor: Actor, lecture: str, student: str) -> str:
    log = history(actor.records, lecture, student)
    return log[-1].id if log else ""


def _now_stands(student: Student, mark: Mark | None) -> str:
    if mark is None:
        return f"the mark of {student.name} has been cleared meanwhile"
    because = f" (“{mark.reason}”)" if mark.reason else ""
    by = mark.who if mark.method == "lecturer" else mark.method
    return f"{student.name} has been marked {mark.status}{because} meanwhile, by {by}"


def mark_versions(actor: Actor, lecture: str) -> dict[str, str]:
    """For each student with a history there, what a change must give as the `mark` seen."""
    return latest_marks(actor.records, own_lecture(actor, lecture).id)


def mark_conflicts(actor: Actor, lecture: str) -> dict[str, list[Mark]]:
    """For each student, the marks that disagree and whose authors had not seen each other's."""
    return disputed_marks(actor.records, own_lecture(actor, lecture).id)


def course_conflicts(actor: Actor, course: str) -> list[tuple[Lecture, Mark, bool]]:
    """Every side of each conflict, with whether it is the one in force."""
    records = actor.records
    return [
        (get_lecture(records, lecture), mark, mark == current_mark(records, lecture, student))
        for lecture in dispute_counts(records, [own_course(actor, course).id])
        for student, marks in disputed_marks(records, lecture).items()
        for mark in marks
    ]


def mark_history(actor: Actor, lecture: str, student: str) -> list[Mark]:
    """Oldest first. A person's one act is one mark, however many it withdrew."""
    log = history(actor.records, own_lecture(actor, lecture).id, student)
    return [mark for mark in log if mark.revision or mark.method != "lecturer"]


def mark_log(actor: Actor, course: str, after: int, limit: int) -> list[tuple[int, Mark]]:
    """The marks past that place in the log, each with its own place."""
    return marks_after(actor.records, own_course(actor, course).id, after, limit)


def roster_version(actor: Actor, lecture: str) -> tuple[object, ...]:
    """A cheap value that differs after any change to the lecture's marks or waiting attempts."""
    return latest_change(actor.records, own_lecture(actor, lecture).id)
