"""Puts check-ins that were held while the time was unknown into their lectures.

A guessed time never makes a mark, so nothing wrong is exported or synced, and no lecture counts as
taken by mistake. Time since boot is exact, so one true reading dates every check-in of that boot.
"""

import logging
from dataclasses import dataclass

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import may_see_course, own_lecture
from rollmark.errors import InputError, NotFoundError
from rollmark.kiosk.roll import roll_of
from rollmark.records import held_attempts
from rollmark.records.audit import System
from rollmark.records.clock import Stamp
from rollmark.records.courses import Student, get_student, list_students
from rollmark.records.database import Records
from rollmark.records.held_attempts import HeldAttempt
from rollmark.records.lectures import Lecture, lectures_after, open_lectures
from rollmark.records.marks import append_mark, arrival_status, current_mark
from rollmark.records.reviews import delete_review, their_reviews
from rollmark.records.students import courses_ever

BATCH_GAP_S = 1800  # a longer lull at the door separates one lecture's arrivals from the next's

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Batch:
    """Held check-ins that came close together, and so belong to one lecture."""

    id: int
    course: str  # of the lecture that the door had open
    shown_at: float  # of the first, by the door's clock
    attempts: list[HeldAttempt]

    @property
    def students(self) -> list[str]:
        return list(dict.fromkeys(attempt.student for attempt in self.attempts))


def repair(records: Records) -> int:
    """Once the time is known, turns this boot's held check-ins into marks. Returns how many."""
    now = records.clock.stamp()
    if not now.trusted or not held_attempts.undated_attempts(records, now.boot_id):
        return 0
    made = 0
    with records.writing():
        for attempt in held_attempts.undated_attempts(records, now.boot_id):
            at = now.at - (now.monotonic_s - attempt.monotonic_s)
            roll = roll_of(records, open_lectures(records, at), at)
            lecture = roll.lecture_of.get(attempt.student)
            if lecture is None and attempt.method:
                held_attempts.save_true_time(records, attempt, at)
                continue
            if lecture and attempt.method:
                made += _mark(records, attempt, lecture, at, trusted=True)
            elif lecture:
                held_attempts.move_failure(records, attempt, lecture.id, at)
            held_attempts.release(records, [attempt])
    log.info("The time is now known: %d held check-ins became marks.", made)
    return made


def set_time(actor: Actor, at: float) -> int:
    """Returns how many held check-ins became marks. A lecturer may only set an unknown time."""
    clock = actor.records.clock
    if clock.stamp().trusted and not actor.is_administrator:
        raise InputError("The kiosk already knows the time.")
    clock.tell(at)
    actor.audit("set the time")
    return repair(actor.records)


def count_held(actor: Actor) -> int:
    """Of every course, since it tells of the kiosk's health and names nobody."""
    return held_attempts.held_count(actor.records)


def unplaced(actor: Actor) -> list[Batch]:
    """What only a person can place: the kiosk restarted first, or no lecture was open then."""
    records = actor.records
    batches: list[Batch] = []
    for attempt in held_attempts.unplaced_check_ins(records, records.clock.stamp().boot_id):
        for batch in reversed(batches):
            last = batch.attempts[-1]
            together = (last.boot_id, last.course) == (attempt.boot_id, attempt.course)
            if together and attempt.monotonic_s - last.monotonic_s < BATCH_GAP_S:
                batch.attempts.append(attempt)
                break
        else:
            batches.append(Batch(attempt.n, attempt.course, attempt.shown_at, [attempt]))
    return [batch for batch in batches if may_see_course(actor, batch.course)]


def own_batch(actor: Actor, batch: int) -> Batch:
    for found in unplaced(actor):
        if found.id == batch:
            return found
    raise NotFoundError(f"There is no batch {batch} of held check-ins.")


def batch_students(actor: Actor, batch: int) -> list[Student]:
    return [get_student(actor.records, student) for student in own_batch(actor, batch).students]


def possible_lectures(actor: Actor, batch: int) -> list[Lecture]:
    """Lectures of its students' courses since the time that the clock showed, earliest first."""
    records, found = actor.records, own_batch(actor, batch)
    theirs = {course for student in found.students for course in courses_ever(records, student)}
    courses = [course for course in theirs if may_see_course(actor, course)]
    lectures = lectures_after(records, courses, found.shown_at - 86400)
    return sorted(lectures, key=lambda each: (each.starts_at, each.course != found.course))


def place(actor: Actor, batch: int, lecture: str) -> int:
    """Marks those of a batch who are in that lecture's class. With no true time, none is late."""
    records = actor.records
    with records.writing():
        chosen = own_lecture(actor, lecture)
        members = {student.id for student in list_students(records, chosen.course)}
        attempts = [each for each in own_batch(actor, batch).attempts if each.student in members]
        if not attempts:
            raise InputError("None of these students is in that lecture's class.")
        held_attempts.release(records, attempts)
        actor.audit("placed held check-ins", chosen.id)
        return sum(_mark(records, a, chosen, chosen.starts_at, trusted=False) for a in attempts)


def discard(actor: Actor, batch: int) -> None:
    with actor.records.writing():
        found = own_batch(actor, batch)
        held_attempts.release(actor.records, found.attempts)
        actor.audit("discarded held check-ins", f"{len(found.attempts)} in {found.course}")


def _mark(
    records: Records, attempt: HeldAttempt, lecture: Lecture, at: float, *, trusted: bool
) -> bool:
    if attempt.method is None or current_mark(records, lecture.id, attempt.student):
        return False
    for review in their_reviews(records, lecture.id, attempt.student):
        if arrival_status(records, lecture, review.at) == arrival_status(records, lecture, at):
            delete_review(records, review.id)
    append_mark(
        records,
        lecture.id,
        attempt.student,
        arrival_status(records, lecture, at),
        attempt.method,
        System.DOOR,
        confidence=attempt.confidence,
        reason="Checked in before the kiosk knew the time",
        stamp=Stamp(at, trusted, attempt.boot_id, attempt.monotonic_s),
    )
    return True
