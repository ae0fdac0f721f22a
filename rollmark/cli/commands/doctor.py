"""`rollmark doctor`."""

from dataclasses import asdict
from typing import Annotated

import typer

from rollmark.cli.console import JsonOption, print_json
from rollmark.errors import RollmarkError

app = typer.Typer()


@app.command("doctor")
def doctor(
    camera: Annotated[str | None, typer.Option(help="Try this camera instead.")] = None,
    pad: Annotated[str | None, typer.Option(help="Try this pad instead.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Check camera, pad, models, speed, database, clock, disk, backups and sync.

    Example: rollmark doctor --pad topaz:/dev/ttyUSB0
    """
    from rollmark.appliance.doctor import examine
    from rollmark.settings import load_settings

    failed = []
    for check in examine(load_settings(), camera=camera, pad=pad):
        if check.state == "failed":
            failed.append(check.check)
        if as_json:
            print_json(asdict(check))
        else:
            print(f"{check.state:8} {check.check:10} {check.detail}", flush=True)
            if check.fix:
                print(f"{'':19} Fix: {check.fix}")
    if failed:
        raise RollmarkError(f"These checks failed: {', '.join(dict.fromkeys(failed))}.")
