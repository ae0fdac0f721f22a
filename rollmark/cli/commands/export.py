"""The register as a file."""

from pathlib import Path
from typing import Annotated

import typer

from rollmark.atomic import replacing
from rollmark.cli.console import CourseOption, operator
from rollmark.cli.questions import DatesOption, SheetOption, asking
from rollmark.errors import InputError

app = typer.Typer()


@app.command("export")
def export_(
    file: Annotated[Path, typer.Argument(help="Ends in .xlsx or .csv.")],
    course: CourseOption,
    fill: Annotated[
        Path | None, typer.Option(help="Your own workbook; FILE is a filled-in copy of it.")
    ] = None,
    sheet: SheetOption = None,
    id_column: Annotated[str | None, typer.Option(help="Where your workbook has the ids.")] = None,
    dates: DatesOption = None,
) -> None:
    """Write a course's register as an Excel workbook, or as CSV for programs.

    Example: rollmark export --course CS101 register.xlsx
    """
    from rollmark.importing.filling import fill_workbook
    from rollmark.reports.actions import save_register

    actor = operator()
    if fill is None:
        save_register(actor, course, file)
        print(f"Wrote {file}.")
    else:
        if file.suffix.lower() != ".xlsx" or (file.exists() and file.samefile(fill)):
            raise InputError(f"The copy needs a name other than {fill.name}, ending in .xlsx.")
        filled = asking(
            lambda answers: fill_workbook(actor, course, fill, answers=answers),
            {"sheet": sheet, "id-column": id_column, "dates": dates},
        )
        with replacing(file) as scratch:
            scratch.write_bytes(filled.content)
        print(*filled.notes, f"Wrote {file}, with {filled.cells:,} cells filled in.", sep="\n")
