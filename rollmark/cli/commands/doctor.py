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
    for finding in examine(load_settings(), camera=camera, pad=pad):
        if finding.state == "failed":
            failed.append(finding.check)
        if as_json:
            print_json(asdict(finding))
        else:
            print(f"{finding.state:8} {finding.check:10} {finding.detail}", flush=True)
            if finding.fix:
                print(f"{'':19} Fix: {finding.fix}")
    if failed:
        raise RollmarkError(f"These checks failed: {', '.join(dict.fromkeys(failed))}.")
