import cv2
import pytest

from rollmark.enrollment.consent import Consent
from rollmark.enrollment.enrol import enrol
from rollmark.enrollment.gallery import Galleries
from rollmark.enrollment.matchers import Matchers
from rollmark.records.lectures import start_lecture
from tests.face.pictures import ENGINE, in_a_row, sample
from tests.factories import add_students, operator


@pytest.fixture
def galleries(records):
    """People 0 to 3 are ada, ben, cy and dee. Dee has not agreed to class photos."""
    add_students(records, ada="Ada <b>Obi</b>", ben="Ben Roy", cy="Cy Lee", dee="Dee Fox")
    matchers = Matchers(records.settings)
    matchers.face = ENGINE
    galleries = Galleries(records, matchers)
    for person, student in enumerate(["ada", "ben", "cy", "dee"]):
        consent = Consent(["face"] if student == "dee" else ["face", "class-photo"])
        enrol(
            operator(galleries.records),
            galleries,
            student,
            consent,
            [sample(person, photo) for photo in range(3)],
        )
    return galleries


@pytest.fixture
def lecture(records, galleries):
    return start_lecture(records, "CS101")


@pytest.fixture
def class_photo(tmp_path):
    """Ada, a stranger, Ben and Dee."""
    path = tmp_path / "class.png"
    cv2.imwrite(str(path), in_a_row(0, 10, 1, 3))
    return path
