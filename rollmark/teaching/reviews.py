"""Actions on the attempts that await the lecturer."""

import math
from typing import Literal

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import may_see_course, own_lecture
from rollmark.errors import NotFoundError
from rollmark.records import reviews
from rollmark.records.courses import Student, get_student
from rollmark.records.lectures import get_lecture
from rollmark.records.marks import arrival_status, correct, current_mark
from rollmark.records.reviews import SAYS_HERE, Review

SHORTEST_ID = 8


def waiting_attempts(actor: Actor, lecture: str) -> list[tuple[Review, Student]]:
    """Oldest first."""
    waiting = reviews.list_reviews(actor.records, own_lecture(actor, lecture).id)
    return [(review, get_student(actor.records, review.student)) for review in waiting]


def own_review(actor: Actor, review: str) -> Review:
    """The attempt with this id, or the only one whose id starts with it."""
    records = actor.records
    found = reviews.reviews_starting_with(records, review) if len(review) >= SHORTEST_ID else []
    if len(found) != 1 or not may_see_course(actor, get_lecture(records, found[0].lecture).course):
        raise NotFoundError(f"No attempt {review} is waiting. It may have been settled already.")
    return found[0]


def attempt_picture(actor: Actor, review: str, kind: Literal["face", "signature"]) -> bytes:
    return reviews.review_picture(actor.records, own_review(actor, review).id, kind)


def settle(actor: Actor, review: str, *, accept: bool, reason: str = "") -> Student:
    """Accepting marks the student as of their first waiting attempt, and settles them all.

    Declining drops this attempt alone, which may have been a friend's, and leaves their status.
    """
    records = actor.records
    with records.writing():
        found = own_review(actor, review)
        if accept:
            _mark(actor, found, reason or f"Accepted after review: {found.cause}")
        else:
            reviews.delete_review(records, found.id)
            actor.audit("declined an attempt", student=found.student)
    records.purge()
    return get_student(records, found.student)


def confirm_arrivals(actor: Actor, lecture: str, until: float = math.inf) -> list[Student]:
    """Marks everyone who is not enrolled and has said that they are here, as of when they did.

    `until` is the time of the last whom the lecturer saw listed. A mark made meanwhile stands.
    """
    records, confirmed = actor.records, []
    with records.writing():
        lecture = own_lecture(actor, lecture).id
        for review, student in waiting_attempts(actor, lecture):
            if review.cause != SAYS_HERE or review.at > until:
                continue
            if current_mark(records, lecture, student.id):
                reviews.delete_review(records, review.id)
            else:
                _mark(actor, review, "Not enrolled, and confirmed as here")
                confirmed.append(student)
    records.purge()
    return confirmed


def _mark(actor: Actor, review: Review, reason: str) -> None:
    records, lecture = actor.records, get_lecture(actor.records, review.lecture)
    first = reviews.their_reviews(records, lecture.id, review.student)[0]
    known = current_mark(records, lecture.id, review.student)  # another door's, perhaps
    on_time = known is not None and known.status == "present"
    status = "present" if on_time else arrival_status(records, lecture, first.at)
    correct(records, lecture.id, review.student, status, who=actor.name, reason=reason)
