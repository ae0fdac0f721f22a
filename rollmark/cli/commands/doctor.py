"""`rollmark doctor`."""

import sys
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
    try_out: Annotated[
        bool,
        typer.Option(
            "--try", help="Use the camera, a head turn, the pad and a card yourself, step by step."
        ),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Check camera, pad, screen, fonts, models, speed, database, clock, disk, backups and sync.

    Example: rollmark doctor --pad topaz:/dev/ttyUSB0
    """
    from rollmark.appliance.doctor import examine
    from rollmark.settings import load_settings

    settings = load_settings()
    if try_out:  # the report comes whole at the end, apart from the instructions
        from rollmark.appliance.tryout import try_devices

        checks = iter(list(try_devices(settings, _instruct, sys.stdin, camera=camera, pad=pad)))
        _instruct("\nNothing was kept. The report has no picture, signature or card number.\n")
    else:
        checks = examine(settings, camera=camera, pad=pad)
    failed = []
    for check in checks:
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


def _instruct(words: str) -> None:
    print(words, file=sys.stderr, flush=True)
