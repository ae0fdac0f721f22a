"""One lecture: starting, watching, ending and cancelling it."""

import time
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
from rollmark.cli.lectures import LectureOption, describe, find_lecture, when
from rollmark.errors import InputError

if TYPE_CHECKING:
    from rollmark.records.database import Records
    from rollmark.records.register import RosterRow

app = typer.Typer(
    name="lecture",
    help="Start, watch, end or cancel a lecture.\n\nExample: rollmark lecture start --course CS101",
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
    from rollmark.records.audit import audit
    from rollmark.records.lectures import start_lecture

    records = open_records()
    lecture = start_lecture(records, course, minutes=minutes, group=group, title=title)
    audit(records, operator(), "started a lecture", lecture.id)
    print(f"{course} is open until {when(records, lecture.ends_at)}.")


@app.command("end")
def end(course: CourseOption, lecture: LectureOption = None) -> None:
    """Close the door on a lecture now. Whoever has no mark is then absent.

    Example: rollmark lecture end --course CS101
    """
    from rollmark.records.audit import audit
    from rollmark.records.lectures import end_lecture

    records = open_records()
    found = find_lecture(records, course, lecture)
    if found.starts_at > records.now() and not found.taken:
        raise InputError("That lecture has not begun. To call it off: rollmark lecture cancel")
    end_lecture(records, found.id)
    audit(records, operator(), "ended a lecture", found.id)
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
    from rollmark.records.audit import audit
    from rollmark.records.lectures import cancel_lecture

    records = open_records()
    found = find_lecture(records, course, lecture)
    cancel_lecture(records, found.id, not undo)
    done = "restored" if undo else "cancelled"
    audit(records, operator(), f"{done} a lecture", found.id)
    print(f"{done.capitalize()}: {describe(records, found)}.")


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

    from rollmark.records.lectures import get_lecture
    from rollmark.records.register import lecture_roster
    from rollmark.records.tables import fold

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
