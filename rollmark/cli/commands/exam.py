"""`rollmark exam`: did the enrolled students write these scripts?"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rollmark.cli.console import (
    CourseOption,
    JsonOption,
    operator,
    print_json,
    print_table,
    progress,
)
from rollmark.cli.enrolling import EnrolmentTally
from rollmark.errors import InputError

if TYPE_CHECKING:
    from rollmark.accounts.actor import Actor
    from rollmark.exams.files import File
    from rollmark.records.exams import Exam

app = typer.Typer(
    name="exam",
    help="Compare exam scripts with students' known handwriting.\n\n"
    "Example: rollmark exam check scans/final --course CS101 --out reports",
    no_args_is_help=True,
)

NameArgument = Annotated[str, typer.Argument(help="The exam's name, as `exam list` shows it.")]
MissingOption = Annotated[
    bool, typer.Option("--missing", help="With --json: also a line for each missing script.")
]
OutOption = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="Write an HTML report on each script here.")
]


@app.command()
def enroll(
    student: Annotated[str | None, typer.Argument(metavar="[ID]")] = None,
    pages: Annotated[list[Path] | None, typer.Argument(metavar="[FILE...]")] = None,
    folder: Annotated[
        Path | None, typer.Option("--from", help="Holds <id>.pdf, or <id>/ with the pages.")
    ] = None,
    consent_given: Annotated[
        bool, typer.Option("--consent-given", help="They agreed to the use of their handwriting.")
    ] = False,
    with_signature: Annotated[
        bool, typer.Option("--with-signature", help="And to that of the signature on a cover.")
    ] = False,
    guardian: Annotated[str, typer.Option(help="Who agreed for a minor.")] = "",
    as_json: JsonOption = False,
) -> None:
    """Enrol known handwriting: a page, or better a neat one and a hurried one.

    Example: rollmark exam enroll 0012345 neat.jpg hurried.jpg --consent-given
    """
    if not consent_given:
        raise InputError(
            "Nobody is enrolled without consent. If they agreed to the notice, add --consent-given."
        )
    if not ((student and pages and not folder) or (folder and not (student or guardian))):
        raise InputError("Give an ID and its pages, or else just --from FOLDER.")

    from rollmark.accounts.permissions import own_students
    from rollmark.exams.checking import on_all_cores
    from rollmark.exams.files import File
    from rollmark.exams.references import (
        EnrolledHandwriting,
        enrol_handwriting,
        handwriting_consent,
    )
    from rollmark.models.handwriting.engine import HandwritingEngine

    actor, engine = operator(), HandwritingEngine()
    consent = handwriting_consent(with_signature, guardian, bulk=bool(folder))
    if folder:
        files = _sorted(folder, [each.id for each in own_students(actor)])
    else:
        files = {student or "": [File.at(page) for page in pages or ()]}

    def enrol(student: str) -> EnrolledHandwriting | InputError:
        try:
            return enrol_handwriting(actor, engine, student, files[student], consent)
        except InputError as refusal:
            if not folder:
                raise
            return refusal

    tally = EnrolmentTally(as_json)
    results = on_all_cores(actor, enrol, files)
    for who, result in zip(progress(files, "Enrolling"), results, strict=True):
        if isinstance(result, InputError):
            tally.refused(who, result)
        else:
            tally.enrolled(who, {"pages": result.pages}, result.notes)
    tally.finish(summary=bool(folder))


@app.command()
def check(
    folder: Annotated[Path, typer.Argument(help="Holds <id>.pdf, or <id>/ with the pages.")],
    course: CourseOption,
    name: Annotated[str | None, typer.Option(help="By default, the folder's name.")] = None,
    out: OutOption = None,
    missing: MissingOption = False,
    as_json: JsonOption = False,
) -> None:
    """Check a folder of scripts and list the doubtful ones first. Run it again to resume.

    Example: rollmark exam check scans/final --course CS101 --out reports
    """
    from rollmark.exams.checking import Checker, on_all_cores
    from rollmark.records.exams import Exam
    from rollmark.teaching.courses import course_students

    actor, exam = operator(), Exam(course, name or folder.resolve().name)
    scripts = _sorted(folder, [student.id for student in course_students(actor, course)])
    checker = Checker(actor, exam)
    waiting = checker.unchecked(scripts)
    if len(waiting) < len(scripts):
        typer.echo(
            f"{len(scripts) - len(waiting)} of {len(scripts)} were checked before.", err=True
        )
    done = on_all_cores(actor, lambda student: checker.check(student, scripts[student]), waiting)
    for _ in zip(progress(waiting, "Scripts"), done, strict=True):
        pass
    _show(actor, exam, out, missing, as_json)


@app.command()
def results(
    name: NameArgument,
    course: CourseOption,
    out: OutOption = None,
    missing: MissingOption = False,
    as_json: JsonOption = False,
) -> None:
    """Show an exam that has been checked.

    Example: rollmark exam results final --course CS101 --out reports
    """
    from rollmark.records.exams import Exam

    _show(operator(), Exam(course, name), out, missing, as_json)


@app.command("list")
def show_exams(course: CourseOption, as_json: JsonOption = False) -> None:
    """List a course's checked exams.

    Example: rollmark exam list --course CS101
    """
    from rollmark.exams.listing import list_exams
    from rollmark.records.times import iso_utc

    rows = [(e.name, e.scripts, iso_utc(e.at)) for e in list_exams(operator(), course)]
    if not as_json:
        print_table(["Exam", "Scripts", "Checked"], rows)
        return
    for row in rows:
        print_json(dict(zip(("name", "scripts", "checked"), row, strict=True)))


@app.command()
def remove(name: NameArgument, course: CourseOption) -> None:
    """Erase all that was measured on an exam's scripts. References stay.

    Example: rollmark exam remove final --course CS101
    """
    from rollmark.exams.listing import remove_exam
    from rollmark.records.exams import Exam

    remove_exam(operator(), Exam(course, name))
    print(f"Removed {name}.")


@app.command()
def models(
    folder: Annotated[
        Path | None, typer.Option("--from", help="Holds dinov2-small/model.safetensors.")
    ] = None,
) -> None:
    """Prepare the published network now, from Hugging Face or a folder, to work offline.

    Example: rollmark exam models --from /media/stick/models
    """
    from rollmark.models.handwriting.encoders import DINOV2

    print(f"{DINOV2.repository} is ready: {DINOV2.prepare(folder)}")


def _sorted(folder: Path, students: list[str]) -> "dict[str, list[File]]":
    from rollmark.exams.files import by_student, list_folder

    theirs, strays = by_student(list_folder(folder), students)
    for name in strays:
        typer.echo(f"Left out {name}: its name starts with no student's id.", err=True)
    return theirs


def _show(
    actor: "Actor", exam: "Exam", out: Path | None, with_missing: bool, as_json: bool
) -> None:
    from rollmark.exams.results import script_results
    from rollmark.exams.sentences import odds

    found = script_results(actor, exam)
    if as_json:
        for result in found:
            if with_missing or not result.missing:
                print_json(result.as_json())
    else:
        rows = (
            (
                each.student.id,
                each.student.name,
                each.answer or ("no script" if each.missing else "not compared"),
                each.compared and odds(each.compared.evidence.llr),
                " ".join(each.remarks),
            )
            for each in found
        )
        print_table(["Id", "Name", "Answer", "Likelihood ratio", "Remarks"], rows)
    if out:
        from rollmark.exams.report import write_report

        out.mkdir(mode=0o700, parents=True, exist_ok=True)
        for result in progress([each for each in found if each.compared], "Reports"):
            write_report(actor, exam, result, out)
    looks, compared = sum(f.worth_a_look for f in found), sum(bool(f.compared) for f in found)
    missing = [each.student.id for each in found if each.missing]
    summary = f"Compared {compared} of {len(found) - len(missing)} scripts. Worth a look: {looks}."
    summary += f" No script: {', '.join(missing)}." * bool(missing)
    typer.echo(f"{summary} The reports are in {out}." if out else summary, err=True)
