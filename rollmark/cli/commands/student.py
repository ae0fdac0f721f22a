from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from rollmark.cli.console import CourseOption, JsonOption, operator, print_json, print_table
from rollmark.cli.lectures import SHORT_ID, describe
from rollmark.cli.periods import (
    FirstDay,
    FromOption,
    LastDay,
    TermOption,
    UntilOption,
    asked,
    day_option,
)
from rollmark.errors import InputError

if TYPE_CHECKING:
    from rollmark.records.leave import Leave

app = typer.Typer(
    name="student",
    no_args_is_help=True,
    help="One student's leave, tags, data, card and PIN.\n\nExample: rollmark student data 0012345",
)

Id = Annotated[str, typer.Argument(metavar="ID")]
OneOrAll = Annotated[
    str | None, typer.Option("--course", help="Only this course. Default: all of theirs.")
]


@app.command("excuse")
def excuse(
    student: Id,
    first: FirstDay,
    last: LastDay,
    reason: Annotated[str, typer.Option(help="For the office. Lecturers do not see it.")],
    course: OneOrAll = None,
    as_json: JsonOption = False,
) -> None:
    """Excuse a student from those days' lectures, even ones added later. Coming anyway counts.

    Example: rollmark student excuse 0012345 --from 2026-10-12 --until 2026-10-16 --reason "Flu"
    """
    from rollmark.teaching import leave

    entered = leave.excuse(operator(), student, first.date(), last.date(), reason, course)
    words = f"{student} is excused from {leave.describe_leave(entered)}."
    print_json(_leave(entered)) if as_json else print(words)


@app.command("excuses")
def excuses(
    student: Id,
    remove: Annotated[
        str | None, typer.Option(metavar="LEAVE", help="First take back the one with this id.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """List a student's leave, with its reasons.

    Example: rollmark student excuses 0012345 --remove 3fa94c10
    """
    from rollmark.teaching.leave import show_leave, take_back_leave

    actor = operator()
    if remove is not None:
        take_back_leave(actor, student, remove)
    found = show_leave(actor, student)
    if as_json:
        for each, reason in found:
            print_json(_leave(each) | {"reason": reason})
        return
    rows = [(e.id[:SHORT_ID], *e.days.iso, e.course or "all", reason, e.who) for e, reason in found]
    print_table(["Leave", "From", "Until", "Course", "Reason", "Recorded by"], rows)


def _leave(leave: "Leave") -> dict[str, object]:
    return {
        "id": leave.id,
        "student": leave.student,
        "course": leave.course,
        **leave.days.as_json(),
    }


@app.command("leave")
def leave_(
    student: Id,
    day: Annotated[datetime, day_option("--on", "The first day on which they owe nothing.")],
    course: OneOrAll = None,
    as_json: JsonOption = False,
) -> None:
    """Record that a student left, today or earlier. Their marks stay.

    Example: rollmark student leave 0012345 --on 2026-10-19 --course CS101
    """
    from rollmark.teaching.members import leave_courses

    courses, on = leave_courses(operator(), student, course, day.date()), str(day.date())
    line = {"id": student, "courses": courses, "on": on}
    print_json(line) if as_json else print(f"{student} left {', '.join(courses)} on {on}.")


@app.command("join")
def join(
    student: Id,
    day: Annotated[datetime, day_option("--on", "The first day whose lectures they owe.")],
    course: CourseOption,
    as_json: JsonOption = False,
) -> None:
    """Record that a student joined a course, today or earlier, or correct the day.

    Example: rollmark student join 0012345 --on 2026-10-12 --course CS101
    """
    from rollmark.teaching.members import join_course

    code, on = join_course(operator(), student, course, day.date()), str(day.date())
    line = {"id": student, "courses": [code], "on": on}
    print_json(line) if as_json else print(f"{student} joined {code} on {on}.")


@app.command("tag")
def tag(
    student: Id,
    tags: Annotated[
        list[str] | None, typer.Argument(help="NAME=VALUE, or NAME for yes. NAME= takes it off.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Change a student's tags, and list them. Lecturers do not see tags.

    Example: rollmark student tag 0012345 visa programme=Physics
    """
    from rollmark.teaching.watching import student_tags, tag_student

    actor, parts = operator(), (each.partition("=") for each in tags or ())
    tag_student(actor, student, {name: value if sign else "yes" for name, sign, value in parts})
    held = student_tags(actor, student)
    line = {"id": student, "tags": held}
    print_json(line) if as_json else print_table(["Tag", "Value"], held.items())


@app.command("timeline")
def timeline(
    student: Id,
    term: TermOption = None,
    first: FromOption = None,
    last: UntilOption = None,
    as_json: JsonOption = False,
) -> None:
    """List a student's lectures in all their courses, oldest first, with the status at each.

    Example: rollmark student timeline 0012345
    """
    from rollmark.reports.actions import show_timeline

    actor = operator()
    moments = show_timeline(actor, student, asked(term, first, last)).moments
    if as_json:
        for moment in moments:
            print_json(moment.as_json())
        return
    rows = [(describe(actor, lecture), lecture.course, status) for lecture, status in moments]
    print_table(["Lecture", "Course", "Status"], rows)


@app.command("data")
def data(student: Id) -> None:
    """Print everything that is held on a student, as JSON.

    Example: rollmark student data 0012345 > 0012345.json
    """
    from rollmark.enrollment.rights import export_student

    print_json(export_student(operator(), student))


@app.command("card")
def card(
    student: Id,
    number: Annotated[str | None, typer.Argument(help="What the reader types.")] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Take the card back.")] = False,
    alone: Annotated[
        bool, typer.Option("--alone", help="They choose it instead of biometrics.")
    ] = False,
) -> None:
    """Give a student a card. It is enough by itself only if they withdrew or chose so.

    Example: rollmark student card 0012345 04A1B2C3
    """
    from rollmark.enrollment.status import student_status
    from rollmark.enrollment.ways_in import set_card

    if remove == (number is not None):
        raise InputError("Give a card number, or else --remove.")
    actor = operator()
    set_card(actor, student, number, alone=alone)
    print(f"{student} has {'no' if remove else 'that'} card now.")
    if not (remove or student_status(actor, student).ready.way):
        print("Until they enrol, their lecturer confirms it. If they want no biometrics: --alone.")


@app.command("pin")
def pin(
    student: Id, remove: Annotated[bool, typer.Option("--remove", help="Take it back.")] = False
) -> None:
    """For a student who wants no biometrics: erase their templates and print a new PIN.

    Example: rollmark student pin 0012345
    """
    from rollmark.enrollment.ways_in import choose_no_biometrics, take_back_pin

    if remove:
        take_back_pin(operator(), student)
        print(f"{student} has no PIN now.")
    else:
        print(choose_no_biometrics(operator(), student))


@app.command("exempt")
def exempt(
    student: Id, undo: Annotated[bool, typer.Option("--undo", help="End it.")] = False
) -> None:
    """Stop asking a student to turn their head.

    Example: rollmark student exempt 0012345
    """
    from rollmark.enrollment.ways_in import set_cue_exempt

    set_cue_exempt(operator(), student, not undo)
    print(f"{student} is {'again' if undo else 'no longer'} asked to turn their head.")


@app.command("conflicts")
def conflicts(
    same: Annotated[
        str | None, typer.Option("--same-person", metavar="ID", help="Both names are theirs.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """List the ids that another door has under another name. Sync holds them back.

    If they are two people, give this door's student their right id with `student renumber`.

    Example: rollmark student conflicts --same-person 0012345
    """
    from rollmark.enrollment.conflicts import confirm_same_person, list_conflicts

    if same is not None:
        student = confirm_same_person(operator(), same)
        line = {"id": student.id, "name": student.name}
        print_json(line) if as_json else print(f"{student.id} is {student.name} at every door.")
        return
    rows = [(student.id, student.name, other) for student, other in list_conflicts(operator())]
    if not as_json:
        print_table(["ID", "Here", "At another door"], rows)
        return
    for row in rows:
        print_json(dict(zip(("id", "name", "other_name"), row, strict=True)))


@app.command("renumber")
def renumber(student: Id, new_id: Annotated[str, typer.Argument(metavar="NEW_ID")]) -> None:
    """Give a student whose id is someone else's their own, with all that is held on them.

    Example: rollmark student renumber 0012345 0012354
    """
    from rollmark.enrollment import conflicts

    moved = conflicts.renumber(operator(), student, new_id)
    print(f"{moved.name} is student {moved.id} now.")
