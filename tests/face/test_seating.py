import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from rollmark.models.face.seating import seat_chances, seated


def last_face(llr, students=24, found=23, strangers=0, found_llr=10.0, twin=False):
    """The student given to one weak face, in a photo where `found` others are clear."""
    llrs = np.full((found + strangers + 1, students), -10.0)
    llrs[range(found), range(found)] = found_llr
    llrs[-1, [-1, -2][: 1 + twin]] = llr
    return seated(llrs, [found_llr] * found, 0.005).get(len(llrs) - 1, [None])[0]


def test_a_weak_face_is_named_once_the_rest_of_the_class_is_found():
    assert last_face(3) == 23


@pytest.mark.parametrize(
    "room",
    [
        {"llr": 1},
        {"llr": 3, "found": 0},
        {"llr": 3, "students": 200},
        {"llr": 3, "found": 12, "strangers": 10},
        {"llr": 3, "found_llr": 15},
        {"llr": 9, "found": 22, "twin": True},
    ],
    ids=["no evidence", "alone", "most are away", "among strangers", "one camera", "twins"],
)
def test_a_weak_face_is_otherwise_left_unnamed(room):
    assert last_face(**room) is None


@given(arrays(float, st.tuples(st.integers(1, 6), st.integers(1, 6)), elements=st.floats(-60, 60)))
def test_a_face_has_at_most_one_student(llrs):
    chances = seat_chances(llrs)
    assert (chances >= 0).all() and (chances.sum(axis=1) <= 1 + 1e-9).all()
