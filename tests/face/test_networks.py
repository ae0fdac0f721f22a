import dlib
import face_recognition
import numpy as np
import pytest
from PIL import ImageFile

from rollmark.errors import ModelError
from rollmark.models.face import Face, FaceEngine, dlib_to_onnx
from rollmark.models.face.alignment import Aligner, chip
from rollmark.models.face.dlib_files import converted
from rollmark.models.face.embedders import DlibEmbedder
from tests.face.pictures import ENGINE, PEOPLE, is_at, sample, scene, template

ImageFile.LOAD_TRUNCATED_IMAGES = False  # importing face_recognition turns it on for everyone


def test_embeddings_are_face_recognitions_own_within_1e_4():
    engine, aligner = FaceEngine(embedder="cnn-exact"), Aligner()
    for person in range(4):
        bgr = (scene((PEOPLE[person][0], 320, 240, 1.6)) * (0.7, 0.85, 1)).astype(np.uint8)
        x, y, side, _ = box = ENGINE.nearest(bgr).box
        rgb = bgr[..., ::-1].copy()
        (theirs,) = face_recognition.face_encodings(rgb, [(y, x + side, y + side, x)])
        ours = engine.embed(bgr, Face(box, aligner.predict(rgb, box))).vector
        assert np.abs(ours - theirs).max() < 1e-4


def test_the_eight_bit_network_moves_a_face_far_less_than_another_photo_does():
    chips = [chip(photos[0], ENGINE.subject(photos[0])) for photos in PEOPLE]
    exact, rounded = (DlibEmbedder(1, exact).vectors(chips) for exact in (True, False))
    assert np.linalg.norm(exact - rounded, axis=1).max() < 0.08  # two photos: about 0.3


def test_templates_serve_both_precisions():
    exact = FaceEngine(embedder="cnn-exact")
    scores = exact.scores([sample(1, 5, exact)], exact.gallery([template(0), template(1)]))
    assert scores[0] < 0 and scores[1] > 10


def test_the_converted_detector_finds_what_dlibs_own_does():
    bgr = scene((PEOPLE[2][0], 90, 100, 1.2), size=(200, 200))
    (theirs,) = face_recognition.api.cnn_face_detector(bgr[..., ::-1].copy(), 0)
    middle = dlib.center(theirs.rect)
    assert is_at(FaceEngine(detector="cnn").nearest(bgr).box, middle.x, middle.y)


def test_a_network_is_converted_once_and_a_failed_conversion_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("ROLLMARK_CACHE", str(tmp_path))

    def disk_full(content):
        raise OSError("No space left on device")

    with monkeypatch.context() as broken:
        broken.setattr(dlib_to_onnx, "detector", disk_full)
        with pytest.raises(ModelError, match="No space left"):
            converted("detector")
    assert list(tmp_path.iterdir()) == []
    path = converted("detector")
    monkeypatch.setattr(dlib_to_onnx, "detector", disk_full)
    assert [converted("detector")] == [path] == list(tmp_path.iterdir())
