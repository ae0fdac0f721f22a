"""Enrolment from files: one student's, or a folder with a subfolder for each student."""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path
from typing import TypeVar

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import own_student
from rollmark.enrollment.consent import Consent, barred, require_unbarred
from rollmark.enrollment.enrol import Enrolled, enrol
from rollmark.enrollment.gallery import Galleries
from rollmark.enrollment.lookalikes import Lookalikes
from rollmark.enrollment.readiness import readiness_of
from rollmark.enrollment.reading import ReadAhead
from rollmark.errors import InputError, SampleError
from rollmark.records.database import Records
from rollmark.records.templates import Kind, note_enrolled_files, were_enrolled

Sample = TypeVar("Sample")


@dataclass(frozen=True, slots=True)
class StudentFiles:
    student: str
    faces: Sequence[Path] = ()
    signatures: Sequence[Path] = ()
    twins: Collection[str] = ()

    @property
    def by_kind(self) -> dict[Kind, Sequence[Path]]:
        offered: dict[Kind, Sequence[Path]] = {"face": self.faces, "signature": self.signatures}
        return {kind: files for kind, files in offered.items() if files}


@dataclass(frozen=True, slots=True)
class _Plan:
    offered: StudentFiles
    wanted: StudentFiles  # those that are to be read
    digests: dict[Kind, str]
    notes: list[str]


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
    In bulk, files that were enrolled before, or that the student has said no to, are not read.
    """
    records, matchers, lookalikes = galleries.records, galleries.matchers, Lookalikes(galleries)
    plans = [_plan(records, files, consent) for files in students]
    faces = ReadAhead(matchers.read_face, (f for plan in plans for f in plan.wanted.faces))
    signatures = ReadAhead(
        matchers.read_signature, (f for plan in plans for f in plan.wanted.signatures)
    )
    for plan in plans:
        files, student = plan.wanted, plan.wanted.student
        their_faces, their_signatures = faces.take(files.faces), signatures.take(files.signatures)
        notes = plan.notes if skip_unusable else None
        try:
            own_student(actor, student)
            if plan.offered.by_kind.keys() <= barred(records, student, consent).keys():
                require_unbarred(records, student, consent, plan.offered.by_kind)
            if plan.offered.by_kind and not files.by_kind:
                enrolled = Enrolled(0, 0)
            else:
                samples = _usable(their_faces, notes), _usable(their_signatures, notes)
                enrolled = enrol(
                    actor,
                    galleries,
                    student,
                    consent,
                    *samples,
                    twins=files.twins,
                    lookalikes=lookalikes,
                )
                with records.writing():
                    for kind, digest in plan.digests.items():
                        note_enrolled_files(records, student, kind, digest)
        except InputError as refusal:
            yield refusal
        else:
            yield replace(enrolled, notes=[*plan.notes, *enrolled.notes])


def digest_of(records: Records, contents: Iterable[Path | bytes]) -> str:
    """Of some files' contents, whatever their names and order. A missing one counts as empty."""
    digests = []
    for content in contents:
        with (
            suppress(OSError),
            BytesIO(content) if isinstance(content, bytes) else content.open("rb") as file,
        ):
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return records.key.digest(" ".join(sorted(digests)))


def _plan(records: Records, files: StudentFiles, consent: Consent) -> _Plan:
    if consent.given != "in bulk":
        return _Plan(files, files, {}, [])
    unwanted, enrolled = (
        barred(records, files.student, consent),
        readiness_of(records, files.student).usable,
    )
    digests, notes = {}, []
    for kind, paths in files.by_kind.items():
        if kind in unwanted:
            notes.append(f"Their {kind} was left out. {unwanted[kind]}")
            continue
        digest = digest_of(records, paths)
        if not (kind in enrolled and were_enrolled(records, files.student, kind, digest)):
            digests[kind] = digest
    wanted = replace(
        files,
        faces=files.faces if "face" in digests else (),
        signatures=files.signatures if "signature" in digests else (),
    )
    return _Plan(files, wanted, digests, notes)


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
