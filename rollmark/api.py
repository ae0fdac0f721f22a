"""Rollmark for Python programs: the commands' own functions, behind a few stable names."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, get_args

from rollmark.errors import InputError, SampleError
from rollmark.importing.questions import NO_ANSWERS, Answers
from rollmark.records.consents import PURPOSES, Purpose
from rollmark.records.courses import Student, list_students
from rollmark.records.database import Records
from rollmark.records.templates import Kind
from rollmark.reports.register import Register, term_register
from rollmark.settings import Settings, load_settings

if TYPE_CHECKING:
    from rollmark.enrollment.gallery import Galleries
    from rollmark.enrollment.matchers import Matchers
    from rollmark.trials import Comparer

File = str | PathLike[str]


@dataclass(frozen=True, slots=True)
class Match:
    score: float  # a natural log-likelihood ratio
    confidence: float
    accepted: bool
    candidate: str | None = None  # the likeliest student, accepted or not


class Site:
    """The data in `home`; by default `ROLLMARK_HOME`. `who` goes into the audit trail."""

    def __init__(self, home: File | None = None, who: str = "a Python program") -> None:
        self._records = Records(load_settings(Path(home) if home else None))
        self._who = who
        self._comparers: dict[Kind, Comparer[Any, Any]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._records.close()

    def import_roster(self, course: str, file: File, answers: Answers = NO_ANSWERS) -> str:
        """Makes the course's students those of the file, and says what changed."""
        from rollmark.importing.rosters import import_roster, read_roster

        roster = read_roster(Path(file), course=course, answers=answers)
        return import_roster(self._records, course, roster, who=self._who, answers=answers).summary

    def import_timetable(self, course: str, file: File, answers: Answers = NO_ANSWERS) -> str:
        """Makes the course's lectures those of the file, and says what changed."""
        from rollmark.importing.timetables import import_timetable, read_timetable

        slots = read_timetable(Path(file), self._records.settings.site.zone, answers=answers)
        return import_timetable(self._records, course, slots, who=self._who).summary

    def students(self, course: str) -> list[Student]:
        return list_students(self._records, course)

    def enroll(
        self,
        student: str,
        faces: Iterable[File] = (),
        signatures: Iterable[File] = (),
        *,
        consent: Collection[Purpose],
    ) -> list[str]:
        """`consent` lists the uses that they agreed to. Returns notes on samples left out."""
        from rollmark.enrollment.enrol import Consent
        from rollmark.enrollment.folders import StudentFiles, enrol_files

        if not set(consent) <= set(PURPOSES):
            raise InputError(f"Consent is a list of some of: {', '.join(PURPOSES)}.")
        files = StudentFiles(student, _paths(faces), _paths(signatures))
        agreed = Consent(consent, self._who)
        (enrolled,) = enrol_files(self._galleries, [files], agreed, skip_unusable=False)
        if isinstance(enrolled, InputError):
            raise enrolled
        return enrolled.notes

    def identify(
        self, course: str, faces: Iterable[File] = (), signature: File | None = None
    ) -> Match:
        """The door's decision without its liveness step. Nothing is recorded."""
        from rollmark.trials import IdentifyTrial, identify_trials

        photos, signed = tuple(_paths(faces)), Path(signature) if signature else None
        if not (photos or signed):
            raise InputError("Give photos of a face, a signature or both.")
        trial = IdentifyTrial.model_construct(face=photos, signature=signed)
        students = [student.id for student in self.students(course)]
        return _match(*identify_trials(self._galleries, students, [trial]))

    def compare(self, kind: Kind, probe: File, references: Iterable[File]) -> Match:
        """Scores a sample against one person's references. Nothing is recorded."""
        from rollmark.trials import CompareTrial, compare_trials

        if kind not in self._comparers:
            self._comparers[kind] = comparer(kind, self._galleries.matchers, self._records.settings)
        known = tuple(_paths(references))
        trial = CompareTrial.model_construct(probe=Path(probe), references=known)
        return _match(*compare_trials(self._comparers[kind], [trial]))

    def forget(self, student: str) -> int:
        """Withdraws consent and erases the student's templates. Returns how many there were."""
        from rollmark.enrollment.rights import forget

        erased = forget(self._records, student, self._who)
        if "_galleries" in vars(self):
            self._galleries.drop_stale()
        return erased

    def register(self, course: str) -> Register:
        return term_register(self._records, course)

    def export(self, course: str, file: File) -> None:
        """Writes the register as `.xlsx` or `.csv`."""
        from rollmark.records.audit import audit
        from rollmark.reports.export import export

        export(self._records, course, Path(file))
        audit(self._records, self._who, "exported the register", course)

    @cached_property
    def _galleries(self) -> "Galleries":
        from rollmark.enrollment.gallery import Galleries

        return Galleries(self._records)


def comparer(kind: Kind, matchers: "Matchers", settings: Settings) -> "Comparer[Any, Any]":
    from rollmark.trials import Comparer, face_comparer, signature_comparer

    if kind == "face":
        return face_comparer(matchers, settings.door)
    if kind == "signature":
        return signature_comparer(matchers, settings.door)
    if kind == "handwriting":
        from rollmark.exams.comparing import FileComparer

        files = FileComparer()
        return Comparer(files.read, files.template, files.answer)
    raise InputError(f"There is no comparison of {kind}; choose from {', '.join(get_args(Kind))}.")


def _paths(files: Iterable[File]) -> list[Path]:
    return [Path(files)] if isinstance(files, str | PathLike) else [Path(file) for file in files]


def _match(answer: Mapping[str, Any]) -> Match:
    if "error" in answer:
        raise SampleError(answer["error"])
    return Match(answer["score"], answer["confidence"], answer["accepted"], answer.get("candidate"))
