"""One lecture: starting, watching, ending, moving and cancelling it, and whether it was taken."""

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
    from rollmark.reports.owing import Column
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
    """Start a lecture now. If the class has one at this time, that one opens here.

    Example: rollmark lecture start --course CS101 --minutes 90
    """
    from rollmark.teaching import lectures

    actor = operator()
    lecture = lectures.start(actor, course, minutes=minutes, group=group, title=title)
    print(f"{lecture.course} is open until {when(actor, lecture.ends_at)}.")
    if not lecture.on_the_spot:
        print(f"It is the timetable's lecture: {describe(actor, lecture)}.")


@app.command("end")
def end(course: CourseOption, lecture: LectureOption = None) -> None:
    """Close the door on a lecture now. If anybody came, whoever has no mark is then absent.

    Example: rollmark lecture end --course CS101
    """
    from rollmark.teaching import lectures

    actor = operator()
    found = find_lecture(actor, course, lecture)
    ended, now = lectures.end(actor, found.id), actor.records.now()
    print(
        f"{'Ended' if ended.ends_at <= now else 'Left to the timetable'}: {describe(actor, found)}."
    )
    if ended.is_in_question(now):
        print("Nobody came, so it counts against nobody. If it should: rollmark lecture taken")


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
    found = find_lecture(actor, course, lecture, cancelled=undo)
    lectures.cancel(actor, found.id, not undo)
    print(f"{'Restored' if undo else 'Cancelled'}: {describe(actor, found)}.")


@app.command("not-taken")
def not_taken(
    course: CourseOption, lecture: LectureOption = None, as_json: JsonOption = False
) -> None:
    """Say that attendance was not taken, so that having no mark is no absence.

    Example: rollmark lecture not-taken --course CS101 --lecture 2026-10-05
    """
    _say_taken(course, lecture, False, as_json)


@app.command("taken")
def taken(course: CourseOption, lecture: LectureOption = None, as_json: JsonOption = False) -> None:
    """Say that attendance was taken, so that whoever has no mark is absent, even if all are.

    Example: rollmark lecture taken --course CS101 --lecture 2026-10-05
    """
    _say_taken(course, lecture, True, as_json)


def _say_taken(course: str, lecture: str | None, was: bool, as_json: bool) -> None:
    from rollmark.teaching import lectures

    actor = operator()
    found = find_lecture(actor, course, lecture)
    lectures.say_taken(actor, found.id, was)
    if as_json:
        print_json({"lecture": found.id, "taken": was})
    else:
        print(f"Attendance was {'' if was else 'not '}taken: {describe(actor, found)}.")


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
    starts, ends = time_of_day(start), time_of_day(end)
    moved, joined = lectures.edit(
        actor, found.id, day=day.date(), starts=starts, ends=ends, title=title or None, room=room
    )
    print(f"Moved to: {describe(actor, moved)}.", *[lectures.JOINED] * joined)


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
    from rollmark.reports.actions import show_lecture
    from rollmark.searching import matcher

    actor = operator()
    found = find_lecture(actor, course, lecture)
    shown: set[RosterRow] = set()
    wanted = matcher(search)
    while True:
        over = own_lecture(actor, found.id).ends_at <= actor.records.now()
        view = show_lecture(actor, found.id)
        rows = view.rows
        news = [
            row
            for row in rows
            if row not in shown and wanted(f"{row.student.id} {row.student.name}")
        ]
        if news:
            _print_rows(actor, news, view.column, as_json)
        if not as_json and (news or not watch):
            counts = Counter(row.status for row in rows)
            totals = ", ".join(f"{count} {status}" for status, count in counts.items())
            print(f"{describe(actor, found)}: {totals or 'nobody is expected'}.", flush=True)
        if over or not watch:
            return
        shown = set(rows)
        time.sleep(WATCH_EVERY_S)


def _print_rows(actor: "Actor", rows: "list[RosterRow]", column: "Column", as_json: bool) -> None:
    from rollmark.records.times import iso_utc
    from rollmark.teaching.marks import mark_conflicts

    table, conflicts = [], mark_conflicts(actor, column.lecture.id)
    for student, status, mark in rows:
        method, confidence = (mark.method, mark.confidence) if mark else (None, None)
        counted_at, own = column.counted_at.get(student.id), column.stands_in_for.get(student.id)
        if as_json:
            about = {"id": student.id, "name": student.name, "status": status}
            how = {"at": mark and iso_utc(mark.at), "method": method, "confidence": confidence}
            links = {"counted_at": counted_at and counted_at.id, "stands_in_for": own and own.id}
            print_json(about | how | links | {"conflict": student.id in conflicts})
        else:
            share = None if confidence is None else f"{confidence:.1%}"
            notes = [
                counted_at and f"at {describe(actor, counted_at)}",
                own and f"in place of {describe(actor, own)}",
                student.id in conflicts and "conflict: see rollmark mark conflicts",
            ]
            how_marked = mark and when(actor, mark.at), method, share
            note = "; ".join(each for each in notes if each)
            table.append((student.id, student.name, status, *how_marked, note))
    if table:
        print_table(["ID", "Name", "Status", "Marked", "Method", "Confidence", ""], table)
