"""A scratch site with one class, for the sheet benchmarks."""

import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rollmark.enrollment.gallery import Galleries
from rollmark.paper.cells.inspection import inspect_page
from rollmark.paper.form import ENROLMENT
from rollmark.paper.printing.pdf import enrolment_sheets, sign_in_sheets
from rollmark.paper.recording.enrolments import enrol_applicant
from rollmark.paper.rows.reading import Directions, Reader
from rollmark.records.courses import Student, ensure_course
from rollmark.records.database import Records
from rollmark.records.lectures import Lecture, save_lecture
from rollmark.settings import load_settings
from tests.factories import operator
from training.sheets import words
from training.sheets.camera import photographed
from training.sheets.own_pages import apply_to_enrol, printed_pages
from training.sheets.page import Page
from training.sheets.scrawls import Scrawl

COURSE = "CS101"


@dataclass
class Site:
    galleries: Galleries
    students: list[Student]
    rng: np.random.Generator
    lectures: int = 0

    def lecture(self) -> Lecture:
        """A new one, which is under way."""
        self.lectures += 1
        now = time.time()
        lecture = Lecture(f"lecture-{self.lectures:04}", COURSE, "", now - 60, now + 3600)
        save_lecture(self.galleries.records, lecture)
        return lecture

    def sign_in_page(self) -> Page:
        return next(
            printed_pages(
                sign_in_sheets(operator(self.galleries.records), [self.lecture().id]).pdf, self.rng
            )
        )

    def enrol_on_paper(self, signatures: Sequence[list[Scrawl]]) -> set[str]:
        """Prints, signs, photographs and reads the enrolment pages. Returns who was enrolled."""
        _, *pages = printed_pages(
            enrolment_sheets(operator(self.galleries.records), COURSE).pdf, self.rng
        )
        for n, own in enumerate(signatures):
            apply_to_enrol(pages[n // ENROLMENT.students], n % ENROLMENT.students, own)
        reader = Reader(operator(self.galleries.records), self.galleries, Directions())
        readings = (
            reader.read(inspect_page(photographed(page.pixels, self.rng))) for page in pages
        )
        applicants = (applicant for reading in readings for applicant in reading.applicants)
        return {
            a.student
            for a in applicants
            if not enrol_applicant(operator(self.galleries.records), self.galleries, a)
        }


@contextmanager
def scratch_site(size: int, rng: np.random.Generator) -> Iterator[Site]:
    students = [Student(number, words.name(rng)) for number in words.index_numbers(rng, size)]
    with (
        tempfile.TemporaryDirectory() as home,
        closing(Records(load_settings(Path(home)))) as records,
    ):
        with records.writing() as sql:
            ensure_course(records, COURSE)
            for student in students:
                sql.execute("INSERT INTO students VALUES (?, ?, NULL)", [student.id, student.name])
                sql.execute("INSERT INTO memberships VALUES (?, ?, 0, NULL)", [COURSE, student.id])
        yield Site(Galleries(records), students, rng)
