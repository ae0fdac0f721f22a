"""Attendance rates."""

from typing import TYPE_CHECKING, Annotated

import typer

from rollmark.cli.console import CourseOption, JsonOption, operator, print_json, print_table
from rollmark.cli.lectures import describe

if TYPE_CHECKING:
    from rollmark.reports.register import Tally

app = typer.Typer(
    name="report",
    help="Attendance by student or by lecture.\n\nExample: rollmark report students --course CS101",
    no_args_is_help=True,
)

COUNTS = ["Present", "Late", "Excused", "Absent", "Rate"]
BAR_WIDTH = 20


@app.command("students")
def students(
    course: CourseOption,
    below: Annotated[
        bool, typer.Option("--below", help="Only those under the required share, lowest first.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Show each student's rate. Late counts as attended; excused counts neither way.

    Example: rollmark report students --course CS101 --below
    """
    from rollmark.reports.actions import show_register

    register = show_register(operator(), course)
    rows = register.below if below else register.rows
    if as_json:
        for row in rows:
            about = {"id": row.student.id, "name": row.student.name, **row.tally._asdict()}
            print_json({**about, "rate": row.tally.rate, "below": row.below, "left": row.left})
        return
    table = [
        (
            row.student.id,
            row.student.name,
            *_cells(row.tally),
            "below" * row.below + "left" * row.left,
        )
        for row in rows
    ]
    print_table(["ID", "Name", *COUNTS, ""], table)
    print(f"{len(register.below)} below {register.course.required_share * 100:g}%.")


@app.command("lectures")
def lectures(course: CourseOption, as_json: JsonOption = False) -> None:
    """Show attendance over the term, for each lecture that has any marks or absences.

    Example: rollmark report lectures --course CS101
    """
    from rollmark.records.times import iso_utc
    from rollmark.reports.actions import show_register

    actor = operator()
    register = show_register(actor, course)
    held = [pair for pair in zip(register.lectures, register.totals, strict=True) if any(pair[1])]
    if as_json:
        for lecture, total in held:
            about = {"start": iso_utc(lecture.starts_at), "title": lecture.title or None}
            print_json({**about, **total._asdict(), "rate": total.rate})
        return
    table = [
        (describe(actor, lecture), *_cells(total), "#" * round((total.rate or 0) * BAR_WIDTH))
        for lecture, total in held
    ]
    print_table(["Lecture", *COUNTS, ""], table)


def _cells(tally: "Tally") -> list[object]:
    from rollmark.reports.register import rounded

    return [*tally, None if tally.rate is None else f"{rounded(tally.rate):.1%}"]
