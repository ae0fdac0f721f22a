"""`rollmark backup`."""

from pathlib import Path
from typing import Annotated

import typer

from rollmark.cli.console import JsonOption, open_records, print_json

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
    from rollmark.backup.copies import back_up, write_backup
    from rollmark.records.sealing import key_path

    records = open_records()
    if target and target.suffix in (".db", ".sqlite") and not target.is_dir():
        write_backup(records, file := target)
    else:
        file = back_up(records, target)
    key = key_path(records.settings) if records.fact("key") else None
    if as_json:
        print_json({"file": str(file), "key": key and str(key)})
        return
    print(f"Backed up to {file}, and checked.")
    if key:
        print(f"A restore also needs the key, which no backup holds. Keep a copy of {key}.")
