import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rollmark.errors import SampleError
from rollmark.messages import Message
from rollmark.models.face import FaceEngine
from rollmark.models.face.mmod import MmodDetector
from tests.face.pictures import ENGINE, PEOPLE, is_at, scene, template

ADA, BEN = PEOPLE[0][5], PEOPLE[1][5]


def recognised(picture):
    scores = ENGINE.scores(
        [ENGINE.photo_sample(picture)], ENGINE.gallery([template(0), template(1)])
    )
    return scores[0] > 6 > scores[1]


@pytest.mark.parametrize(
    "picture",
    [
        pytest.param(ADA[22:104, 8:84], id="a tight ID crop"),
        pytest.param(cv2.resize(ADA, None, fx=0.5, fy=0.5), id="a thumbnail"),
        pytest.param(scene((ADA, 2000, 1500, 18), size=(4000, 3000)), id="12 megapixels"),
        pytest.param(scene((ADA, 320, 240, 2, 35)), id="tilted"),
        pytest.param(cv2.rotate(scene((ADA, 320, 240, 2.5)), 0), id="on its side"),
        pytest.param(scene((ADA, 100, 100, 0.7)), id="small, in a corner"),
        pytest.param(scene((BEN, 540, 140, 1.4), (ADA, 320, 240, 2)), id="with someone behind"),
    ],
)
def test_the_subject_of_a_portrait_is_recognised(picture):
    assert recognised(picture)


def test_a_portrait_of_two_equals_is_refused():
    with pytest.raises(SampleError, match="none stands out"):
        ENGINE.subject(scene((ADA, 210, 240, 2), (BEN, 430, 240, 2)))


@given(st.sampled_from([1, 2, 19, 21, 64]), st.sampled_from([1, 20, 90, 900]), st.booleans())
def test_a_picture_of_any_shape_with_no_face_is_refused(height, width, noisy):
    rng = np.random.default_rng(0)
    picture = rng.integers(0, 256 if noisy else 1, (height, width, 3), np.uint8)
    with pytest.raises(SampleError):
        ENGINE.subject(picture)
    assert ENGINE.detect_all(picture) == []


@pytest.mark.parametrize("detector", ["haar", "cnn"])
def test_the_nearest_face_is_the_largest(detector):
    frame = scene((BEN, 120, 200, 1.5), (ADA, 400, 240, 2.6))
    assert is_at(FaceEngine(detector).nearest(frame).box, 400, 250)


@pytest.mark.parametrize(
    "frame",
    [
        pytest.param(scene((ADA, 320, 240, 2.4, 35)), id="tilted"),
        pytest.param(scene((ADA // 5, 320, 240, 2.4), level=255), id="backlit"),
        pytest.param(scene((ADA, 320, 240, 0.7)), id="far away"),
    ],
)
def test_a_hard_face_at_the_door_gets_a_second_chance(frame):
    assert is_at(ENGINE.nearest(frame).box, 320, 245)


@pytest.mark.parametrize(
    ("frame", "advice"),
    [
        (scene((ADA, 320, 240, 2.4)), None),
        (scene((ADA, 320, 240, 2.4)) // 7, Message("too-dark")),
        (scene((ADA, 320, 240, 0.55)), Message("too-far")),
        (cv2.GaussianBlur(scene((ADA, 320, 240, 2.4)), (0, 0), 12), Message("blurred")),
    ],
)
def test_a_poor_frame_weighs_less_and_comes_with_advice(frame, advice):
    quality = ENGINE.quality(frame, ENGINE.nearest(frame))
    assert quality.advice == advice
    assert (quality.weight > 0.8) == (advice is None)


@pytest.mark.parametrize("detector", ["haar", "cnn"])
def test_every_face_of_a_crowd_is_found_once(detector):
    seats = [(50 + 75 * (n % 6), 50 + 100 * (n // 6)) for n in range(12)]
    placed = [(PEOPLE[n][0], x, y, 0.4 if n < 6 else 0.7) for n, (x, y) in enumerate(seats)]
    faces = FaceEngine(detector).detect_all(scene(*placed, size=(480, 210)))
    assert len(faces) == len(seats)
    assert all(any(is_at(face.box, x, y + 3) for face in faces) for x, y in seats)


def test_the_search_of_a_large_photo_follows_the_rows_back():
    placed = [(PEOPLE[n][0], 400 + 300 * n, 700, zoom) for n, zoom in enumerate((0.42, 0.28))]
    assert len(ENGINE.detect_all(scene(*placed, size=(2400, 1400)))) == 2


def test_the_eight_bit_detector_scores_as_the_exact_one_does():
    picture, detectors = scene((ADA, 320, 240, 1.2)), (MmodDetector(1), MmodDetector(1, False))
    for box, is_face in (((270, 195, 100, 100), True), ((330, 270, 60, 60), False)):
        exact, rounded = (detector.check(picture, box).score for detector in detectors)
        assert (exact > 0) == is_face
        assert rounded == pytest.approx(exact, abs=0.15)
