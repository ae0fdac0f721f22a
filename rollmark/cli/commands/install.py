"""`rollmark install`."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command("install")
def install(
    camera: Annotated[str | None, typer.Option(help="The camera to use; default: auto.")] = None,
    pad: Annotated[str | None, typer.Option(help="The pad to use; default: screen.")] = None,
    screen: Annotated[bool, typer.Option(help="Show the door full-screen from boot.")] = True,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list the steps.")] = False,
    uninstall: Annotated[
        bool, typer.Option("--uninstall", help="Remove the services. Data and key stay.")
    ] = False,
    root: Annotated[
        Path, typer.Option(help="Install into a mounted system image, and start nothing.")
    ] = Path("/"),
) -> None:
    """Make this machine a kiosk: an account, device rules, the door, its screen and its timers.

    Example: rollmark install --pad evdev --dry-run
    """
    from rollmark.appliance import installation
    from rollmark.appliance.installed import HOME, KEY
    from rollmark.appliance.machine import Machine
    from rollmark.errors import InputError

    machine = Machine(root.resolve(), live=root.resolve() == Path("/"))
    devices = {name: value for name, value in (("camera", camera), ("pad", pad)) if value}
    if uninstall:
        steps = installation.uninstall_steps(machine)
    else:
        steps = installation.install_steps(machine, devices, screen=screen)
    obstacles = installation.obstacles(machine, screen=screen, uninstall=uninstall)
    if obstacles and not dry_run:
        raise InputError(f"{' '.join(obstacles)} Nothing was changed.")
    for warning in installation.screen_warnings(machine) if screen and not uninstall else []:
        print(f"Warning: {warning}")  # first, as the last step may take this console away
    for step in steps:
        print(step.says, flush=True)
        if not dry_run:
            step.do()
    if dry_run:
        print("Nothing was changed.", *(f"Before a real run: {o}" for o in obstacles), sep="\n")
    elif uninstall:
        print(f"Uninstalled. The data in {HOME} and the key {KEY} were kept.")
    else:
        print(f"Installed. Copy {KEY} to a safe place now: no backup can be restored without it.")
        print("Then check the kiosk with: sudo rollmark doctor")
