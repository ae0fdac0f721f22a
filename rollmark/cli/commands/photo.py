import sys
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
from rollmark.cli.lectures import LectureOption, describe, find_lecture
from rollmark.errors import InputError

if TYPE_CHECKING:
    from rollmark.accounts.actor import Actor
    from rollmark.class_photo.search import Sightings
    from rollmark.records.lectures import Lecture

MAX_PHOTOS = 200

app = typer.Typer()


@app.command("photo")
def photo(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Photos of one lecture.")],
    course: CourseOption,
    lecture: LectureOption = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Match; record nothing.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Confirm every match unasked.")] = False,
    without: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="This match is wrong. Repeatable.")
    ] = None,
    add: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="You saw this student too. Repeatable.")
    ] = None,
    annotate: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Write numbered pictures here.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Find a class in photos of the room, and mark those you confirm as present.

    Example: rollmark photo --course CS101 left.jpg right.jpg --annotate checked
    """
    if len(files) > MAX_PHOTOS:
        raise InputError(f"Give at most {MAX_PHOTOS} photos at a time.")

    from rollmark.camera.photos import read_photo
    from rollmark.class_photo.recording import expected_students
    from rollmark.class_photo.search import find_students
    from rollmark.enrollment.gallery import Galleries
    from rollmark.teaching.courses import course_students

    actor = operator()
    found = find_lecture(actor, course, lecture) if lecture or not dry_run else None
    students = expected_students(actor, found.id) if found else course_students(actor, course)
    names = {student.id: student.name for student in students}
    if unknown := {*(without or ()), *(add or ())} - names.keys():
        raise InputError(f"Student {min(unknown)} is not in this class. Nothing was recorded.")
    photos = ((str(file), read_photo(file)) for file in progress(files, "Photos"))
    sightings = find_students(actor, Galleries(actor.records), names, photos)
    if annotate:
        _write_pictures(sightings, annotate)
    if as_json:
        keys = "box", "candidate", "score", "accepted"
        for each in sightings.photos:
            faces = [{key: getattr(face, key) for key in keys} for face in each.faces]
            print_json({"file": each.name, "faces": faces})
    elif matched := sightings.matched:
        rows = [
            (number, student, names[student], f"{face.confidence:.1%}")
            for number, (student, face) in enumerate(matched.items(), 1)
        ]
        print_table(["No.", "Id", "Name", "Confidence"], rows)
    _say(
        f"Heads: {sightings.heads}. Recognised: {len(sightings.matched)}. Enrolled for class "
        f"photos: {len(sightings.searched)} of {len(students)}."
    )
    missed = {
        "Looked for, and not found": sightings.not_found,
        "Not looked for": sightings.not_searched,
    }
    for title, ids in missed.items():
        if ids:
            _say(f"{title}: {', '.join(f'{names[each]} ({each})' for each in ids)}.")
    if found:
        _settle(actor, found, sightings, without or [], add or [], dry_run, yes)


def _write_pictures(sightings: "Sightings", folder: Path) -> None:
    from rollmark.atomic import replacing
    from rollmark.class_photo.pictures import annotated

    folder.mkdir(parents=True, exist_ok=True)
    pictures = zip(sightings.photos, annotated(sightings), strict=True)
    for number, (each, jpeg) in enumerate(pictures, 1):
        with replacing(folder / f"{number}-{Path(each.name).stem}-annotated.jpg") as scratch:
            scratch.write_bytes(jpeg)


def _settle(
    actor: "Actor",
    lecture: "Lecture",
    sightings: "Sightings",
    without: list[str],
    add: list[str],
    dry_run: bool,
    yes: bool,
) -> None:
    from rollmark.class_photo.recording import head_count, record_confirmed

    count = head_count(actor, lecture.id, sightings)
    _say(f"Marked so far: {count.attending}. Recognised but unmarked: {len(count.unmarked)}.")
    if unseen := [s for s in sightings.not_found if count.marks.get(s) in ("present", "late")]:
        _say(f"Marked but not recognised: {', '.join(unseen)}.")
    matched = sightings.matched
    confidences = {s.id: matched[s.id].confidence for s in count.unmarked if s.id not in without}
    new = {*confidences, *add} - count.marks.keys()
    if dry_run or not new:
        return
    if not yes:
        if not sys.stdin.isatty():
            raise InputError("Nothing was recorded. To confirm these matches, add --yes.")
        question = f"Mark {len(new)} present at {describe(actor, lecture)}?"
        if not typer.confirm(question, err=True):
            _say("Nothing was recorded.")
            return
    _say(f"Marked {record_confirmed(actor, lecture.id, confidences, add)} present.")


def _say(text: str) -> None:
    typer.echo(text, err=True)
