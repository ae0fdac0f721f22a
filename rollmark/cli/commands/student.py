from typing import Annotated

import typer

from rollmark.cli.console import JsonOption, operator, print_json, print_table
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
    alone: Annotated[
        bool, typer.Option("--alone", help="They choose it instead of biometrics.")
    ] = False,
) -> None:
    """Give a student a card. It is enough by itself only if they withdrew or chose so.

    Example: rollmark student card 0012345 04A1B2C3
    """
    from rollmark.enrollment.status import student_status
    from rollmark.enrollment.ways_in import set_card

    if remove == (number is not None):
        raise InputError("Give a card number, or else --remove.")
    actor = operator()
    set_card(actor, student, number, alone=alone)
    print(f"{student} has {'no' if remove else 'that'} card now.")
    if not (remove or student_status(actor, student).ready.way):
        print("Until they enrol, their lecturer confirms it. If they want no biometrics: --alone.")


@app.command("pin")
def pin(
    student: Id, remove: Annotated[bool, typer.Option("--remove", help="Take it back.")] = False
) -> None:
    """For a student who wants no biometrics: erase their templates and print a new PIN.

    Example: rollmark student pin 0012345
    """
    from rollmark.enrollment.ways_in import choose_no_biometrics, take_back_pin

    if remove:
        take_back_pin(operator(), student)
        print(f"{student} has no PIN now.")
    else:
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


@app.command("conflicts")
def conflicts(
    same: Annotated[
        str | None, typer.Option("--same-person", metavar="ID", help="Both names are theirs.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """List the ids that another door has under another name. Sync holds them back.

    If they are two people, give this door's student their right id with `student renumber`.

    Example: rollmark student conflicts --same-person 0012345
    """
    from rollmark.enrollment.conflicts import confirm_same_person, list_conflicts

    if same is not None:
        student = confirm_same_person(operator(), same)
        line = {"id": student.id, "name": student.name}
        print_json(line) if as_json else print(f"{student.id} is {student.name} at every door.")
        return
    rows = [(student.id, student.name, other) for student, other in list_conflicts(operator())]
    if not as_json:
        print_table(["ID", "Here", "At another door"], rows)
        return
    for row in rows:
        print_json(dict(zip(("id", "name", "other_name"), row, strict=True)))


@app.command("renumber")
def renumber(student: Id, new_id: Annotated[str, typer.Argument(metavar="NEW_ID")]) -> None:
    """Give a student whose id is someone else's their own, with all that is held on them.

    Example: rollmark student renumber 0012345 0012354
    """
    from rollmark.enrollment import conflicts

    moved = conflicts.renumber(operator(), student, new_id)
    print(f"{moved.name} is student {moved.id} now.")
