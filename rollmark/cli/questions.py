"""What the importing commands share: options, questions at the terminal, and their last lines."""

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, TypeVar

import typer

from rollmark.importing.questions import Answers, Question

Result = TypeVar("Result")

SheetOption = Annotated[str | None, typer.Option(help="The sheet to read, if there are several.")]
EncodingOption = Annotated[
    str | None, typer.Option(help="A text file's encoding, such as cp1250, if names look garbled.")
]
DatesOption = Annotated[
    str | None, typer.Option(metavar="day-first|month-first", help="How to read 03/04/2026.")
]
ColumnOption = Annotated[str | None, typer.Option(help="Its heading, or its number from 1.")]
OptionalColumnOption = Annotated[
    str | None, typer.Option(help="Its heading, its number from 1, or none.")
]
OnlyCourseOption = Annotated[
    str | None, typer.Option("--course", help="Only this course. Default: all that the file names.")
]
ListedAsOption = Annotated[
    str | None,
    typer.Option(help="What the file calls the course, if not its code; * for every row."),
]
BlankOption = Annotated[
    str | None,
    typer.Option(metavar="above|skip", help="As in the row above, or leave the row out."),
]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Show the changes; make none.")]


def asking(work: Callable[[Answers], Result], options: Mapping[str, str | None]) -> Result:
    """Runs `work` with the options as its answers. With no terminal, a question is an error."""
    answers = {key: value for key, value in options.items() if value is not None}
    while True:
        try:
            return work(answers)
        except Question as question:
            if not sys.stdin.isatty() or question.key in answers:
                raise
            print(question.question, file=sys.stderr)
            values = list(question.options)
            for number, label in enumerate(question.options.values(), 1):
                print(f"  {number}. {label}", file=sys.stderr)
            typed = str(typer.prompt("Number" if values else "Answer", err=True)).strip()
            by_number = {str(number): value for number, value in enumerate(values, 1)}
            answers[question.key] = by_number.get(typed, typed)


def print_ending(
    columns: Mapping[str, str], notes: Sequence[str], lines: Sequence[str], dry_run: bool
) -> None:
    """How the file was read, and then a line for each course."""
    if columns:
        print("Columns:", "; ".join(f"{key} from {at}" for key, at in columns.items()))
    print("\n".join([*notes, *lines]) + " Nothing was imported." * dry_run)
