"""Enrolment from files: one student's, or a folder with a subfolder for each student."""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import own_student
from rollmark.enrollment.consent import Consent
from rollmark.enrollment.enrol import Enrolled, enrol
from rollmark.enrollment.gallery import Galleries
from rollmark.enrollment.lookalikes import Lookalikes
from rollmark.enrollment.reading import ReadAhead
from rollmark.errors import InputError, SampleError

Sample = TypeVar("Sample")


@dataclass(frozen=True, slots=True)
class StudentFiles:
    student: str
    faces: Sequence[Path] = ()
    signatures: Sequence[Path] = ()
    twins: Collection[str] = ()


def find_students(folder: Path) -> list[StudentFiles]:
    """`<id>/face*.*` and `<id>/signature*.*`. An id with slashes is a folder within a folder."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    found = []
    for inner in sorted(path for path in folder.rglob("*") if path.is_dir()):
        parts = inner.relative_to(folder).parts
        if any(part.startswith((".", "__MACOSX")) for part in parts):
            continue
        inside = sorted(inner.iterdir())
        faces, signatures = (
            [path for path in inside if path.is_file() and path.name.lower().startswith(kind)]
            for kind in ("face", "signature")
        )
        if faces or signatures or not any(path.is_dir() for path in inside):
            found.append(StudentFiles("/".join(parts), faces, signatures))
    if not found:
        raise InputError(f"{folder} has no folder for any student, such as {folder / '0012345'}.")
    return found


def enrol_files(
    actor: Actor,
    galleries: Galleries,
    students: Sequence[StudentFiles],
    consent: Consent,
    *,
    skip_unusable: bool = True,
) -> Iterator[Enrolled | InputError]:
    """Enrols each student in turn, or gives the reason why not.

    With `skip_unusable`, a bad file is noted and left out, as long as its kind has a good one.
    """
    matchers, lookalikes = galleries.matchers, Lookalikes(galleries)
    faces = ReadAhead(matchers.read_face, (file for s in students for file in s.faces))
    signatures = ReadAhead(
        matchers.read_signature, (file for s in students for file in s.signatures)
    )
    for files in students:
        their_faces, their_signatures = faces.take(files.faces), signatures.take(files.signatures)
        notes: list[str] | None = [] if skip_unusable else None
        try:
            own_student(actor, files.student)
            samples = _usable(their_faces, notes), _usable(their_signatures, notes)
            enrolled = enrol(
                actor,
                galleries,
                files.student,
                consent,
                *samples,
                twins=files.twins,
                lookalikes=lookalikes,
            )
        except InputError as refusal:
            yield refusal
        else:
            yield replace(enrolled, notes=[*(notes or ()), *enrolled.notes])


def _usable(reads: Sequence[Future[Sample]], notes: list[str] | None) -> list[Sample]:
    samples = []
    for read in reads:
        try:
            samples.append(read.result())
        except SampleError as error:
            if notes is None or all(other.exception() for other in reads):
                raise
            notes.append(f"Left out {error}")
    return samples
