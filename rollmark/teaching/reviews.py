"""Actions on the attempts that await the lecturer."""

from typing import Literal

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import may_see_course, own_lecture
from rollmark.errors import NotFoundError
from rollmark.records import reviews
from rollmark.records.courses import Student, get_student
from rollmark.records.lectures import get_lecture
from rollmark.records.marks import arrival_status, correct
from rollmark.records.reviews import Review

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
    """Accepting marks the student as of their attempt; declining leaves their status alone."""
    records = actor.records
    with records.writing():
        found = own_review(actor, review)
        reviews.delete_review(records, found.id)
        if accept:
            status = arrival_status(records, get_lecture(records, found.lecture), found.at)
            reason = reason or f"Accepted after review: {found.cause}"
            correct(records, found.lecture, found.student, status, who=actor.name, reason=reason)
        else:
            actor.audit("declined an attempt", student=found.student)
    records.purge()
    return get_student(records, found.student)
