import cv2
import pytest

from tests.face.pictures import ENGINE, PEOPLE, is_at, scene


@pytest.mark.parametrize("contrast", [1, 0.4], ids=["well lit", "dim"])
def test_small_faces_are_found_on_both_sides_of_a_bare_wall(contrast):
    seats = [(80, 30), (400, 300), (240, 570)]
    placed = [(PEOPLE[n][0], x, y, 0.35) for n, (x, y) in enumerate(seats)]
    faces = ENGINE.detect_all(cv2.convertScaleAbs(scene(*placed, size=(480, 600)), alpha=contrast))
    assert len(faces) == len(seats)
    assert all(is_at(face.box, x, y + 3) for face, (x, y) in zip(faces, seats, strict=True))
