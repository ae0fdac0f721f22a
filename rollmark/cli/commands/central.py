"""`rollmark central`: looking after the PostgreSQL database that doors share."""

from pathlib import Path
from typing import Annotated

import typer

from rollmark.atomic import replacing
from rollmark.cli.console import JsonOption, print_json, print_table
from rollmark.errors import InputError

app = typer.Typer(
    name="central",
    help="""Set up the PostgreSQL database that many doors share.

    Example: rollmark central setup postgresql://admin@db.example.edu/rollmark""",
    no_args_is_help=True,
)

Url = Annotated[
    str,
    typer.Argument(
        help="The database, as its owner. The password comes from ~/.pgpass or PGPASSWORD."
    ),
]
Door = Annotated[str, typer.Argument(help="The door's name, such as b201.")]


@app.command()
def setup(url: Url) -> None:
    """Create the central schema, or bring it up to date.

    Example: rollmark central setup postgresql://admin@db.example.edu/rollmark
    """
    from rollmark.sync.postgresql.administration import migrate
    from rollmark.sync.postgresql.connection import connect

    with connect(url) as central:
        applied = migrate(central)
    print(f"Applied {', '.join(applied)}." if applied else "The schema is up to date.")


@app.command("add-door")
def add_door(
    url: Url,
    door: Door,
    password_file: Annotated[Path, typer.Option(help="A new file for the door's password.")],
) -> None:
    """Give a door a role of its own, or a new password for the one it has.

    Example: rollmark central add-door postgresql:///rollmark b201 --password-file b201.password
    """
    from rollmark.sync.postgresql import administration
    from rollmark.sync.postgresql.connection import connect

    _refuse_existing(password_file)
    with replacing(password_file, private=True) as scratch, connect(url) as central:
        scratch.write_text(administration.add_door(central, door) + "\n", encoding="ascii")
        role = administration.door_role(central, door)
    print(f"The door's role is {role}. Move {password_file} to the door.")


@app.command("revoke-door")
def revoke_door(url: Url, door: Door) -> None:
    """Shut out a door that was lost or retired. Its marks stay.

    Example: rollmark central revoke-door postgresql:///rollmark b201
    """
    from rollmark.sync.postgresql import administration
    from rollmark.sync.postgresql.connection import connect

    with connect(url) as central:
        administration.revoke_door(central, door)
    print(f"Door {door} can no longer connect.")


@app.command()
def doors(url: Url, as_json: JsonOption = False) -> None:
    """List the doors, and when each last synced.

    Example: rollmark central doors postgresql:///rollmark
    """
    from rollmark.records.times import iso_utc
    from rollmark.sync.postgresql.administration import list_doors
    from rollmark.sync.postgresql.connection import connect

    with connect(url) as central:
        rows = [(*door, None if at is None else iso_utc(at)) for *door, at in list_doors(central)]
    if not as_json:
        shown = [(name, "yes" if allowed else "no", *rest) for name, allowed, *rest in rows]
        print_table(["Door", "Allowed", "Place", "Last sync"], shown)
        return
    for row in rows:
        print_json(dict(zip(["door", "allowed", "place", "last_sync"], row, strict=True)))


@app.command("make-key")
def make_key(file: Annotated[Path, typer.Argument(help="A new file for the key.")]) -> None:
    """Make the site key, with which doors share templates that the database cannot read.

    Example: rollmark central make-key site.key
    """
    from rollmark.records.sealing import create_key

    _refuse_existing(file)
    create_key(file)
    print(f"Copy {file} to every door, and never to the database server or a backup.")


def _refuse_existing(file: Path) -> None:
    if file.exists():
        raise InputError(f"{file} already exists, and may be in use. Choose another name.")
