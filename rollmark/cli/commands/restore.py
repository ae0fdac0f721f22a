"""`rollmark restore`."""

from pathlib import Path
from typing import Annotated

import typer

from rollmark.cli.console import operator

app = typer.Typer()


@app.command("restore")
def restore(
    file: Annotated[Path, typer.Argument(help="A file that `rollmark backup` wrote.")],
    key: Annotated[
        Path | None, typer.Option(help="The kept rollmark.key; needed on a new machine.")
    ] = None,
    check: Annotated[bool, typer.Option("--check", help="Only check the file.")] = False,
) -> None:
    """Put a backup in place of the database. Later marks stay, and erased templates stay erased.

    Example: rollmark restore rollmark-3fa85f64-000031-2026-10-05.db --key rollmark.key
    """
    from rollmark.records import backup, restore
    from rollmark.settings import load_settings

    if check:
        print(f"{file} is sound. Marks in it: {backup.verify_backup(file):,}.")
        return
    restored = restore.restore(load_settings(), file, key=key, who=operator())
    print(f"Restored {file}. Marks in it: {restored.marks:,}.")
    if restored.later_marks:
        print(f"Marks made since, and kept: {restored.later_marks:,}.")
    if restored.erased:
        print(f"Templates erased or replaced since, and left out: {restored.erased:,}.")
    for kept in restored.set_aside:
        print(f"What it replaced is in {kept}. Delete that once all is well.")
