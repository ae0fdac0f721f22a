"""Listing and discarding unfinished reviews. It loads no model, so it is quick."""

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import own_course
from rollmark.records.sheet_reviews import SavedReview, delete_review, reviews_of

MOST_PAGES = 10  # of one upload
MOST_UNFINISHED = 20  # of one account in one course


def unfinished_reviews(actor: Actor, course: str) -> list[SavedReview]:
    """The actor's own, the latest first."""
    course = own_course(actor, course).id
    return [saved for saved in reviews_of(actor.records, actor.name) if saved.course == course]


def discard_review(actor: Actor, course: str, review: str) -> None:
    with actor.records.writing():
        for saved in unfinished_reviews(actor, course):
            if saved.id == review:
                delete_review(actor.records, saved)
    actor.records.purge()
