"""Class lists."""

from dataclasses import asdict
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
from rollmark.cli.questions import (
    BlankOption,
    ColumnOption,
    DryRunOption,
    EncodingOption,
    ListedAsOption,
    OnlyCourseOption,
    OptionalColumnOption,
    SheetOption,
    asking,
    print_ending,
)

if TYPE_CHECKING:
    from rollmark.importing.questions import Answers
    from rollmark.importing.rosters import Roster, RosterChanges, RosterImport
    from rollmark.records.courses import Student

app = typer.Typer(
    name="roster",
    help="Import and list a course's students.\n\nExample: rollmark roster list --course CS101",
    no_args_is_help=True,
)

MAX_LISTED = 20

RenamedOption = Annotated[
    str | None,
    typer.Option(metavar="same-people", help="Confirms that ids with quite new names are theirs."),
]


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="CSV, XLSX, XLS, ODS or a OneRoster zip.")],
    course: OnlyCourseOption = None,
    tag: Annotated[
        list[str] | None,
        typer.Option(help="A column to keep as the office's tag; repeat for several."),
    ] = None,
    add: Annotated[bool, typer.Option("--add", help="Keep students whom the file lacks.")] = False,
    dry_run: DryRunOption = False,
    sheet: SheetOption = None,
    class_: Annotated[str | None, typer.Option("--class", help="A OneRoster class.")] = None,
    id_column: ColumnOption = None,
    name_column: Annotated[
        str | None, typer.Option(help="One column, or several as 'Given+Family' or '3+2'.")
    ] = None,
    email_column: ColumnOption = None,
    group_column: ColumnOption = None,
    course_column: OptionalColumnOption = None,
    card_column: OptionalColumnOption = None,
    lecturer_column: OptionalColumnOption = None,
    listed_as: ListedAsOption = None,
    blank_courses: BlankOption = None,
    leavers: Annotated[
        str | None,
        typer.Option(metavar="now", help="Confirms that most of a class leaves in term."),
    ] = None,
    encoding: EncodingOption = None,
    renamed: RenamedOption = None,
    which_ids: Annotated[
        str | None, typer.Option("--ids", metavar="known|listed", help="Which, where they differ.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Make each course's students those of a file. Those who leave keep their history.

    Example: rollmark roster import department.xlsx --tag Visa
    """
    from rollmark.importing.courses import site_catalogue
    from rollmark.importing.rosters import import_rosters, preview_rosters, read_roster

    actor = operator()

    def work(answers: "Answers") -> "tuple[Roster, RosterImport]":
        wanted = site_catalogue(actor, course)
        roster = read_roster(file, course=wanted, answers=answers, tags=tag or ())
        action = preview_rosters if dry_run else import_rosters
        return roster, action(actor, roster, add=add, answers=answers)

    columns = {"id": id_column, "name": name_column, "email": email_column, "group": group_column}
    columns |= {"course": course_column, "card": card_column, "lecturer": lecturer_column}
    options = {"sheet": sheet, "class": class_, "encoding": encoding, "renamed": renamed}
    options |= {"ids": which_ids, "listed-as": listed_as, "blank-courses": blank_courses}
    options["leavers"] = leavers
    roster, found = asking(work, options | {f"{key}-column": at for key, at in columns.items()})
    for code, changes in found.courses.items():
        if as_json:
            print_json(_as_json(code, changes, found))
        elif dry_run or len(found.courses) == 1:
            _print_students(f"{code} " * (len(found.courses) > 1), changes, dry_run)
    if not as_json:
        print_ending(roster.columns, found.notes, found.lines, dry_run)


def _lists(changes: "RosterChanges") -> "dict[str, list[Student]]":
    return {
        "joined": changes.joined,
        "left": changes.left,
        "renamed": [new for _, new in changes.renamed],
        "regrouped": changes.regrouped,
    }


def _as_json(code: str, changes: "RosterChanges", found: "RosterImport") -> dict[str, object]:
    """The file's own notes are given once, with its first course."""
    ids = {what: [student.id for student in students] for what, students in _lists(changes).items()}
    notes = found.notes if code == next(iter(found.courses)) else []
    rest = {"unchanged": changes.unchanged, "lecturers": changes.course.lecturers, "notes": notes}
    return {"course": code, **ids, **rest}


def _print_students(course: str, changes: "RosterChanges", everyone: bool) -> None:
    details = {"renamed": dict(changes.renamings()), "regrouped": dict(changes.regroupings())}
    for what, students in _lists(changes).items():
        for student in students if everyone else students[:MAX_LISTED]:
            detail = f" ({details[what][student]})" if what in details else ""
            print(f"  {course}{what}: {student.id} {student.name}{detail}")
        if len(students) > MAX_LISTED and not everyone:
            print(f"  {course}{what}: {len(students) - MAX_LISTED:,} more")


@app.command("add")
def add_student(
    student: Annotated[str, typer.Argument(metavar="ID")],
    name: Annotated[str, typer.Argument(help="Given name first.")],
    course: CourseOption,
    email: Annotated[str | None, typer.Option(help="Their address.")] = None,
    group: Annotated[list[str] | None, typer.Option(help="Repeat for several.")] = None,
    renamed: RenamedOption = None,
) -> None:
    """Add one student to a course, or correct their name.

    Example: rollmark roster add 0012345 "Ada Obi" --course CS101 --group "Lab A"
    """
    from rollmark.importing.rosters import ListedStudent, Roster, import_roster
    from rollmark.importing.tables import clean

    roster = Roster([ListedStudent(clean(student), clean(name), email, tuple(group or ()))])
    actor = operator()
    changes = asking(
        lambda answers: import_roster(actor, course, roster, add=True, answers=answers),
        {"renamed": renamed},
    )
    print(f"{course}: {changes.summary}.")


@app.command("remove")
def remove(
    student: Annotated[str, typer.Argument(metavar="ID")],
    course: CourseOption,
    as_json: JsonOption = False,
) -> None:
    """Take one student off a course's list. They keep their history in it.

    Example: rollmark roster remove 0012345 --course CS101
    """
    from rollmark.teaching.courses import remove_student

    left = remove_student(operator(), course, student)
    print_json({"id": left.id}) if as_json else print(f"{left.name} has left {course}.")


@app.command("list")
def list_(
    course: CourseOption,
    group: Annotated[str, typer.Option(help="Only this group's students.")] = "",
    as_json: JsonOption = False,
) -> None:
    """List the students now in a course, and how each checks in at this door.

    Example: rollmark roster list --course CS101 --json
    """
    from rollmark.enrollment.status import class_members

    members = class_members(operator(), course, group)
    if not as_json:
        rows = ((m.student.id, m.student.name, m.student.email, m.ready.summary) for m in members)
        print_table(["ID", "Name", "Email", "Way in"], rows)
        return
    for member in members:
        ready = member.ready
        facts = {"way_in": ready.way, "can_check_in": bool(ready.way), "templates": ready.templates}
        print_json(asdict(member.student) | facts)
