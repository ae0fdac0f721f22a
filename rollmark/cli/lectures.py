"""How commands name a lecture: by its course and a time, or by the start of its id."""

import re
from typing import TYPE_CHECKING, Annotated

import typer

from rollmark.errors import InputError, NotFoundError

if TYPE_CHECKING:
    from rollmark.accounts.actor import Actor
    from rollmark.records.entries import Entry
    from rollmark.records.lectures import Lecture

SHORT_ID = 8
DAY = ["%Y-%m-%d"]

LectureOption = Annotated[
    str | None,
    typer.Option(
        "--lecture",
        help="Its day (2026-10-05), its start (2026-10-05 09:00) or its id. Default: the open one.",
    ),
]


def when(actor: "Actor", at: float) -> str:
    from rollmark.records.times import local

    return f"{local(actor.records, at):%Y-%m-%d %H:%M}"


def describe(actor: "Actor", lecture: "Lecture") -> str:
    parts = when(actor, lecture.starts_at), lecture.title, lecture.group, lecture.room
    return ", ".join(filter(None, parts))


def find_lecture(
    actor: "Actor", course: str, wanted: str | None, *, cancelled: bool = False
) -> "Lecture":
    """Where a time fits several, those that are `cancelled`, or by default are not, come first."""
    from rollmark.teaching.lectures import course_lectures, lecture_sources, open_here

    if not wanted:
        found = open_here(actor, course)
        if not found:
            raise NotFoundError(f"{course} has no lecture open now. Name one with --lecture.")
    else:
        start = re.sub(r"[T ](\d\d?):", lambda hour: f" {hour[1]:0>2}:", wanted)

        def is_named(entry: "Entry") -> bool:
            at = when(actor, entry.starts_at)
            return (len(wanted) >= SHORT_ID and entry.id.startswith(wanted)) or start in (
                at,
                at[:10],
            )

        sources = lecture_sources(actor, course)
        named = {lecture for lecture, entries in sources.items() if any(map(is_named, entries))}
        found = [each for each in course_lectures(actor, course) if each.id in named]
        found = [each for each in found if each.cancelled == cancelled] or found
        if not found:
            raise NotFoundError(f"{course} has no lecture {wanted}. See: rollmark timetable list")
    if len(found) > 1:
        choices = " or ".join(f"{each.id[:SHORT_ID]} ({describe(actor, each)})" for each in found)
        raise InputError(f"Which lecture? Answer with --lecture {choices}.")
    return found[0]
