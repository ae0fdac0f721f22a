from typing import Annotated

import typer

from rollmark.cli.console import operator, print_json
from rollmark.errors import InputError

app = typer.Typer(
    name="student",
    no_args_is_help=True,
    help="One student's data, card, PIN and exemption.\n\nExample: rollmark student data 0012345",
)

Id = Annotated[str, typer.Argument(metavar="ID")]


@app.command("data")
def data(student: Id) -> None:
    """Print everything that is held on a student, as JSON.

    Example: rollmark student data 0012345 > 0012345.json
    """
    from rollmark.enrollment.rights import export_student

    print_json(export_student(operator(), student))


@app.command("card")
def card(
    student: Id,
    number: Annotated[str | None, typer.Argument(help="What the reader types.")] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Take the card back.")] = False,
) -> None:
    """Give a student a card. By itself it only says who is about to sign.

    Example: rollmark student card 0012345 04A1B2C3
    """
    from rollmark.enrollment.ways_in import set_card

    if remove == (number is not None):
        raise InputError("Give a card number, or else --remove.")
    set_card(operator(), student, number)
    print(f"{student} has {'no' if remove else 'that'} card now.")


@app.command("pin")
def pin(student: Id) -> None:
    """For a student who wants no biometrics: erase their templates and print a new PIN.

    Example: rollmark student pin 0012345
    """
    from rollmark.enrollment.ways_in import choose_no_biometrics

    print(choose_no_biometrics(operator(), student))


@app.command("exempt")
def exempt(
    student: Id, undo: Annotated[bool, typer.Option("--undo", help="End it.")] = False
) -> None:
    """Stop asking a student to turn their head.

    Example: rollmark student exempt 0012345
    """
    from rollmark.enrollment.ways_in import set_cue_exempt

    set_cue_exempt(operator(), student, not undo)
    print(f"{student} is {'again' if undo else 'no longer'} asked to turn their head.")
