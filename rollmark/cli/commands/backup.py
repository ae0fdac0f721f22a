"""`rollmark backup`."""

from pathlib import Path
from typing import Annotated

import typer

from rollmark.cli.console import JsonOption, operator, print_json

app = typer.Typer()


@app.command("backup")
def backup(
    target: Annotated[
        Path | None,
        typer.Argument(help="A folder, or a file name ending in .db. Default: the backup folder."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Copy the database while the door works, check the copy, and drop the oldest copies.

    Example: rollmark backup /media/stick/rollmark
    """
    from rollmark.backup.actions import make_backup

    made = make_backup(operator(), target)
    if as_json:
        print_json({"file": str(made.file), "key": made.key and str(made.key)})
        return
    print(f"Backed up to {made.file}, and checked.")
    if made.key:
        print(f"A restore also needs the key, which no backup holds. Keep a copy of {made.key}.")
