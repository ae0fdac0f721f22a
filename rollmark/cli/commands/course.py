"""Courses: their codes, titles and thresholds."""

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
    help="List, change and delete courses.\n\nExample: rollmark course list",
    no_args_is_help=True,
)


@app.command("list")
def list_(as_json: JsonOption = False) -> None:
    """List the courses. Those whose lectures were all in earlier terms are named apart.

    Example: rollmark course list
    """
    from rollmark.teaching.terms import courses_by_term

    courses, earlier = courses_by_term(operator())
    if as_json:
        for listed, current in ((courses, True), (earlier, False)):
            for course in listed:
                print_json(asdict(course) | {"current": current})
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
    if earlier:
        print(f"With no lectures in this term yet: {', '.join(each.id for each in earlier)}.")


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
        f"{new.id}: the door opens {new.early_minutes} minutes early, late is after "
        f"{new.late_minutes} minutes, and {new.required_share * 100:g}% attendance is required."
    )


@app.command("rename")
def rename(
    code: Annotated[str, typer.Argument(help="Its new code.")],
    course: CourseOption,
    as_json: JsonOption = False,
) -> None:
    """Give a course another code. It keeps its students, lectures, marks and lecturers.

    Example: rollmark course rename CS101-2026 --course CS101
    """
    from rollmark.teaching.courses import rename_course

    renamed = rename_course(operator(), course, code)
    print_json(asdict(renamed)) if as_json else print(f"{course} is now {renamed.id}.")


@app.command("delete")
def delete(course: CourseOption, as_json: JsonOption = False) -> None:
    """Delete a course that has no marks, with its list and its timetable.

    Example: rollmark course delete --course CS11
    """
    from rollmark.teaching.courses import delete_course

    deleted = delete_course(operator(), course)
    print_json(asdict(deleted)) if as_json else print(f"Deleted {deleted.id}.")
