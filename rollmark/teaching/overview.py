"""What a lecturer's first page tells them."""

from dataclasses import dataclass

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import own_courses
from rollmark.records.courses import Course
from rollmark.records.disputes import dispute_counts
from rollmark.records.lectures import Lecture, get_lecture, lectures_after, lectures_in_question
from rollmark.records.marks import any_check_in
from rollmark.records.reviews import waiting_counts
from rollmark.records.students import class_sizes

LECTURES_SHOWN = 4
ASKED_FOR_S = 28 * 86400  # after that, only the course's own page asks why nobody came


@dataclass(frozen=True, slots=True)
class Overview:
    courses: dict[str, Course]
    sizes: dict[str, int]  # students now in each course
    coming: list[Lecture]
    reviews: list[tuple[Lecture, int]]  # with how many attempts wait at each
    conflicts: list[tuple[Lecture, int]]  # with how many students' marks are disputed
    in_question: list[Lecture]  # their door worked, and nobody came
    shows_guide: bool  # until somebody has checked in, or the guide is put away


def overview(actor: Actor) -> Overview:
    records = actor.records
    courses = {course.id: course for course in own_courses(actor)}
    waiting = waiting_counts(records, courses, LECTURES_SHOWN)
    to_settle = courses if actor.teaches else ()  # the office changes no mark
    disputed = list(dispute_counts(records, to_settle).items())[:LECTURES_SHOWN]
    has_a_door = actor.teaches and not records.settings.site.office
    shows_guide = has_a_door and not (records.fact("guide") or any_check_in(records))
    return Overview(
        courses,
        {course: size for course, size in class_sizes(records).items() if course in courses},
        lectures_after(records, courses, records.now(), LECTURES_SHOWN),
        [(get_lecture(records, lecture), count) for lecture, count in waiting.items()],
        [(get_lecture(records, lecture), count) for lecture, count in disputed],
        lectures_in_question(records, courses, records.now() - ASKED_FOR_S)[:LECTURES_SHOWN],
        shows_guide,
    )


def hide_guide(actor: Actor) -> None:
    """Anyone who is logged in may."""
    actor.records.set_fact("guide", "hidden")
