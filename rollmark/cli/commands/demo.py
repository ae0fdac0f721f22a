from functools import partial
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command("demo")
def demo(
    headless: Annotated[
        bool, typer.Option("--headless", help="No screens and no waiting: print each outcome.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.xlsx", help="Save the register.")
    ] = None,
) -> None:
    """Play a sample lecture through the real door. It needs no hardware and leaves your data alone.

    Example: rollmark demo --headless --out register.xlsx
    """
    from rollmark.demo.show import run_demo

    say = partial(print, flush=True)
    if headless:
        run_demo(say, None, out)
    else:
        from rollmark.web.demo import with_screens

        run_demo(say, with_screens, out)
