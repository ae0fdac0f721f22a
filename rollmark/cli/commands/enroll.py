from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from rollmark.cli.console import JsonOption, Use, operator, progress
from rollmark.cli.enrolling import EnrolmentTally
from rollmark.errors import InputError

app = typer.Typer()


class _SeveralFiles(TyperCommand):
    """Lets `--face a.jpg b.jpg` work, as a shell's `--face *.jpg` needs."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelt_out: list[str] = []
        option = None
        for word in args:
            if word.startswith("-"):
                option = word if word in ("--face", "--signature") else None
            elif option and spelt_out[-1] != option:
                spelt_out.append(option)
            spelt_out.append(word)
        return super().parse_args(ctx, spelt_out)


@app.command("enroll", cls=_SeveralFiles)
def enroll(
    student: Annotated[str | None, typer.Argument(metavar="[ID]")] = None,
    face: Annotated[list[Path] | None, typer.Option(metavar="FILE...", help="Photos.")] = None,
    signature: Annotated[
        list[Path] | None, typer.Option(metavar="FILE...", help="Pen traces (CSV) or pictures.")
    ] = None,
    folder: Annotated[
        Path | None, typer.Option("--from", help="Holds <id>/face*.* and <id>/signature*.*")
    ] = None,
    consent_given: Annotated[
        bool, typer.Option("--consent-given", help="They agreed to the site's whole notice.")
    ] = False,
    without: Annotated[
        list[Use] | None, typer.Option(help="A use that they did not agree to.")
    ] = None,
    guardian: Annotated[str, typer.Option(help="Who agreed for a minor.")] = "",
    twin_of: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Confirms a twin with the same face.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Make templates from photos and signatures, for one student or a folder of them.

    A folder skips whoever has withdrawn or has a PIN, and leaves unchanged samples alone.

    Example: rollmark enroll 0012345 --face ada*.jpg --signature ada*.csv --consent-given
    """
    if not consent_given:
        raise InputError(
            "Nobody is enrolled without consent. If they agreed to the notice, add --consent-given."
        )
    one = student and (face or signature) and not folder
    if not one and not (folder and not (student or face or signature or twin_of or guardian)):
        raise InputError("Give an ID with --face or --signature files, or else just --from FOLDER.")

    from rollmark.enrollment.consent import Consent
    from rollmark.enrollment.folders import StudentFiles, enrol_files, find_students
    from rollmark.enrollment.gallery import Galleries
    from rollmark.records.consents import PURPOSES

    files = StudentFiles(student or "", face or (), signature or (), twin_of or ())
    students = find_students(folder) if folder else [files]
    purposes = [p for p in PURPOSES if p not in (without or ())]
    consent = Consent(purposes, guardian, "in bulk" if folder else "in person")
    actor = operator()
    results = enrol_files(actor, Galleries(actor.records), students, consent, skip_unusable=not one)
    tally = EnrolmentTally(as_json)
    for files, result in zip(progress(students, "Enrolling"), results, strict=True):
        if not isinstance(result, InputError):
            counts = {"faces": result.faces, "signatures": result.signatures}
            tally.enrolled(files.student, counts, result.notes, result.obstacle)
        elif one:
            raise result
        else:
            tally.refused(files.student, result)
    tally.finish(summary=bool(folder))
