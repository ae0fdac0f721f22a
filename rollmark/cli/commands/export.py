"""The register as a file."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rollmark.cli.console import CourseOption, operator
from rollmark.cli.lectures import SHORT_ID, describe
from rollmark.cli.periods import FromOption, TermOption, UntilOption, asked
from rollmark.cli.questions import DatesOption, SheetOption, asking
from rollmark.errors import InputError

if TYPE_CHECKING:
    from rollmark.importing.filling import Filled
    from rollmark.importing.questions import Answers

app = typer.Typer()


@app.command("export")
def export_(
    file: Annotated[Path, typer.Argument(help="Ends in .xlsx or .csv, or as --fill's does.")],
    course: CourseOption,
    fill: Annotated[
        Path | None, typer.Option(help="Your own workbook; FILE is a filled-in copy of it.")
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="LECTURE=COLUMN",
            help="Such as 2026-10-05=F: a day, start or id, and a letter, heading, new or none.",
        ),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show each lecture's column; write nothing.")
    ] = False,
    sheet: SheetOption = None,
    id_column: Annotated[str | None, typer.Option(help="Where your workbook has the ids.")] = None,
    dates: DatesOption = None,
    term: TermOption = None,
    first: FromOption = None,
    last: UntilOption = None,
) -> None:
    """Write a course's register as an Excel workbook, or as CSV for programs.

    Example: rollmark export --course CS101 register.xlsx
    """
    from rollmark.reports.actions import save_register

    actor = operator()
    if fill is None:
        if column or dry_run:
            raise InputError("--column and --dry-run go with --fill.")
        save_register(actor, course, file, asked(term, first, last))
        print(f"Wrote {file}.")
        return
    if term or first or last:
        raise InputError(
            "--fill covers the current term, so it takes no --term, --from or --until."
        )
    from rollmark.importing.filling import preview_filling, save_filled

    columns = dict(map(_lecture_and_column, column or ()))

    def work(answers: "Answers") -> "Filled":
        if dry_run:
            return preview_filling(actor, course, fill, answers=answers, columns=columns)
        return save_filled(actor, course, fill, file, answers=answers, columns=columns)

    filled = asking(work, {"sheet": sheet, "id-column": id_column, "dates": dates})
    for lecture, letters, heading, is_new in filled.placements:
        goes = f"{'new ' * is_new}column {letters}, {heading}" if letters else "left out"
        print(f"  {lecture.id[:SHORT_ID]} {describe(actor, lecture)} -> {goes}")
    done = f"Wrote {file}, with {filled.cells:,} cells filled in. {filled.advice}".strip()
    planned = f"{filled.cells:,} cells would be filled in. Nothing was written."
    print(*filled.notes, planned if dry_run else done, sep="\n")


def _lecture_and_column(option: str) -> tuple[str, str]:
    lecture, _, column = (part.strip() for part in option.partition("="))
    if not (lecture and column):
        raise InputError(
            f'--column takes a lecture and a column, as in 2026-10-05=F, not "{option}".'
        )
    return lecture, column
