"""When a course's lectures are."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rollmark.cli.console import (
    CourseOption,
    JsonOption,
    operator,
    print_json,
    print_table,
)
from rollmark.cli.lectures import DAY, SHORT_ID, describe, when
from rollmark.cli.questions import (
    BlankOption,
    ColumnOption,
    DatesOption,
    DryRunOption,
    EncodingOption,
    ListedAsOption,
    OnlyCourseOption,
    OptionalColumnOption,
    SheetOption,
    asking,
    print_ending,
)
from rollmark.errors import InputError

if TYPE_CHECKING:
    from rollmark.accounts.actor import Actor
    from rollmark.importing.questions import Answers
    from rollmark.importing.timetables import Timetable, TimetableChanges
    from rollmark.records.lectures import Lecture

app = typer.Typer(
    name="timetable",
    help="Import and list lectures.\n\nExample: rollmark timetable list --course CS101",
    no_args_is_help=True,
)


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="iCalendar, CSV, XLSX, XLS or ODS.")],
    course: OnlyCourseOption = None,
    add: Annotated[bool, typer.Option("--add", help="Keep lectures that the file lacks.")] = False,
    dry_run: DryRunOption = False,
    match: Annotated[str | None, typer.Option(help="Only events with this in the title.")] = None,
    group: Annotated[str, typer.Option(help="The lectures are for this group alone.")] = "",
    zone: Annotated[
        str | None, typer.Option(help="For times that name no zone. Default: the site's.")
    ] = None,
    from_: Annotated[
        str | None,
        typer.Option("--from", metavar="YYYY-MM-DD", help="The first day, if the file lacks it."),
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="YYYY-MM-DD", help="The last day of an endless series.")
    ] = None,
    dates: DatesOption = None,
    hours: Annotated[
        str | None, typer.Option(metavar="12-hour|24-hour", help="How to read 2:00.")
    ] = None,
    repeat: Annotated[
        str | None,
        typer.Option(metavar="once|weekly|weekdays|daily", help="Where a row does not say."),
    ] = None,
    blank_dates: BlankOption = None,
    blank_times: BlankOption = None,
    section: Annotated[
        str | None,
        typer.Option(help="Which of the groups that the roster lacks is the class; * or as-named."),
    ] = None,
    sheet: SheetOption = None,
    encoding: EncodingOption = None,
    date_column: ColumnOption = None,
    last_date_column: ColumnOption = None,
    days_column: ColumnOption = None,
    start_column: ColumnOption = None,
    end_column: ColumnOption = None,
    duration_column: ColumnOption = None,
    title_column: ColumnOption = None,
    room_column: ColumnOption = None,
    group_column: ColumnOption = None,
    course_column: OptionalColumnOption = None,
    lecturer_column: OptionalColumnOption = None,
    listed_as: ListedAsOption = None,
    blank_courses: BlankOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make each course's lectures those of a file. A moved lecture keeps its marks.

    Example: rollmark timetable import autumn.ics --course CS101
    """
    from rollmark.importing.courses import site_catalogue
    from rollmark.importing.timetables import read_timetable

    actor = operator()

    def work(answers: "Answers") -> None:
        site_zone, wanted = actor.records.settings.site.zone, site_catalogue(actor, course)
        timetable = read_timetable(file, site_zone, course=wanted, answers=answers)
        _apply(actor, timetable, add, dry_run, as_json)

    options = {
        "match": match,
        "group": group,
        "zone": zone,
        "from": from_,
        "until": until,
        "dates": dates,
        "hours": hours,
        "repeat": repeat,
        "blank-dates": blank_dates,
        "blank-times": blank_times,
        "section": section,
        "sheet": sheet,
        "encoding": encoding,
        "date-column": date_column,
        "last-date-column": last_date_column,
        "days-column": days_column,
        "start-column": start_column,
        "end-column": end_column,
        "duration-column": duration_column,
        "title-column": title_column,
        "room-column": room_column,
        "group-column": group_column,
        "course-column": course_column,
        "lecturer-column": lecturer_column,
        "listed-as": listed_as,
        "blank-courses": blank_courses,
    }
    asking(work, options)


@app.command("weekly")
def weekly_(
    days: Annotated[str, typer.Argument(help="Such as Mon, Mon,Thu or Mon-Fri.")],
    start: Annotated[str, typer.Argument(help="Such as 9:00.")],
    end: Annotated[str, typer.Argument(help="Such as 10:30.")],
    course: CourseOption,
    first: Annotated[datetime, typer.Option("--from", formats=DAY, help="The term's first day.")],
    last: Annotated[datetime, typer.Option("--until", formats=DAY, help="The term's last day.")],
    title: Annotated[str, typer.Option(help="Shown at the door.")] = "",
    room: Annotated[str, typer.Option(help="Only the doors of these rooms open them.")] = "",
    group: Annotated[str, typer.Option(help="Default: the whole course.")] = "",
    every: Annotated[int, typer.Option(help="2 for every other week.")] = 1,
    skip: Annotated[
        list[datetime] | None,
        typer.Option(formats=DAY, help="Another day off; repeat for several."),
    ] = None,
    dry_run: DryRunOption = False,
) -> None:
    """Add lectures that repeat every week, except on holidays.

    Example: rollmark timetable weekly Mon 9 11 --course C --from 2026-10-05 --until 2026-12-18
    """
    from rollmark.importing.tables.times import typed_times
    from rollmark.importing.tables.weekdays import weekdays
    from rollmark.importing.timetables import for_course, weekly

    starts, ends = typed_times(start, end)
    if not (named := weekdays(days)):
        raise InputError(f"{days} is not a list of weekdays, such as Mon,Thu.")
    actor = operator()
    slots = weekly(
        named,
        *(starts, ends, first.date(), last.date(), actor.records.settings.site.zone),
        title=title,
        room=room,
        group=group,
        every=every,
        skip=[day.date() for day in skip or ()],
    )
    _apply(actor, for_course(actor, course, slots), True, dry_run)


@app.command("list")
def list_(
    course: CourseOption,
    term: Annotated[str, typer.Option(metavar="NAME", help="Only this term's.")] = "all",
    as_json: JsonOption = False,
) -> None:
    """List a course's lectures in time order. JSON has UTC times and leaves out the cancelled.

    Example: rollmark timetable list --course CS101 --json
    """
    from rollmark.records.times import iso_utc
    from rollmark.reports.actions import show_period
    from rollmark.reports.periods import Asked
    from rollmark.teaching.lectures import course_lectures, room_warning

    actor = operator()
    since, until = show_period(actor, Asked(term)).days.times(actor.records.settings.site.zone)
    lectures = [each for each in course_lectures(actor, course) if since <= each.starts_at < until]
    if as_json:
        for lecture in lectures:
            if not lecture.cancelled:
                times = {"start": iso_utc(lecture.starts_at), "end": iso_utc(lecture.ends_at)}
                print_json({**times, "title": lecture.title or None, "room": lecture.room or None})
        return
    rows = [
        (
            *(each.id[:SHORT_ID], when(actor, each.starts_at), when(actor, each.ends_at)[-5:]),
            *(each.title, each.room, each.group, _state(each, actor.records.now())),
        )
        for each in lectures
    ]
    print_table(["ID", "Starts", "Ends", "Title", "Room", "Group", ""], rows)
    if warning := room_warning(actor, [course]):
        print(warning)


def _state(lecture: "Lecture", now: float) -> str:
    return "cancelled" if lecture.cancelled else "nobody came" * lecture.is_in_question(now)


def _apply(
    actor: "Actor", timetable: "Timetable", add: bool, dry_run: bool, as_json: bool = False
) -> None:
    from rollmark.importing.timetables import import_timetables, preview_timetables

    found = (preview_timetables if dry_run else import_timetables)(actor, timetable, add=add)
    several, notes = len(found.courses) > 1, found.notes
    for code, changes in found.courses.items():
        if as_json:
            lists = ("added", "moved", "cancelled", "kept")
            counts = {what: len(getattr(changes, what)) for what in lists}
            rest = {"unchanged": changes.unchanged, "lecturers": changes.course.lecturers}
            print_json({"course": code, **counts, **rest, "notes": notes + changes.notes})
            notes = []  # the file's own are given once
            continue
        if dry_run or not several:
            _print_lectures(actor, f"{code} " * several, changes)
        notes = notes + [f"{code}: " * several + note for note in changes.notes]
    if not as_json:
        print_ending(timetable.columns, notes, found.lines, dry_run)


def _print_lectures(actor: "Actor", course: str, changes: "TimetableChanges") -> None:
    from rollmark.importing.timetables import differences

    lists = {"added": changes.added, "cancelled": changes.cancelled, "kept": changes.kept}
    for what, lectures in lists.items():
        for lecture in lectures:
            print(f"  {course}{what}: {describe(actor, lecture)}")
    for old, new in changes.moved:
        what = "changed" if old.starts_at == new.starts_at else "moved"
        print(f"  {course}{what}: {describe(actor, old)} ({differences(actor, old, new)})")
