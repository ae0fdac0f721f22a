import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from rollmark.enrollment.consent import Consent
from rollmark.enrollment.enrol import enrol
from rollmark.enrollment.gallery import Galleries
from rollmark.exams.checking import Checker
from rollmark.exams.files import by_student, list_folder
from rollmark.exams.references import enrol_handwriting, handwriting_consent
from rollmark.models.handwriting.engine import HandwritingEngine
from rollmark.models.signature.image import draw
from rollmark.records.database import Records
from rollmark.records.exams import Exam
from rollmark.settings import load_settings
from rollmark.simulation.signatures import invented_signature
from tests.exams.hands import save, written
from tests.factories import add_students, operator

NAMES = {
    "ada": "Ada Obi",
    "ben": "Ben <b>Ng</b>",
    "cy": "Cy Rao",
    "dee": "Dee Silva",
    "eve": "Eve Moss",
    "fay": "Fay Idris",
}


@dataclass
class Sat:
    home: Path
    known: Path
    scripts: Path


@pytest.fixture(scope="session")
def engine():
    return HandwritingEngine()


@pytest.fixture(scope="session")
def sat(tmp_path_factory, engine):
    """Ada wrote her script and Ben's. Someone wrote Cy's second page. Dee is honest.

    Eve handed in a blank page, and Fay has no reference. Ada and Dee signed their covers, but only
    Ada has an enrolled signature.
    """
    root = tmp_path_factory.mktemp("exam")
    sat = Sat(root / "home", root / "known", root / "final")
    for writer, student in enumerate(["ada", "ben", "cy", "dee", "eve"]):
        save(sat.known / f"{student}.png", written(writer))
    save(sat.scripts / "ada" / "1.png", written(0, 1))
    save(sat.scripts / "ada" / "signature.png", draw(invented_signature(0, 0)).picture())
    save(sat.scripts / "ben.png", written(0, 2))
    save(sat.scripts / "cy.tiff", written(2, 1), written(6, 2), written(2, 3))
    save(sat.scripts / "dee.pdf", written(3, 1, lines=0), written(3, 1))
    save(sat.scripts / "dee-signature.png", draw(invented_signature(3, 0)).picture())
    save(sat.scripts / "eve.png", written(4, 1, lines=0))
    save(sat.scripts / "fay.png", written(5, 1))
    save(sat.scripts / "seating plan.png", written(4, 1, lines=0))
    records = Records(load_settings(sat.home))
    add_students(records, **NAMES)
    for student, files in by_student(list_folder(sat.known), NAMES)[0].items():
        enrol_handwriting(operator(records), engine, student, files, handwriting_consent(True))
    galleries = Galleries(records)
    signatures = [
        galleries.matchers.signature.sample(invented_signature(0, n)) for n in range(1, 5)
    ]
    enrol(operator(records), galleries, "ada", Consent(["signature"]), signatures=signatures)
    checker = Checker(operator(records), Exam("CS101", "final"))
    for student, files in by_student(list_folder(sat.scripts), NAMES)[0].items():
        checker.check(student, files)
    records.close()
    return sat


@pytest.fixture
def checked(sat, home, request):
    """The test's own copy of the site in which that exam has been checked."""
    shutil.copytree(sat.home, home, dirs_exist_ok=True)
    return request.getfixturevalue("records")
