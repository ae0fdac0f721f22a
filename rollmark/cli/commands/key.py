"""`rollmark key`."""

from dataclasses import asdict
from typing import Annotated

import typer

from rollmark.cli.console import JsonOption, operator, print_json
from rollmark.errors import InputError

app = typer.Typer(
    name="key",
    no_args_is_help=True,
    help="The key that seals templates, cards and PINs.\n\nExample: rollmark key reset --yes",
)


@app.command("reset")
def reset(
    yes: Annotated[bool, typer.Option("--yes", help="The old key is lost for good.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Start a new key in place of a lost one. The register, consents and accounts stay.

    Templates, cards, PINs and exam scripts go, as only the old key could open them. Stop the door
    first. What doors share returns at the next sync; other students enrol again.

    Example: rollmark key reset --yes
    """
    from rollmark.backup.keys import reset_key

    if not yes:
        raise InputError(
            "A new key keeps the register, but drops every template, card and PIN. "
            "If no copy of the old key can be found, add --yes."
        )
    done = reset_key(operator())
    if as_json:
        print_json(asdict(done) | {"key": str(done.key), "backup": str(done.backup)})
        return
    print(f"The new key is {done.key}. Keep a copy of it, apart from the backups.")
    print(f"Students to enrol again: {done.students:,}.")
    print(f"Cards and PINs to issue again: {done.cards_and_pins:,}.")
    print(f"Should the old key turn up, restore {done.backup} with it.")
