"""Correcting marks, and their history."""

from typing import Annotated, Literal

import typer

from rollmark.cli.console import (
    CourseOption,
    JsonOption,
    operator,
    print_json,
    print_table,
)
from rollmark.cli.lectures import LectureOption, describe, find_lecture, when

app = typer.Typer(
    name="mark",
    help="Correct marks; see their history.\n\nExample: rollmark mark set 0012345 late --course C",
    no_args_is_help=True,
)

StudentArgument = Annotated[str, typer.Argument(metavar="ID", help="The student's id.")]


@app.command("set")
def set_(
    student: StudentArgument,
    status: Literal["present", "late", "excused", "absent"],
    course: CourseOption,
    lecture: LectureOption = None,
    reason: Annotated[str, typer.Option(help="Kept in the mark's history.")] = "",
) -> None:
    """Give a student a status. It outranks the door's, and the old mark stays in the history.

    Example: rollmark mark set 0012345 excused --course CS101 --lecture 2026-10-05 --reason Ill
    """
    from rollmark.teaching.marks import set_status

    actor = operator()
    found = find_lecture(actor, course, lecture)
    name = set_status(actor, found.id, student, status, reason).name
    print(f"{name} is {status}: {describe(actor, found)}.")


@app.command("history")
def history_(
    student: StudentArgument,
    course: CourseOption,
    lecture: Annotated[
        str | None, typer.Option(help="Its day, its start or its id. Default: all of them.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Show every mark made for a student: by whom, when, how and why.

    Example: rollmark mark history 0012345 --course CS101
    """
    from rollmark.accounts.permissions import own_student
    from rollmark.records.times import iso_utc
    from rollmark.teaching.lectures import course_lectures
    from rollmark.teaching.marks import mark_history

    actor = operator()
    own_student(actor, student)
    lectures = [find_lecture(actor, course, lecture)] if lecture else course_lectures(actor, course)
    time = iso_utc if as_json else lambda at: when(actor, at)
    keys = ["lecture", "at", "status", "method", "who", "reason"]
    rows = [
        (time(each.starts_at), time(mark.at), mark.status, mark.method, mark.who, mark.reason)
        for each in lectures
        for mark in mark_history(actor, each.id, student)
    ]
    if as_json:
        for row in rows:
            print_json(dict(zip(keys, row, strict=True)))
    else:
        print_table([key.capitalize() for key in keys], rows)
