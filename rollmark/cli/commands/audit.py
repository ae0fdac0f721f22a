"""`rollmark audit`: who did what."""

from typing import Annotated

import typer

from rollmark.cli.console import JsonOption, open_records, print_json, print_table

app = typer.Typer()


@app.command("audit")
def audit(
    search: Annotated[str, typer.Option(help="Only entries that hold this text.")] = "",
    limit: Annotated[int, typer.Option(min=1, max=10**9, help="How many of the latest.")] = 100,
    json: JsonOption = False,
) -> None:
    """Show the audit trail, oldest first.

    Example: rollmark audit --search 0012345
    """
    from rollmark.records.audit_trail import audit_trail
    from rollmark.records.times import iso_utc, local

    records = open_records()
    entries = audit_trail(records, limit, search)[::-1]
    if not json:
        rows = [(f"{local(records, e.at):%Y-%m-%d %H:%M}", *e[2:]) for e in entries]
        print_table(["When", "Who", "Action", "Subject"], rows)
        return
    for entry in entries:
        print_json(entry._asdict() | {"at": iso_utc(entry.at)})
