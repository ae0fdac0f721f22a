from typing import Annotated

import typer

from rollmark.cli.console import JsonOption, Use, operator, print_json

app = typer.Typer()


@app.command("forget")
def forget(
    student: Annotated[str, typer.Argument(metavar="ID")],
    only: Annotated[list[Use] | None, typer.Option(help="Withdraw just this use.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Withdraw a student's consent and erase their templates. Their attendance stays.

    Example: rollmark forget 0012345
    """
    from rollmark.enrollment import rights
    from rollmark.enrollment.status import student_status
    from rollmark.records.consents import PURPOSES

    purposes = [purpose for purpose in PURPOSES if not only or purpose in only]
    actor = operator()
    erased = rights.forget(actor, student, purposes)
    way = student_status(actor, student).ready.way
    if not way:
        card, pin = f"`rollmark student card {student} NUMBER`", f"`rollmark student pin {student}`"
        typer.echo(
            f"To check in, {student} will need a card ({card}) or a PIN ({pin}).", err=as_json
        )
    if as_json:
        print_json({"id": student, "erased": erased, "way_in": way})
    else:
        print(f"Consent withdrawn for {student}. Templates erased: {erased}.")
