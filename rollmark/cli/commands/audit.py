"""`rollmark audit`: who did what."""

from typing import Annotated

import typer

from rollmark.cli.console import JsonOption, operator, print_json, print_table

app = typer.Typer()


@app.command("audit")
def audit(
    search: Annotated[str, typer.Option(help="Words in the entry, or in a student's name.")] = "",
    limit: Annotated[int, typer.Option(min=1, max=10**9, help="How many of the latest.")] = 100,
    json: JsonOption = False,
) -> None:
    """Show the audit trail, oldest first.

    Example: rollmark audit --search 0012345
    """
    from rollmark.accounts.trail import read_trail
    from rollmark.cli.lectures import when
    from rollmark.records.times import iso_utc

    actor = operator()
    entries = read_trail(actor, limit, search)[::-1]
    if not json:
        rows = [
            (when(actor, e.at), e.who, e.action, f"{e.subject} {e.student_name or ''}", e.detail)
            for e in entries
        ]
        print_table(["When", "Who", "Action", "Subject", "Detail"], rows)
        return
    for entry in entries:
        print_json(entry._asdict() | {"at": iso_utc(entry.at)})
