"""Courses and their thresholds."""

from dataclasses import asdict
from typing import Annotated

import typer

from rollmark.cli.console import (
    CourseOption,
    JsonOption,
    operator,
    print_json,
    print_table,
)

app = typer.Typer(
    name="course",
    help="List courses and set their thresholds.\n\nExample: rollmark course list",
    no_args_is_help=True,
)


@app.command("list")
def list_(as_json: JsonOption = False) -> None:
    """List the courses.

    Example: rollmark course list
    """
    from rollmark.accounts.permissions import own_courses

    courses = own_courses(operator())
    if as_json:
        for course in courses:
            print_json(asdict(course))
        return
    rows = [
        (
            each.id,
            each.title,
            each.early_minutes,
            each.late_minutes,
            f"{each.required_share * 100:g}%",
        )
        for each in courses
    ]
    print_table(["Course", "Title", "Opens early (min)", "Late after (min)", "Required"], rows)


@app.command("set")
def set_(
    course: CourseOption,
    title: Annotated[str | None, typer.Option(help="Such as Algorithms.")] = None,
    early: Annotated[int | None, typer.Option(help="Minutes that the door opens early.")] = None,
    late: Annotated[int | None, typer.Option(help="Minutes after which a student is late.")] = None,
    required: Annotated[float | None, typer.Option(help="Attendance required, in percent.")] = None,
) -> None:
    """Change a course's title or thresholds. Marks already made stay as they are.

    Example: rollmark course set --course CS101 --late 5 --required 75
    """
    from rollmark.errors import InputError
    from rollmark.teaching.courses import change_course

    if required is not None and 0 < required < 1:
        raise InputError(f"--required is in percent: did you mean {required * 100:g}?")
    share = None if required is None else required / 100
    new = change_course(
        operator(),
        course,
        title=title,
        early_minutes=early,
        late_minutes=late,
        required_share=share,
    )
    print(
        f"{course}: the door opens {new.early_minutes} minutes early, late is after "
        f"{new.late_minutes} minutes, and {new.required_share * 100:g}% attendance is required."
    )
