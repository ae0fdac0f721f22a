"""Attendance rates."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rollmark.cli.console import CourseOption, JsonOption, operator, print_json, print_table
from rollmark.cli.lectures import describe, when
from rollmark.cli.periods import FromOption, TermOption, UntilOption, asked
from rollmark.errors import InputError

if TYPE_CHECKING:
    from rollmark.reports.periods import Period
    from rollmark.reports.register import Tally

app = typer.Typer(
    name="report",
    help="Attendance in a course, or across all.\n\nExample: rollmark report department",
    no_args_is_help=True,
)

COUNTS = ["Present", "Late", "Excused", "Absent", "Rate"]
BAR_WIDTH = 20

OneOrAll = Annotated[str | None, typer.Option("--course", help="Only this course's lectures.")]


@app.command("students")
def students(
    course: CourseOption,
    below: Annotated[
        bool, typer.Option("--below", help="Only those under the required share, lowest first.")
    ] = False,
    term: TermOption = None,
    first: FromOption = None,
    last: UntilOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show each student's rate. Late counts as attended; excused counts neither way.

    Example: rollmark report students --course CS101 --below
    """
    from rollmark.reports.actions import show_register

    register = show_register(operator(), course, asked(term, first, last))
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
    _say_period(register.period)


@app.command("lectures")
def lectures(
    course: CourseOption,
    term: TermOption = None,
    first: FromOption = None,
    last: UntilOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show attendance over the term, for each lecture that has any marks or absences.

    Example: rollmark report lectures --course CS101
    """
    from rollmark.records.times import iso_utc
    from rollmark.reports.actions import show_register

    actor = operator()
    register = show_register(actor, course, asked(term, first, last))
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
    _say_period(register.period)


@app.command("department")
def department(
    course: OneOrAll = None,
    term: TermOption = None,
    first: FromOption = None,
    last: UntilOption = None,
    tag: Annotated[
        list[str] | None, typer.Option(help="Only students with it: visa, or programme=Physics.")
    ] = None,
    over: Annotated[bool, typer.Option("--over", help="Only those over a threshold.")] = False,
    new: Annotated[
        bool, typer.Option("--new", help="Only those who have newly crossed one, latest first.")
    ] = False,
    export: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write an .xlsx workbook instead.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Show who has stopped coming: each student across all their courses, worst first.

    Example: rollmark report department --tag visa --over
    """
    from rollmark.reports.department_actions import save_department, show_department

    actor, filters = operator(), (asked(term, first, last), course, tag or ())
    if export:
        if over or new:
            raise InputError("The workbook has every student. Filter its Note column instead.")
        save_department(actor, export, *filters)
        print_json({"file": str(export)}) if as_json else print(f"Wrote {export}.")
        return
    report = show_department(actor, *filters)
    rows = report.newly_over if new else report.over if over else report.rows
    if as_json:
        for row in rows:
            print_json(row.as_json())
        return
    table = [
        (
            *(row.student.id, row.student.name, *_cells(row.tally), row.missed_in_a_row),
            *("never" if row.last_seen is None else when(actor, row.last_seen), row.note),
        )
        for row in rows
    ]
    print_table(["ID", "Name", *COUNTS, "In a row", "Last seen", ""], table)
    print(f"{len(report.over):,} over a threshold. Lectures not taken: {len(report.not_taken):,}.")
    _say_period(report.period)


@app.command("not-taken")
def not_taken(
    course: OneOrAll = None,
    term: TermOption = None,
    first: FromOption = None,
    last: UntilOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the lectures that ended with no attendance taken, the latest first.

    Example: rollmark report not-taken --from 2026-10-05
    """
    from rollmark.reports.department_actions import show_not_taken
    from rollmark.reports.timeline import lecture_json

    actor = operator()
    found, _ = show_not_taken(actor, asked(term, first, last), course)
    if as_json:
        for lecture in found:
            print_json(lecture_json(lecture))
        return
    print_table(["Course", "Lecture"], [(each.course, describe(actor, each)) for each in found])


@app.command("thresholds")
def thresholds(
    rate: Annotated[
        float | None, typer.Option(help="Crossed below this percentage. 0: not watched.")
    ] = None,
    in_a_row: Annotated[
        int | None, typer.Option(help="Crossed at this many absences in a row. 0: not watched.")
    ] = None,
    tag: Annotated[str, typer.Option(help="Set it for the students with this tag.")] = "",
    as_json: JsonOption = False,
) -> None:
    """Change when the office hears of a student, and list the thresholds.

    Example: rollmark report thresholds --tag visa --rate 90 --in-a-row 2
    """
    from dataclasses import asdict

    from rollmark.teaching.watching import set_threshold, show_thresholds, threshold_for

    actor = operator()
    old = threshold_for(actor, tag)
    share = old.rate if rate is None else rate / 100
    run = old.missed_in_a_row if in_a_row is None else in_a_row
    set_threshold(actor, tag, share or None, run or None)
    found = show_thresholds(actor)
    if as_json:
        for each in found:
            print_json(asdict(each) | {"tag": each.tag or None})
        return
    print_table(["For", "Crossed by"], [(each.tag or "everybody", each) for each in found])


def _say_period(period: "Period") -> None:
    if period.term:
        print(f"This is {period}. For another term, or for all, use --term.")


def _cells(tally: "Tally") -> list[object]:
    from rollmark.reports.register import rounded

    return [*tally, None if tally.rate is None else f"{rounded(tally.rate):.1%}"]
