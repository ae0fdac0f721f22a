from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from rollmark.cli.console import JsonOption, operator, print_json, print_table
from rollmark.errors import InputError

if TYPE_CHECKING:
    from rollmark.accounts.actor import Actor

app = typer.Typer()


@app.command("expire")
def expire(
    students: Annotated[
        list[str] | None, typer.Argument(metavar="[ID...]", help="Whom --extend is for.")
    ] = None,
    listing: Annotated[
        bool, typer.Option("--list", help="Only list the students whose templates will expire.")
    ] = False,
    extend: Annotated[
        int | None, typer.Option(metavar="DAYS", help="Keep those templates this long from now.")
    ] = None,
    now: Annotated[
        bool, typer.Option("--now", help="The date and the timetable are right: give no notice.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Erase templates, review pictures and attendance that are past their term.

    Templates go only after four weeks of notice, in time that has really passed.

    Example: rollmark expire --list
    """
    from rollmark.appliance import expiry
    from rollmark.enrollment import terms

    if listing + now + (extend is not None) > 1 or (students and extend is None):
        raise InputError("Give at most one of --list, --now and --extend. Ids go with --extend.")
    actor = operator()
    if listing:
        _list(actor, as_json)
        return
    if extend is not None:
        count = terms.extend(actor, extend, students or ())
        print_json({"extended": count}) if as_json else print(f"Students extended: {count:,}.")
        return
    expired = expiry.expire(actor, at_once=now)
    if expired is None:
        raise InputError("Nothing was erased, because this kiosk does not know the time.")
    soon = len(terms.expiring(actor))
    if as_json:
        print_json(asdict(expired) | {"expiring": soon})
        return
    print("Erased:", ", ".join(f"{count} {name}" for name, count in asdict(expired).items()))
    if soon:
        print(f"Students whose templates will expire: {soon:,}. See --list and --extend.")


def _list(actor: "Actor", as_json: bool) -> None:
    from rollmark.enrollment.terms import expiring
    from rollmark.records.times import iso_utc

    rows = [
        (e.student.id, e.student.name, iso_utc(e.earliest_at), e.extendable)
        for e in expiring(actor)
    ]
    if as_json:
        for row in rows:
            print_json(dict(zip(("id", "name", "earliest", "extendable"), row, strict=True)))
    else:
        shown = ((*who, at[:10], "yes" if can else "no: enrol again") for *who, at, can in rows)
        print_table(["ID", "Name", "Not before", "Can be extended"], shown)
