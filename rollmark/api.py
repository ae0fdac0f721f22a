"""Rollmark for Python programs: the commands' own actions, behind a few stable names."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import date
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from rollmark.accounts.actor import Actor
from rollmark.errors import InputError, SampleError
from rollmark.importing.questions import NO_ANSWERS, Answers
from rollmark.records.audit import System
from rollmark.records.consents import PURPOSES, Purpose
from rollmark.records.courses import Student
from rollmark.records.database import Records
from rollmark.records.templates import Kind
from rollmark.reports.actions import save_register, show_register
from rollmark.reports.periods import Asked
from rollmark.reports.register import Register
from rollmark.settings import load_settings
from rollmark.teaching.checks import choose_check, show_check
from rollmark.teaching.courses import course_students

if TYPE_CHECKING:
    from rollmark.enrollment.gallery import Galleries
    from rollmark.importing.filling import Filled
    from rollmark.records.lectures import Lecture
    from rollmark.reports.department import Department
    from rollmark.trials import Comparer

File = str | PathLike[str]


@dataclass(frozen=True, slots=True)
class Match:
    score: float  # a natural log-likelihood ratio
    confidence: float
    accepted: bool
    candidate: str | None = None  # the likeliest student, accepted or not
    signatures_used: int = 0  # by `identify`: how many of them the door would have asked for
    cue_needed: bool = False  # and whether it would show an arrow to a head that it saw was solid


class Site:
    """The data in `home`; by default `ROLLMARK_HOME`. `who` goes into the audit trail."""

    def __init__(self, home: File | None = None, who: str = System.PROGRAM) -> None:
        self._records = Records(load_settings(Path(home) if home else None))
        self._actor = Actor(self._records, who)
        self._comparers: dict[Kind, Comparer[Any, Any]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._records.close()

    def import_roster(self, course: str, file: File, answers: Answers = NO_ANSWERS) -> str:
        """Makes the course's students those of the file, and says what changed."""
        (summary,) = self.import_rosters(file, course=course, answers=answers).values()
        return summary

    def import_timetable(self, course: str, file: File, answers: Answers = NO_ANSWERS) -> str:
        """Makes the course's lectures those of the file, and says what changed."""
        (summary,) = self.import_timetables(file, course=course, answers=answers).values()
        return summary

    def import_rosters(
        self,
        file: File,
        *,
        course: str | None = None,
        tags: Sequence[str] = (),
        answers: Answers = NO_ANSWERS,
        dry_run: bool = False,
    ) -> dict[str, str]:
        """For every course that the file names, what changed. `tags` are columns' headings."""
        from rollmark.importing.courses import site_catalogue
        from rollmark.importing.rosters import import_rosters, preview_rosters, read_roster

        wanted = site_catalogue(self._actor, course)
        roster = read_roster(Path(file), course=wanted, answers=answers, tags=tags)
        done = (preview_rosters if dry_run else import_rosters)(
            self._actor, roster, answers=answers
        )
        return {code: changes.summary for code, changes in done.courses.items()}

    def import_timetables(
        self,
        file: File,
        *,
        course: str | None = None,
        answers: Answers = NO_ANSWERS,
        dry_run: bool = False,
    ) -> dict[str, str]:
        """For every course that the file names, what changed."""
        from rollmark.importing.courses import site_catalogue
        from rollmark.importing.timetables import (
            import_timetables,
            preview_timetables,
            read_timetable,
        )

        zone, wanted = self._records.settings.site.zone, site_catalogue(self._actor, course)
        timetable = read_timetable(Path(file), zone, course=wanted, answers=answers)
        done = (preview_timetables if dry_run else import_timetables)(self._actor, timetable)
        return {code: changes.summary for code, changes in done.courses.items()}

    def students(self, course: str) -> list[Student]:
        return course_students(self._actor, course)

    def ways_in(self, course: str) -> dict[str, str | None]:
        """How each student checks in at this door, such as "card or PIN"; None if they cannot."""
        from rollmark.enrollment.status import class_members

        return {each.student.id: each.ready.way for each in class_members(self._actor, course)}

    def check(self, course: str, lecture: str | None = None) -> str:
        """The mode in which this door checks the course, or the lecture with that id."""
        return show_check(self._actor, course, lecture).in_force.mode

    def set_check(self, course: str, mode: str, lecture: str | None = None) -> None:
        """`mode` is both, spot, face, signature or none; "usual" takes the choice back."""
        choose_check(self._actor, course, mode, lecture)

    def enroll(
        self,
        student: str,
        faces: Iterable[File] = (),
        signatures: Iterable[File] = (),
        *,
        consent: Collection[Purpose],
    ) -> list[str]:
        """`consent` lists the uses that they agreed to. Returns notes on samples left out."""
        from rollmark.enrollment.consent import Consent
        from rollmark.enrollment.folders import StudentFiles, enrol_files

        if not set(consent) <= set(PURPOSES):
            raise InputError(f"Consent is a list of some of: {', '.join(PURPOSES)}.")
        files = StudentFiles(student, _paths(faces), _paths(signatures))
        agreed = Consent(consent)
        (enrolled,) = enrol_files(
            self._actor, self._galleries, [files], agreed, skip_unusable=False
        )
        if isinstance(enrolled, InputError):
            raise enrolled
        return enrolled.notes

    def identify(
        self,
        course: str,
        faces: Iterable[File] = (),
        signature: File | Iterable[File] | None = None,
    ) -> Match:
        """The door's decision without its liveness step. Nothing is recorded.

        Several signatures are those that one person offers in turn, at one lecture.
        """
        from rollmark.trials import IdentifyTrial, identify_trials

        photos, signed = tuple(_paths(faces)), tuple(_paths(signature or ()))
        if not (photos or signed):
            raise InputError("Give photos of a face, a signature or both.")
        trial = IdentifyTrial.model_construct(face=photos, signature=signed)
        return _match(*identify_trials(self._actor, self._galleries, course, [trial]))

    def compare(self, kind: Kind, probe: File, references: Iterable[File]) -> Match:
        """Scores a sample against one person's references. Nothing is recorded."""
        from rollmark.trials import CompareTrial, compare_trials, comparer

        if kind not in self._comparers:
            self._comparers[kind] = comparer(kind, self._galleries.matchers, self._records.settings)
        known = tuple(_paths(references))
        trial = CompareTrial.model_construct(probe=Path(probe), references=known)
        return _match(*compare_trials(self._comparers[kind], [trial]))

    def forget(self, student: str) -> int:
        """Withdraws consent and erases the student's templates. Returns how many there were."""
        from rollmark.enrollment.rights import forget

        erased = forget(self._actor, student)
        if "_galleries" in vars(self):
            self._galleries.drop_stale()
        return erased

    def register(
        self,
        course: str,
        *,
        term: str | None = None,
        since: date | None = None,
        until: date | None = None,
    ) -> Register:
        """Of the current term, another `term`, the term "all", or those days."""
        return show_register(self._actor, course, Asked(term, since, until))

    def export(
        self,
        course: str,
        file: File,
        *,
        term: str | None = None,
        since: date | None = None,
        until: date | None = None,
    ) -> None:
        """Writes the register as `.xlsx` or `.csv`."""
        save_register(self._actor, course, Path(file), Asked(term, since, until))

    def department(
        self,
        *,
        term: str | None = None,
        since: date | None = None,
        until: date | None = None,
        course: str | None = None,
        tag: str | None = None,
    ) -> "Department":
        """Each student's attendance across all their courses, worst first."""
        from rollmark.reports.department_actions import show_department

        return show_department(self._actor, Asked(term, since, until), course, [tag] if tag else [])

    def export_department(
        self,
        file: File,
        *,
        term: str | None = None,
        since: date | None = None,
        until: date | None = None,
        course: str | None = None,
        tag: str | None = None,
    ) -> None:
        """Writes that report as `.xlsx`."""
        from rollmark.reports.department_actions import save_department

        asked = Asked(term, since, until)
        save_department(self._actor, Path(file), asked, course, [tag] if tag else [])

    def not_taken(
        self,
        *,
        term: str | None = None,
        since: date | None = None,
        until: date | None = None,
        course: str | None = None,
    ) -> "list[Lecture]":
        """The lectures that ended with no attendance taken, the latest first."""
        from rollmark.reports.department_actions import show_not_taken

        return show_not_taken(self._actor, Asked(term, since, until), course)[0]

    def add_term(self, name: str, since: date, until: date) -> None:
        from rollmark.teaching.terms import add_term

        add_term(self._actor, name, since, until)

    def excuse(
        self, student: str, since: date, until: date, reason: str, course: str | None = None
    ) -> None:
        """From every lecture on those days, or from one course's."""
        from rollmark.teaching.leave import excuse

        excuse(self._actor, student, since, until, reason, course)

    def own_record(self, student: str, term: str = "") -> list[dict[str, Any]]:
        """For each of their courses, its rate and every lecture's status."""
        from rollmark.enrollment.own_record import show_record

        return [each.as_json() for each in show_record(self._actor, student, term).courses]

    def record_links(self, address: str, students: Collection[str] = ()) -> dict[str, str]:
        """A new private link to each student's own record, by id. By default everyone's."""
        from rollmark.enrollment.own_record import chosen_students
        from rollmark.enrollment.record_links import issue_links

        rows = issue_links(self._actor, chosen_students(self._actor, students), address)
        return {row.student_id: row.link for row in rows}

    def revoke_links(self, student: str) -> None:
        from rollmark.enrollment.record_links import revoke_links

        revoke_links(self._actor, [student])

    def fill_workbook(
        self,
        course: str,
        workbook: File,
        file: File | None = None,
        answers: Answers = NO_ANSWERS,
        columns: Mapping[str, str] = NO_ANSWERS,
    ) -> "Filled":
        """Writes `file`, a filled-in copy of the workbook. With no `file`, it only previews."""
        from rollmark.importing.filling import preview_filling, save_filled

        own = Path(workbook)
        if file is None:
            return preview_filling(self._actor, course, own, answers=answers, columns=columns)
        return save_filled(self._actor, course, own, Path(file), answers=answers, columns=columns)

    @cached_property
    def _galleries(self) -> "Galleries":
        from rollmark.enrollment.gallery import Galleries

        return Galleries(self._records)


def _paths(files: File | Iterable[File]) -> list[Path]:
    return [Path(files)] if isinstance(files, str | PathLike) else [Path(file) for file in files]


def _match(answer: Mapping[str, Any]) -> Match:
    if "error" in answer:
        raise SampleError(answer["error"])
    return Match(**{each.name: answer[each.name] for each in fields(Match) if each.name in answer})
