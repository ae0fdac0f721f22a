"""Works through an exam's scripts. Each is saved when it is done, so that a run can resume."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import course_member, own_course
from rollmark.enrollment.gallery import Galleries
from rollmark.enrollment.reading import CORES
from rollmark.errors import SampleError
from rollmark.exams.class_hand import class_engine
from rollmark.exams.files import File, names_of
from rollmark.exams.references import open_references
from rollmark.exams.results import stored_results
from rollmark.exams.scripts import Script, read_script, read_signature
from rollmark.records.consents import consented
from rollmark.records.exams import Exam, StoredScript, fingerprints, open_scripts, save_script
from rollmark.records.templates import enrolment_ids

Result = TypeVar("Result")
NO_REFERENCE = "No handwriting is enrolled for this student, so the script was not read."
NOT_AGREED = "The signature was not read: the student has not agreed to its use."
NO_SIGNATURES = "The signature was not read: the student has no enrolled one to compare it with."


class Checker:
    """Safe to share between threads."""

    def __init__(self, actor: Actor, exam: Exam) -> None:
        own_course(actor, exam.course)
        self._actor = actor
        self._records = records = actor.records
        self._exam = exam
        self._engine = class_engine(records, exam.course)
        self._galleries = Galleries(records)

    def unchecked(self, scripts: Mapping[str, Sequence[File]]) -> list[str]:
        """The students whose files or templates are new since they were last checked."""
        done = fingerprints(self._records, self._exam)
        return [s for s, files in scripts.items() if done.get(s) != self._fingerprint(s, files)]

    def check(self, student: str, files: Sequence[File]) -> None:
        course_member(self._actor, self._exam.course, student)
        fingerprint = self._fingerprint(student, files)
        reference = enrolment_ids(self._records, student).get("handwriting")
        model, doubted = self._engine.model_id, self._doubted_before(student, reference)
        try:
            script = replace(self._script(student, files), doubted_before=doubted)
            stored = StoredScript(student, model, "", script.to_bytes(), reference)
        except SampleError as error:
            stored = StoredScript(student, model, str(error), None)
        with self._records.writing():
            if fingerprint == self._fingerprint(student, files):  # else they withdrew meanwhile
                save_script(self._records, self._exam, stored, fingerprint)
                self._actor.audit(f"checked a script of {self._exam.name}", student=student)

    def _doubted_before(self, student: str, reference: str | None) -> bool:
        """So that enrolling the stand-in's hand, and checking again, does not clear the script."""
        earlier = open_scripts(self._records, self._exam, only=student)
        for row, result in zip(
            earlier, stored_results(self._records, self._engine, earlier), strict=True
        ):
            replaced = row.reference != reference and result.answer == "different writer"
            return replaced or bool(result.compared and result.compared.script.doubted_before)
        return False

    def _script(self, student: str, files: Sequence[File]) -> Script:
        reference = open_references(self._records, self._engine, [student]).get(student)
        if reference is None:
            raise SampleError(NO_REFERENCE)
        script = replace(
            read_script(self._engine, files, reference.hand),
            files=names_of(files),
            reference_files=reference.files,
        )
        cover = next((file for file in files if file.is_signature), None)
        if cover is None:
            return script
        if "signature" not in consented(self._records, student):
            return replace(script, notes=[NOT_AGREED])
        if (enrolled := self._galleries.signature(student)) is None:
            return replace(script, notes=[NO_SIGNATURES])
        try:
            signed = read_signature(self._galleries.matchers.signature, cover, enrolled)
        except SampleError as error:
            return replace(script, notes=[f"The signature was left out. {error}"])
        return replace(script, signed=signed)

    def _fingerprint(self, student: str, files: Sequence[File]) -> str:
        enrolments = enrolment_ids(self._records, student)
        facts = [
            self._engine.model_id,
            [enrolment for kind, enrolment in enrolments.items() if kind != "face"],
            "signature" in consented(self._records, student),
            [(file.name, file.size, file.modified_ms) for file in files],
        ]
        return hashlib.sha256(json.dumps(facts).encode()).hexdigest()


def on_all_cores(
    actor: Actor, work: Callable[[str], Result], students: Iterable[str]
) -> Iterator[Result]:
    """In order. After an interruption, only the students already begun are finished."""

    def closing(student: str) -> Result:
        try:
            return work(student)
        finally:
            actor.records.close()

    pool = ThreadPoolExecutor(CORES)
    try:
        yield from pool.map(closing, students)
    finally:
        pool.shutdown(cancel_futures=True)
