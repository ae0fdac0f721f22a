"""`rollmark clock`."""

from datetime import datetime
from typing import Annotated

import typer

from rollmark.cli.console import JsonOption, operator, print_json, print_table

app = typer.Typer(
    name="clock",
    help="""The kiosk's time, and check-ins held while it was unknown.

    Example: rollmark clock show""",
    no_args_is_help=True,
)

TIME_FORMATS = ["%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S"]
BatchArgument = Annotated[int, typer.Argument(help="Its number in `rollmark clock show`.")]


@app.command("show")
def show(as_json: JsonOption = False) -> None:
    """Say whether the time is known, and list the held check-ins that need placing.

    Example: rollmark clock show
    """
    from rollmark.appliance.clock_repair import count_held, unplaced
    from rollmark.records.times import iso_utc, local

    actor = operator()
    stamp, held, batches = actor.records.clock.stamp(), count_held(actor), unplaced(actor)
    if as_json:
        listed = [{"batch": b.id, "course": b.course, "students": b.students} for b in batches]
        now = iso_utc(stamp.at)
        print_json({"time": now, "known": stamp.trusted, "held": held, "batches": listed})
        return
    standing = "known" if stamp.trusted else "only a guess"
    print(f"The time is {standing}: {local(actor.records, stamp.at):%Y-%m-%d %H:%M %Z}.")
    print(f"Held check-ins: {held}.")
    if batches:
        print_table(
            ["Batch", "Course", "Clock showed", "Students"],
            (
                (
                    b.id,
                    b.course,
                    f"{local(actor.records, b.shown_at):%Y-%m-%d %H:%M}",
                    len(b.students),
                )
                for b in batches
            ),
        )


@app.command("set")
def set_time(
    now: Annotated[
        datetime, typer.Argument(formats=TIME_FORMATS, metavar="TIME", help="In the site's zone.")
    ],
) -> None:
    """Tell a kiosk with no time server the time. It holds until the next boot.

    Example: rollmark clock set "2026-10-05 09:14"
    """
    from rollmark.appliance.clock_repair import set_time

    actor = operator()
    at = now.replace(tzinfo=actor.records.settings.site.zone).timestamp()
    print(f"The time is set. Check-ins that became marks: {set_time(actor, at)}.")


@app.command("place")
def place(
    batch: BatchArgument,
    during: Annotated[
        datetime,
        typer.Argument(formats=TIME_FORMATS, metavar="TIME", help="Any time during the lecture."),
    ],
) -> None:
    """Put a batch of held check-ins into the lecture that its students came to.

    Example: rollmark clock place 12 "2026-10-05 09:15"
    """
    from rollmark.appliance import clock_repair
    from rollmark.errors import NotFoundError

    actor = operator()
    at = during.replace(tzinfo=actor.records.settings.site.zone).timestamp()
    for lecture in clock_repair.possible_lectures(actor, batch):
        if lecture.starts_at <= at < lecture.ends_at:
            made = clock_repair.place(actor, batch, lecture.id)
            print(f"Marks made in {lecture.course}: {made}.")
            return
    raise NotFoundError(f"The students of batch {batch} had no lecture at {during:%Y-%m-%d %H:%M}.")


@app.command("discard")
def discard(batch: BatchArgument) -> None:
    """Drop a batch of held check-ins that belongs to no lecture.

    Example: rollmark clock discard 12
    """
    from rollmark.appliance import clock_repair

    clock_repair.discard(operator(), batch)
    print(f"Batch {batch} was discarded.")
