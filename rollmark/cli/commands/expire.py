from dataclasses import asdict

import typer

from rollmark.cli.console import JsonOption, operator, print_json
from rollmark.errors import InputError

app = typer.Typer()


@app.command("expire")
def expire(as_json: JsonOption = False) -> None:
    """Erase templates, review pictures and attendance that are past their term.

    Example: rollmark expire
    """
    from rollmark.appliance import expiry

    expired = expiry.expire(operator())
    if expired is None:
        raise InputError("Nothing was erased, because this kiosk does not know the time.")
    if as_json:
        print_json(asdict(expired))
    else:
        print("Erased:", ", ".join(f"{count} {name}" for name, count in asdict(expired).items()))
