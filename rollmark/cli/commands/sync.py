"""`rollmark sync`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from rollmark.cli.console import JsonOption, operator, print_json
from rollmark.errors import SyncError

if TYPE_CHECKING:
    from rollmark.sync.campus import Fault

app = typer.Typer()


@app.command("sync")
def sync_command(
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check each target and say what waits for it.")
    ] = False,
    only: Annotated[
        str | None, typer.Option(metavar="TARGET", help="folder, postgresql or moodle.")
    ] = None,
    again: Annotated[
        bool, typer.Option("--again", help="Send everything, not only what is new.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Send what is new to the central records: a folder, PostgreSQL, Moodle.

    It is safe to repeat, to interrupt and to run beside a busy door.

    Example: rollmark sync --dry-run
    """
    from rollmark.sync.actions import run_sync

    actor, problems = operator(), []

    def faults() -> "list[Fault]":
        from rollmark.appliance.door_faults import own_faults, running_door

        return own_faults(actor, running_door(actor.records.settings))

    for outcome in run_sync(actor, only=only, again=again, dry_run=dry_run, faults=faults):
        if outcome.error:
            problems.append(f"{outcome.target}: {outcome.error}")
        if as_json:
            print_json(asdict(outcome))
            continue
        marks = f"{outcome.marks:,} new mark{'' if outcome.marks == 1 else 's'}"
        if outcome.error:
            print(f"{outcome.target}: failed")
        else:
            print(f"{outcome.target}: {marks} {'to send' if dry_run else 'sent'}")
        for note in outcome.notes:
            print(f"  {note}", flush=True)
    if problems:
        raise SyncError(" ".join(problems))
