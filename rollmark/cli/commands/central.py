"""`rollmark central`: looking after the PostgreSQL database that doors share."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from rollmark.atomic import replacing
from rollmark.cli.console import JsonOption, print_json
from rollmark.errors import InputError, NotFoundError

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
PasswordFile = Annotated[Path, typer.Option(help="A new file for its password.")]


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
    password_file: PasswordFile,
) -> None:
    """Give a door a role of its own, or a new password for the one it has.

    Example: rollmark central add-door postgresql:///rollmark b201 --password-file b201.password
    """
    _add(url, door, password_file, office=False)


@app.command("add-office")
def add_office(
    url: Url,
    name: Annotated[str, typer.Argument(help="The office's name, such as records.")],
    password_file: PasswordFile,
) -> None:
    """Give an office a role: a door's, which may also make administrators at every door.

    Example: rollmark central add-office postgresql:///rollmark records --password-file records.pw
    """
    _add(url, name, password_file, office=True)


def _add(url: str, door: str, password_file: Path, *, office: bool) -> None:
    from rollmark.sync.postgresql import administration
    from rollmark.sync.postgresql.connection import connect

    _refuse_existing(password_file)
    with replacing(password_file, private=True) as scratch, connect(url) as central:
        password = administration.add_door(central, door, office=office)
        scratch.write_text(password + "\n", encoding="ascii")
        role = administration.door_role(central, door)
    kind = "office" if office else "door"
    print(f"The {kind}'s role is {role}. Move {password_file} to the {kind}.")


@app.command("revoke-door")
def revoke_door(url: Url, door: Door) -> None:
    """Shut out a door that was retired. Its marks stay. For a stolen one, see replace-key.

    Example: rollmark central revoke-door postgresql:///rollmark b201
    """
    from rollmark.sync.postgresql import administration
    from rollmark.sync.postgresql.connection import connect

    with connect(url) as central:
        administration.revoke_door(central, door)
    print(f"Door {door} can no longer connect.")


@app.command()
def doors(url: Url, as_json: JsonOption = False) -> None:
    """List the doors, with when each last synced and its faults.

    Example: rollmark central doors postgresql:///rollmark
    """
    from rollmark.cli.door_states import print_doors
    from rollmark.sync.postgresql.administration import require_current
    from rollmark.sync.postgresql.connection import connect
    from rollmark.sync.postgresql.reporting import door_states

    with connect(url) as central:
        require_current(central)
        print_doors(door_states(central), as_json)


@app.command("make-key")
def make_key(file: Annotated[Path, typer.Argument(help="A new file for the key.")]) -> None:
    """Make the site key, with which doors share what the database must not read.

    Example: rollmark central make-key site.key
    """
    from rollmark.records.sealing import create_key

    _refuse_existing(file)
    create_key(file)
    print(f"Copy {file} to every door, and never to the database server or a backup.")


@app.command("replace-key")
def replace_key(
    url: Url,
    new: Annotated[Path, typer.Option(help="A file for the new key. One that exists is used.")],
    old: Annotated[Path | None, typer.Option(help="The site key that the doors use now.")] = None,
    revoke: Annotated[
        list[str] | None,
        typer.Option(metavar="DOOR", help="A stolen door, to shut out first. May be repeated."),
    ] = None,
    old_is_lost: Annotated[
        bool,
        typer.Option("--old-is-lost", help="Drop what it sealed, for the doors to send again."),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Replace the site key, as after a theft. Nobody enrols again.

    Every door that is not revoked takes the new key at its next sync.

    Example: rollmark central replace-key postgresql:///uni --revoke b201 --old a.key --new b.key
    """
    from rollmark.records.sealing import Key, create_key
    from rollmark.sync.postgresql.connection import connect
    from rollmark.sync.postgresql.site_key import replace_site_key

    if old_is_lost == bool(old):
        raise InputError("Give the present site key with --old, or else say --old-is-lost.")
    old_key, is_made = Key(old) if old else None, not new.exists()
    with connect(url) as central:
        if is_made:  # before anything is sealed with it
            create_key(new)
        try:
            done = replace_site_key(central, old_key, Key(new), revoke or ())
        except (InputError, NotFoundError):
            if is_made:
                new.unlink()
            raise
    if as_json:
        print_json(asdict(done))
    else:
        print(*done.told(), f"Keep {new} for doors that you add later.", sep="\n")


def _refuse_existing(file: Path) -> None:
    if file.exists():
        raise InputError(f"{file} already exists, and may be in use. Choose another name.")
