"""Paper sign-in sheets."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from rollmark.cli.console import (
    CourseOption,
    JsonOption,
    operator,
    print_json,
    print_table,
)
from rollmark.cli.lectures import find_lecture, when
from rollmark.errors import InputError

if TYPE_CHECKING:
    from rollmark.accounts.actor import Actor
    from rollmark.enrollment.gallery import Galleries
    from rollmark.paper.cells.sheet import Sheet
    from rollmark.paper.rows.reading import Reading

Result = TypeVar("Result")

app = typer.Typer(
    name="sheet",
    help="Print and read paper sign-in sheets.\n\nExample: rollmark sheet read monday.jpg",
    no_args_is_help=True,
)

LECTURE = "Its day (2026-10-05), its start (2026-10-05 09:00) or its id."


@app.command("print")
def print_(
    file: Annotated[Path, typer.Argument(help="The PDF to write.")],
    course: CourseOption,
    lecture: Annotated[
        list[str] | None, typer.Option(help=f"{LECTURE} Repeat for several. Default: the open one.")
    ] = None,
    upcoming: Annotated[bool, typer.Option("--upcoming", help="Every lecture yet to end.")] = False,
    enrolment: Annotated[
        bool, typer.Option("--enrolment", help="Sheets for consent and reference signatures.")
    ] = False,
    group: Annotated[str, typer.Option(help="With --enrolment: only this group.")] = "",
    as_json: JsonOption = False,
) -> None:
    """Write sign-in sheets, or enrolment sheets, as an A4 PDF.

    Example: rollmark sheet print monday.pdf --course CS101 --lecture 2026-10-05
    """
    from rollmark.atomic import replacing
    from rollmark.paper.printing.pdf import enrolment_sheets, sign_in_sheets
    from rollmark.teaching.lectures import upcoming_lectures

    if bool(lecture) + upcoming + enrolment > 1 or (group and not enrolment):
        raise InputError(
            "Give one of --lecture, --upcoming and --enrolment; --group goes with the last."
        )
    if file.suffix.lower() != ".pdf":
        raise InputError(f"Sheets are written as PDF, so {file.name} must end in .pdf.")
    actor = operator()
    with replacing(file) as scratch:
        if enrolment:
            printed = enrolment_sheets(actor, course, group)
        elif upcoming:
            printed = sign_in_sheets(actor, [each.id for each in upcoming_lectures(actor, course)])
        else:
            named = [find_lecture(actor, course, wanted).id for wanted in lecture or [""]]
            printed = sign_in_sheets(actor, named)
        scratch.write_bytes(printed.pdf)
    if printed.warning:
        print("Warning:", printed.warning, file=sys.stderr)
    if as_json:
        print_json({"file": str(file), "pages": printed.pages})
    else:
        print(f"Wrote {printed.pages} page{'s' * (printed.pages > 1)} to {file}.")


@app.command("inspect")
def inspect(
    file: Annotated[Path, typer.Argument(help="A photo, a scan or a PDF.")],
    picture: Annotated[
        Path | None,
        typer.Option(help="Also write the first page as a PNG, with its cells coloured."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Show which cells of any sign-in sheet are signed. It needs no roster and records nothing.

    Example: rollmark sheet inspect register.jpg --picture found.png
    """
    from rollmark.atomic import replacing
    from rollmark.paper.cells.pictures import coloured_png

    for _, sheet in _each_page([file], lambda sheet: sheet):
        if picture:
            with replacing(picture) as scratch:
                scratch.write_bytes(coloured_png(sheet))
            picture = None
        columns = [column.states for column in sheet.columns]
        if as_json:
            print_json({"columns": columns})
        else:
            rows = (
                [n + 1, *(states[n] if n < len(states) else "" for states in columns)]
                for n in range(len(sheet.rows))
            )
            print_table(["Row", *(f"Column {n + 1}" for n in range(len(columns)))], rows)


@app.command("read")
def read(
    files: Annotated[list[Path], typer.Argument(help="Photos, scans or PDFs.")],
    course: Annotated[
        str | None, typer.Option(help="For sheets that Rollmark did not print.")
    ] = None,
    lecture: Annotated[
        list[str] | None,
        typer.Option(help=f"{LECTURE} One for each signature column of such a sheet."),
    ] = None,
    column: Annotated[
        list[int] | None,
        typer.Option(min=1, help="Read only this signature column. One for each --lecture."),
    ] = None,
    roster_order: Annotated[
        bool,
        typer.Option("--roster-order", help="Its rows are in `roster list` order: skip its print."),
    ] = False,
    row: Annotated[
        list[str] | None,
        typer.Option(metavar="N=ID", help="Say whose a row is; N= gives it to nobody. Repeatable."),
    ] = None,
    head_count: Annotated[
        int | None, typer.Option(min=0, help="Warn if more people signed.")
    ] = None,
    photo: Annotated[
        Path | None, typer.Option(help="Take the head count from this class photo.")
    ] = None,
    consent_given: Annotated[
        bool,
        typer.Option("--consent-given", help="The class agreed to have its signatures checked."),
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Record nothing.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Mark those who signed, and leave doubtful signatures to `rollmark review`.

    An enrolment sheet enrols those who ticked their box. Reading a page again changes nothing.

    Example: rollmark sheet read monday.jpg --head-count 28
    """
    from rollmark.accounts.permissions import own_course
    from rollmark.enrollment.gallery import Galleries
    from rollmark.paper.rows.head_count import count_heads
    from rollmark.paper.rows.reading import Directions, Reader

    if (lecture and not course) or (column and len(column) != len(lecture or [])):
        raise InputError("--lecture needs --course, and each --column needs a --lecture.")
    if photo and head_count is not None:
        raise InputError("Give --head-count or --photo, not both.")
    actor = operator()
    galleries = Galleries(actor.records)
    directions = Directions(
        course=course and own_course(actor, course).id,
        lectures=[find_lecture(actor, course or "", wanted).id for wanted in lecture or []],
        columns=[number - 1 for number in column or []],
        roster_order=roster_order,
        students=dict(map(_row_and_student, row or [])),
        consent_given=consent_given,
    )
    heads = count_heads(galleries.matchers, photo, photo.name) if photo else head_count
    reader = Reader(actor, galleries, directions)
    try:
        # Once a page is lost, the rows of the next no longer line up with the roster.
        for name, reading in _each_page(files, reader.read, go_on=not roster_order):
            rows = (_enrol if reading.applicants else _mark)(actor, galleries, reading, dry_run)
            if as_json:
                print_json({"page": name, "rows": rows, "warnings": reading.warnings})
            else:
                _show(name, rows, reading.warnings)
    finally:  # the pages that could be read are recorded, so their warnings stand
        unused = [f"No row {n + 1} was read." for n in directions.students if n >= reader.rows_read]
        for warning in unused + ([] if heads is None else reader.head_count_warnings(heads)):
            print_json({"warnings": [warning]}) if as_json else print("Warning:", warning)


def _row_and_student(given: str) -> tuple[int, str | None]:
    number, equals, student = given.partition("=")
    if not (equals and number.isdecimal() and len(number) < 7 and int(number)):
        raise InputError(f"--row takes a row's number and a student's id, as 3=0012345: {given}")
    return int(number) - 1, student or None


def _each_page(
    files: list[Path], work: Callable[["Sheet"], Result], go_on: bool = True
) -> Iterator[tuple[str, Result]]:
    """A page that fails is reported and the rest are still read. Then the command fails."""
    from rollmark.importing.documents import read_pages
    from rollmark.paper.cells.inspection import inspect_page
    from rollmark.paper.cells.own_page import NoticeError
    from rollmark.paper.rows.reading import WhichLecturesError

    failures = []
    for file in files:
        try:
            for number, photo in enumerate(read_pages(file), 1):
                name = f"{file.name}, page {number}"
                if number > 1:
                    print(f"Reading {name}", file=sys.stderr)
                try:
                    yield name, work(inspect_page(photo))
                except NoticeError as notice:
                    print(f"{name}: {notice}", file=sys.stderr)
                except InputError as error:
                    how = " Use --course, --lecture and --column." * isinstance(
                        error, WhichLecturesError
                    )
                    failures.append(f"{name}: {error}{how}")
                    if not go_on:
                        break
        except InputError as error:
            failures.append(str(error))
        if failures and not go_on:
            break
    for failure in failures[:-1]:
        print("Error:", failure, file=sys.stderr)
    if failures:
        raise InputError(failures[-1])


def _mark(
    actor: "Actor", galleries: "Galleries", reading: "Reading", dry_run: bool
) -> list[dict[str, object]]:
    from rollmark.accounts.permissions import own_lecture
    from rollmark.paper.recording.marks import earlier_outcomes, record_cells

    cells = reading.cells
    whys = [
        f"{cell.doubt} Say whose it is with --row {reading.first_row + cell.row + 1}=ID."
        if cell.doubt and not cell.student
        else f"{cell.doubt or ''} {earlier.note}".strip()
        for cell, earlier in zip(cells, earlier_outcomes(actor, cells), strict=True)
    ]
    outcomes = ["not recorded"] * len(cells) if dry_run else record_cells(actor, galleries, cells)
    return [
        {
            "row": cell.place[1] + 1,
            "student": cell.student,
            "lecture": when(actor, own_lecture(actor, cell.lecture).starts_at),
            "cell": cell.state,
            "verdict": cell.verdict,
            "score": None if cell.llr is None else round(cell.llr, 2),
            "outcome": outcome,
            "why": why,
        }
        for cell, outcome, why in zip(cells, outcomes, whys, strict=True)
    ]


def _enrol(
    actor: "Actor", galleries: "Galleries", reading: "Reading", dry_run: bool
) -> list[dict[str, object]]:
    from rollmark.paper.recording.enrolments import enrol_applicant

    rows: list[dict[str, object]] = []
    for n, applicant in enumerate(reading.applicants, 1):
        why = applicant.obstacle if dry_run else enrol_applicant(actor, galleries, applicant)
        outcome = "not enrolled" if why else "not recorded" if dry_run else "enrolled"
        rows.append({"row": n, "student": applicant.student, "outcome": outcome, "why": why})
    return rows


def _show(name: str, rows: list[dict[str, object]], warnings: list[str]) -> None:
    shown = [
        key for key in ("row", "student", "lecture", "verdict", "outcome", "why") if key in rows[0]
    ]
    print_table([key.capitalize() for key in shown], ([row[key] for key in shown] for row in rows))
    counts = Counter(row["outcome"] for row in rows)
    print(f"{name}:", ", ".join(f"{count} {outcome}" for outcome, count in counts.items()) + ".")
    for warning in warnings:
        print("Warning:", warning)
