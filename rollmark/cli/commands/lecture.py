"""One lecture: starting, watching, ending, moving and cancelling it."""

import time
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from rollmark.cli.console import (
    CourseOption,
    JsonOption,
    operator,
    print_json,
    print_table,
)
from rollmark.cli.lectures import DAY, LectureOption, describe, find_lecture, when

if TYPE_CHECKING:
    from rollmark.accounts.actor import Actor
    from rollmark.reports.register import RosterRow

app = typer.Typer(
    name="lecture",
    help="Start, watch, end, move or cancel.\n\nExample: rollmark lecture start --course CS101",
    no_args_is_help=True,
)

WATCH_EVERY_S = 1


@app.command("start")
def start(
    course: CourseOption,
    minutes: Annotated[int, typer.Option(help="How long the door stays open.")] = 60,
    group: Annotated[str, typer.Option(help="Default: the whole course.")] = "",
    title: Annotated[str, typer.Option(help="Shown at the door.")] = "",
) -> None:
    """Start a lecture now, with or without a timetable.

    Example: rollmark lecture start --course CS101 --minutes 90
    """
    from rollmark.teaching import lectures

    actor = operator()
    lecture = lectures.start(actor, course, minutes=minutes, group=group, title=title)
    print(f"{course} is open until {when(actor, lecture.ends_at)}.")


@app.command("end")
def end(course: CourseOption, lecture: LectureOption = None) -> None:
    """Close the door on a lecture now. Whoever has no mark is then absent.

    Example: rollmark lecture end --course CS101
    """
    from rollmark.teaching import lectures

    actor = operator()
    found = find_lecture(actor, course, lecture)
    lectures.end(actor, found.id)
    print(f"Ended: {describe(actor, found)}.")


@app.command("cancel")
def cancel(
    course: CourseOption,
    lecture: LectureOption = None,
    undo: Annotated[bool, typer.Option("--undo", help="Bring it back.")] = False,
) -> None:
    """Cancel a lecture, so that it counts against nobody. Its marks are kept.

    Example: rollmark lecture cancel --course CS101 --lecture 2026-10-05
    """
    from rollmark.teaching import lectures

    actor = operator()
    found = find_lecture(actor, course, lecture)
    lectures.cancel(actor, found.id, not undo)
    print(f"{'Restored' if undo else 'Cancelled'}: {describe(actor, found)}.")


@app.command("move")
def move(
    day: Annotated[datetime, typer.Argument(formats=DAY, metavar="DAY", help="As 2026-10-07.")],
    start: Annotated[str, typer.Argument(help="Such as 9:00.")],
    end: Annotated[str, typer.Argument(help="Such as 10:30.")],
    course: CourseOption,
    lecture: LectureOption = None,
    room: Annotated[str | None, typer.Option(help="Default: the same room.")] = None,
    title: Annotated[str | None, typer.Option(help="Default: the same title.")] = None,
) -> None:
    """Move one lecture to another time or room. Its marks go with it.

    Example: rollmark lecture move 2026-10-07 14:00 16:00 --course CS101 --lecture 2026-10-05
    """
    from rollmark.importing.tables.times import time_of_day
    from rollmark.teaching import lectures

    actor = operator()
    found = find_lecture(actor, course, lecture)
    times = day.date(), time_of_day(start), time_of_day(end)
    moved = lectures.move(actor, found.id, *times, title=title or None, room=room)
    print(f"Moved to: {describe(actor, moved)}.")


@app.command("show")
def show(
    course: CourseOption,
    lecture: LectureOption = None,
    search: Annotated[str, typer.Option(help="Part of a name or an id.")] = "",
    watch: Annotated[bool, typer.Option("--watch", help="Print changes until it ends.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Show who is at a lecture, when they came and how they were marked.

    Example: rollmark lecture show --course CS101 --watch
    """
    from collections import Counter

    from rollmark.accounts.permissions import own_lecture
    from rollmark.reports.actions import show_roster
    from rollmark.searching import matcher

    actor = operator()
    found = find_lecture(actor, course, lecture)
    shown: set[RosterRow] = set()
    wanted = matcher(search)
    while True:
        over = own_lecture(actor, found.id).ends_at <= actor.records.now()
        rows = show_roster(actor, found.id)
        news = [
            row
            for row in rows
            if row not in shown and wanted(f"{row.student.id} {row.student.name}")
        ]
        if news:
            _print_rows(actor, news, as_json)
        if not as_json and (news or not watch):
            counts = Counter(row.status for row in rows)
            totals = ", ".join(f"{count} {status}" for status, count in counts.items())
            print(f"{describe(actor, found)}: {totals or 'nobody is expected'}.", flush=True)
        if over or not watch:
            return
        shown = set(rows)
        time.sleep(WATCH_EVERY_S)


def _print_rows(actor: "Actor", rows: "list[RosterRow]", as_json: bool) -> None:
    from rollmark.records.times import iso_utc

    table = []
    for student, status, mark in rows:
        method, confidence = (mark.method, mark.confidence) if mark else (None, None)
        if as_json:
            about = {"id": student.id, "name": student.name, "status": status}
            at = iso_utc(mark.at) if mark else None
            print_json({**about, "at": at, "method": method, "confidence": confidence})
        else:
            share = None if confidence is None else f"{confidence:.1%}"
            at = when(actor, mark.at) if mark else None
            table.append((student.id, student.name, status, at, method, share))
    if table:
        print_table(["ID", "Name", "Status", "Marked", "Method", "Confidence"], table)
