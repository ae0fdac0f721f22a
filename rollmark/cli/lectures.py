"""How commands name a lecture: by its course and a time, or by the start of its id."""

import re
from typing import TYPE_CHECKING, Annotated

import typer

from rollmark.errors import InputError, NotFoundError

if TYPE_CHECKING:
    from rollmark.records.database import Records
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


def when(records: "Records", at: float) -> str:
    from rollmark.records.times import local

    return f"{local(records, at):%Y-%m-%d %H:%M}"


def describe(records: "Records", lecture: "Lecture") -> str:
    parts = when(records, lecture.starts_at), lecture.title, lecture.group, lecture.room
    return ", ".join(filter(None, parts))


def find_lecture(records: "Records", course: str, wanted: str | None) -> "Lecture":
    from rollmark.records.lectures import list_lectures, open_lectures

    lectures = list_lectures(records, course)
    if not wanted:
        found = [each for each in open_lectures(records, records.now()) if each.course == course]
        if not found:
            raise NotFoundError(f"{course} has no lecture open now. Name one with --lecture.")
    else:
        start = re.sub(r"[T ](\d\d?):", lambda hour: f" {hour[1]:0>2}:", wanted)
        found = [
            each
            for each in lectures
            if (len(wanted) >= SHORT_ID and each.id.startswith(wanted))
            or start in (when(records, each.starts_at), when(records, each.starts_at)[:10])
        ]
        if not found:
            raise NotFoundError(f"{course} has no lecture {wanted}. See: rollmark timetable list")
    if len(found) > 1:
        choices = " or ".join(f"{each.id[:SHORT_ID]} ({describe(records, each)})" for each in found)
        raise InputError(f"Which lecture? Answer with --lecture {choices}.")
    return found[0]
