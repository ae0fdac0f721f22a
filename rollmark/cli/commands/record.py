"""Students' own records."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rollmark.cli.console import JsonOption, operator, print_json, print_table
from rollmark.cli.lectures import when
from rollmark.errors import InputError

if TYPE_CHECKING:
    from rollmark.accounts.actor import Actor

app = typer.Typer(
    name="record",
    no_args_is_help=True,
    help="Give students their own record.\n\nExample: rollmark record links links.xlsx",
)

Id = Annotated[str, typer.Argument(metavar="ID")]
Ids = Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Default: everyone.")]
OfCourse = Annotated[str, typer.Option("--course", help="Only the students of this course.")]
WithTag = Annotated[str, typer.Option("--tag", help="Only those with this tag, such as visa.")]
TermOption = Annotated[str, typer.Option(help="Or all. Default: the current term.")]
AddressOption = Annotated[
    str, typer.Option(help="Where students reach Rollmark. Default: its address for phones.")
]


@app.command("show")
def show(student: Id, term: TermOption = "", as_json: JsonOption = False) -> None:
    """Print a student's lectures with their statuses, and each course's rate.

    Example: rollmark record show 0012345 --json
    """
    from rollmark.enrollment.own_record import show_record

    actor = operator()
    for each in show_record(actor, student, term).courses:
        line = each.as_json()
        if as_json:
            print_json(line)
            continue
        rate = "no rate yet" if line["rate"] is None else f"{line['rate'] * 100:g}%"
        print(f"{each.course.id}: {rate} ({each.tally.attended} of {each.tally.counted})")
        rows = [(when(actor, one.starts_at), one.title, status) for one, status in each.lectures]
        print_table(["Starts", "Title", "Status"], rows)


@app.command("print")
def print_(
    file: Annotated[Path, typer.Argument(help="The PDF to write.")],
    students: Ids = None,
    course: OfCourse = "",
    tag: WithTag = "",
    term: TermOption = "",
    as_json: JsonOption = False,
) -> None:
    """Write students' records as an A4 PDF, each beginning on a new page.

    Example: rollmark record print records.pdf --course CS101
    """
    from rollmark.atomic import replacing
    from rollmark.enrollment.own_record import chosen_students
    from rollmark.paper.printing.own_records import print_records

    if file.suffix.lower() != ".pdf":
        raise InputError(f"{file.name}: the name must end in .pdf.")
    actor = operator()
    chosen = chosen_students(actor, students or (), course, tag)
    with replacing(file) as scratch:
        printed = print_records(actor, chosen, term)
        scratch.write_bytes(printed.pdf)
    if printed.warning:
        print(printed.warning, file=sys.stderr)
    line = {"file": str(file), "students": len(chosen), "pages": printed.pages}
    print_json(line) if as_json else print(f"Wrote {file}. Pages: {printed.pages:,}.")


@app.command("link")
def link(student: Id, address: AddressOption = "", as_json: JsonOption = False) -> None:
    """Print a new private, read-only link to one student's record.

    Example: rollmark record link 0012345
    """
    from rollmark.enrollment.own_record import chosen_students
    from rollmark.enrollment.record_links import issue_links

    actor = operator()
    (row,) = issue_links(actor, chosen_students(actor, [student]), address or _for_phones(actor))
    print_json(row._asdict()) if as_json else print(row.link)


@app.command("links")
def links(
    file: Annotated[Path, typer.Argument(help="The .xlsx or .csv file to write.")],
    students: Ids = None,
    course: OfCourse = "",
    tag: WithTag = "",
    address: AddressOption = "",
    as_json: JsonOption = False,
) -> None:
    """Write a new link for each student, for a mail merge. Earlier links go on working.

    Example: rollmark record links links.xlsx --address https://attendance.example.edu:8443
    """
    from rollmark.enrollment.own_record import chosen_students
    from rollmark.enrollment.record_links import save_links

    actor = operator()
    chosen = chosen_students(actor, students or (), course, tag)
    rows = save_links(actor, chosen, address or _for_phones(actor), file)
    no_email = sum(not row.email for row in rows)
    if as_json:
        print_json({"file": str(file), "students": len(rows), "without_email": no_email})
    else:
        print(
            f"Wrote {file}. Links: {len(rows):,}."
            + f" With no email: {no_email:,}." * bool(no_email)
        )


@app.command("revoke")
def revoke(
    students: Annotated[list[str] | None, typer.Argument(metavar="[ID]...")] = None,
    everyone: Annotated[bool, typer.Option("--all", help="Every student's.")] = False,
    as_json: JsonOption = False,
) -> None:
    """End every link that these students have.

    Example: rollmark record revoke 0012345
    """
    from rollmark.enrollment.record_links import revoke_links

    if everyone == bool(students):
        raise InputError("Give students' ids, or else --all.")
    count = revoke_links(operator(), students or None)
    words = f"Students whose links no longer work: {count:,}."
    print_json({"students": count}) if as_json else print(words)


def _for_phones(actor: "Actor") -> str:
    from rollmark.web.certificates import reachable_names

    web = actor.records.settings.web
    return (
        f"https://{reachable_names(web)[0]}:{web.phone_port}"
        if web.phones and web.phone_port
        else ""
    )
