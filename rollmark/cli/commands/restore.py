"""`rollmark restore`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from rollmark.cli.console import JsonOption, operator_name, print_json

app = typer.Typer()


@app.command("restore")
def restore(
    file: Annotated[Path, typer.Argument(help="A file that `rollmark backup` wrote.")],
    key: Annotated[
        Path | None, typer.Option(help="The kept rollmark.key; needed on a new machine.")
    ] = None,
    new_key: Annotated[
        bool,
        typer.Option("--new-key", help="The key is lost: leave out templates, cards and PINs."),
    ] = False,
    check: Annotated[bool, typer.Option("--check", help="Only check the file.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Put a backup in place of the database. Later marks, enrolments and withdrawals stay.

    Example: rollmark restore rollmark-3fa85f64-000031-2026-10-05.db --key rollmark.key
    """
    from rollmark.backup import restore
    from rollmark.backup.copies import verify_backup
    from rollmark.settings import load_settings

    if check:
        marks = verify_backup(file)
        if as_json:
            print_json({"marks": marks})
        else:
            print(f"{file} is sound. Marks in it: {marks:,}.")
        return
    restored = restore.restore(load_settings(), file, key=key, new_key=new_key, who=operator_name())
    if as_json:
        print_json(asdict(restored) | {"set_aside": list(map(str, restored.set_aside))})
        return
    print(f"Restored {file}. Marks in it: {restored.marks:,}.")
    if restored.later_marks:
        print(f"Marks made since, and kept: {restored.later_marks:,}.")
    if restored.erased:
        print(f"Templates erased or replaced since, and left out: {restored.erased:,}.")
    if restored.unexpired:
        print(f"Templates that had expired, and are back: {restored.unexpired:,}.")
        print("They expire again unless extended: see `rollmark expire --list`.")
    if restored.damaged:
        print("The database was damaged: check the marks and accounts changed since the backup.")
    if restored.unplaced_marks:
        print(f"Marks whose lecture or student could not be read: {restored.unplaced_marks:,}.")
    for kept in restored.set_aside:
        print(f"What it replaced is in {kept}. Delete that once all is well.")
