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
from rollmark.cli.questions import ColumnOption, DryRunOption, EncodingOption, SheetOption, asking

if TYPE_CHECKING:
    from rollmark.importing.questions import Answers
    from rollmark.importing.rosters import Roster, RosterChanges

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
    course: CourseOption,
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
    encoding: EncodingOption = None,
    renamed: RenamedOption = None,
    which_ids: Annotated[
        str | None, typer.Option("--ids", metavar="known|listed", help="Which, where they differ.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Make the course's students those of a file. Those who leave keep their history.

    Example: rollmark roster import class.xlsx --course CS101
    """
    from rollmark.importing.rosters import import_roster, preview_roster, read_roster

    def work(answers: "Answers") -> "tuple[Roster, RosterChanges]":
        roster = read_roster(file, course=course, answers=answers)
        actor = operator()
        if dry_run:
            return roster, preview_roster(actor, course, roster, add=add)
        return roster, import_roster(actor, course, roster, add=add, answers=answers)

    columns = {"id": id_column, "name": name_column, "email": email_column, "group": group_column}
    options = {"sheet": sheet, "class": class_, "encoding": encoding, "renamed": renamed}
    options["ids"] = which_ids
    roster, changes = asking(work, options | {f"{key}-column": at for key, at in columns.items()})
    lists = {
        "joined": changes.joined,
        "left": changes.left,
        "renamed": [new for _, new in changes.renamed],
        "regrouped": changes.regrouped,
    }
    if as_json:
        ids = {what: [student.id for student in students] for what, students in lists.items()}
        print_json({**ids, "unchanged": changes.unchanged, "notes": list(roster.notes)})
        return
    if roster.columns:
        print("Columns:", "; ".join(f"{key} from {at}" for key, at in roster.columns.items()))
    details = {"renamed": dict(changes.renamings()), "regrouped": dict(changes.regroupings())}
    for what, students in lists.items():
        for student in students if dry_run else students[:MAX_LISTED]:
            detail = f" ({details[what][student]})" if what in details else ""
            print(f"  {what}: {student.id} {student.name}{detail}")
        if len(students) > MAX_LISTED and not dry_run:
            print(f"  {what}: {len(students) - MAX_LISTED:,} more")
    for note in roster.notes:
        print(note)
    print(f"{course}: {changes.summary}." + " Nothing was imported." * dry_run)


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
def remove(student: Annotated[str, typer.Argument(metavar="ID")], course: CourseOption) -> None:
    """Take one student off a course's list. They keep their history in it.

    Example: rollmark roster remove 0012345 --course CS101
    """
    from rollmark.teaching.courses import remove_student

    print(f"{remove_student(operator(), course, student).name} has left {course}.")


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
