"""Correcting marks, and their history."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from rollmark.cli.console import (
    CourseOption,
    JsonOption,
    operator,
    print_json,
    print_table,
)
from rollmark.cli.lectures import LectureOption, describe, find_lecture, when

if TYPE_CHECKING:
    from rollmark.accounts.actor import Actor

app = typer.Typer(
    name="mark",
    help="Correct or clear marks.\n\nExample: rollmark mark set 0012345 late --course C",
    no_args_is_help=True,
)

StudentArgument = Annotated[str, typer.Argument(metavar="ID", help="The student's id.")]
ReasonOption = Annotated[str | None, typer.Option(help="Kept in the mark's history.")]


@app.command("set")
def set_(
    student: StudentArgument,
    status: Literal["present", "late", "excused", "absent"],
    course: CourseOption,
    lecture: LectureOption = None,
    reason: ReasonOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give a student a status. It outranks the door's, and the old mark stays in the history.

    Example: rollmark mark set 0012345 excused --course CS101 --lecture 2026-10-05 --reason Ill
    """
    from rollmark.teaching.marks import set_status

    actor = operator()
    found = find_lecture(actor, course, lecture)
    member, changed, _ = set_status(actor, found.id, student, status, reason)
    standing = _standing(actor, found.id, student)
    if as_json:
        print_json({"id": member.id, "lecture": found.id, "changed": changed, "status": standing})
        return
    print(f"{member.name} is {status}: {describe(actor, found)}.")
    if standing != status:
        print(f"That does not count: the register has {standing}.")


@app.command("clear")
def clear(
    student: StudentArgument,
    course: CourseOption,
    lecture: LectureOption = None,
    reason: ReasonOption = None,
    as_json: JsonOption = False,
) -> None:
    """Take a student's mark back, as if it had never been made. It stays in the history.

    Example: rollmark mark clear 0012345 --course CS101 --lecture 2026-10-05
    """
    from rollmark.teaching.marks import set_status

    actor = operator()
    found = find_lecture(actor, course, lecture)
    member, changed, _ = set_status(actor, found.id, student, None, reason)
    standing = _standing(actor, found.id, student)
    if as_json:
        print_json({"id": member.id, "lecture": found.id, "changed": changed, "status": standing})
        return
    print(f"{member.name} {'now has' if changed else 'had'} no mark: {describe(actor, found)}.")
    print(f"The register has {standing}.")


def _standing(actor: "Actor", lecture: str, student: str) -> str:
    from rollmark.reports.actions import show_lecture

    return show_lecture(actor, lecture).column.standing(student)


@app.command("conflicts")
def conflicts(course: CourseOption, as_json: JsonOption = False) -> None:
    """List marks that disagree, made without sight of each other. Set one again to settle it.

    Example: rollmark mark conflicts --course CS101
    """
    from rollmark.records.times import iso_utc
    from rollmark.teaching.marks import course_conflicts

    actor = operator()
    time = iso_utc if as_json else lambda at: when(actor, at)
    rows = [
        (time(lecture.starts_at), mark.student, mark.status, mark.who, mark.reason, in_force)
        for lecture, mark, in_force in course_conflicts(actor, course)
    ]
    _print(["lecture", "student", "status", "who", "reason", "in_force"], rows, as_json)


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
    _print(keys, rows, as_json)


def _print(keys: list[str], rows: Sequence[Sequence[object]], as_json: bool) -> None:
    if as_json:
        for row in rows:
            print_json(dict(zip(keys, row, strict=True)))
    else:
        print_table([key.capitalize().replace("_", " ") for key in keys], rows)
