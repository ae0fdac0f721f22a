"""`rollmark office`: every door, as this machine last heard of them."""

import typer

from rollmark.cli.console import JsonOption, operator, print_json, print_table

app = typer.Typer(
    name="office",
    help="Every door, as of this machine's last sync.\n\nExample: rollmark office doors",
    no_args_is_help=True,
)


@app.command()
def doors(as_json: JsonOption = False) -> None:
    """List each door's last sync and faults, this machine's first.

    Example: rollmark office doors --json
    """
    from rollmark.appliance.door_faults import own_faults, running_door
    from rollmark.cli.door_states import print_doors
    from rollmark.sync.office import show_doors

    actor = operator()
    found = show_doors(actor, own_faults(actor, running_door(actor.records.settings)))
    print_doors([found.own, *found.others], as_json)


@app.command()
def reviews(as_json: JsonOption = False) -> None:
    """List the students who wait for a lecturer, at any door.

    Example: rollmark office reviews --json
    """
    from rollmark.records.times import iso_utc, local
    from rollmark.sync.office import waiting_everywhere

    actor = operator()
    waiting = waiting_everywhere(actor)
    if not as_json:
        rows = [
            (
                *(f"{local(actor.records, each.at):%Y-%m-%d %H:%M}", each.door),
                *(each.lecture.course, each.student.id, each.student.name, each.cause),
            )
            for each in waiting
        ]
        print_table(["Since", "Door", "Course", "Student", "Name", "Why"], rows)
        return
    for each in waiting:
        print_json(
            {"door": each.door, "course": each.lecture.course, "lecture": each.lecture.id}
            | {"student": each.student.id, "name": each.student.name, "at": iso_utc(each.at)}
            | {"cause": each.cause, "attempts": each.attempts}
        )
