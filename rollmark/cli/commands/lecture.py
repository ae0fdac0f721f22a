"""One lecture: starting, watching, ending, moving and cancelling it."""

import time
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from rollmark.cli.console import (
    CourseOption,
    JsonOption,
    open_records,
    operator,
    print_json,
    print_table,
)
from rollmark.cli.lectures import DAY, LectureOption, describe, find_lecture, when

if TYPE_CHECKING:
    from rollmark.records.database import Records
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
    from rollmark.records import lecturing

    records = open_records()
    lecture = lecturing.start(
        records, course, minutes=minutes, group=group, title=title, who=operator()
    )
    print(f"{course} is open until {when(records, lecture.ends_at)}.")


@app.command("end")
def end(course: CourseOption, lecture: LectureOption = None) -> None:
    """Close the door on a lecture now. Whoever has no mark is then absent.

    Example: rollmark lecture end --course CS101
    """
    from rollmark.records import lecturing

    records = open_records()
    found = find_lecture(records, course, lecture)
    lecturing.end(records, found, who=operator())
    print(f"Ended: {describe(records, found)}.")


@app.command("cancel")
def cancel(
    course: CourseOption,
    lecture: LectureOption = None,
    undo: Annotated[bool, typer.Option("--undo", help="Bring it back.")] = False,
) -> None:
    """Cancel a lecture, so that it counts against nobody. Its marks are kept.

    Example: rollmark lecture cancel --course CS101 --lecture 2026-10-05
    """
    from rollmark.records import lecturing

    records = open_records()
    found = find_lecture(records, course, lecture)
    lecturing.cancel(records, found, not undo, who=operator())
    print(f"{'Restored' if undo else 'Cancelled'}: {describe(records, found)}.")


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
    from rollmark.importing.tables.dates import time_of_day
    from rollmark.records import lecturing

    records = open_records()
    found = find_lecture(records, course, lecture)
    found = replace(found, room=found.room if room is None else room, title=title or found.title)
    times = day.date(), time_of_day(start), time_of_day(end)
    print(f"Moved to: {describe(records, lecturing.move(records, found, *times, who=operator()))}.")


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

    from rollmark.importing.tables import fold
    from rollmark.records.lectures import get_lecture
    from rollmark.reports.register import lecture_roster

    records = open_records()
    found = find_lecture(records, course, lecture)
    shown: set[RosterRow] = set()
    while True:
        over = get_lecture(records, found.id).ends_at <= records.now()
        rows = lecture_roster(records, found.id)
        news = [
            row
            for row in rows
            if row not in shown and fold(search) in fold(f"{row.student.id} {row.student.name}")
        ]
        if news:
            _print_rows(records, news, as_json)
        if not as_json and (news or not watch):
            counts = Counter(row.status for row in rows)
            totals = ", ".join(f"{count} {status}" for status, count in counts.items())
            print(f"{describe(records, found)}: {totals or 'nobody is expected'}.", flush=True)
        if over or not watch:
            return
        shown = set(rows)
        time.sleep(WATCH_EVERY_S)


def _print_rows(records: "Records", rows: "list[RosterRow]", as_json: bool) -> None:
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
            at = when(records, mark.at) if mark else None
            table.append((student.id, student.name, status, at, method, share))
    if table:
        print_table(["ID", "Name", "Status", "Marked", "Method", "Confidence"], table)
