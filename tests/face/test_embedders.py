"""LBPH, and a site's own ONNX embedder."""

import json

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from rollmark.errors import ModelError
from rollmark.models.face import FaceEngine
from rollmark.models.face.model_folder import CALIBRATION_FILE
from tests.face.pictures import PEOPLE, sample, template


def write_embedder(path, side=112, seed=0):
    """ArcFace's shape, with a random projection of the pixels in place of a trained network."""
    weights = np.random.default_rng(seed).normal(size=(3 * (side // 8) ** 2, 128))
    nodes = [
        helper.make_node("AveragePool", ["data"], ["small"], kernel_shape=[8, 8], strides=[8, 8]),
        helper.make_node("Flatten", ["small"], ["flat"]),
        helper.make_node("MatMul", ["flat", "weights"], ["vector"]),
    ]
    graph = helper.make_graph(
        nodes,
        "embedder",
        [helper.make_tensor_value_info("data", TensorProto.FLOAT, [1, 3, side, side])],
        [helper.make_tensor_value_info("vector", TensorProto.FLOAT, [1, 128])],
        [numpy_helper.from_array(weights.astype(np.float32), "weights")],
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), path
    )
    return path


def own(embedder, pixels="-1..1"):
    return FaceEngine(embedder=embedder, pixels=pixels)


def top_1(engine, people, probes):
    gallery = engine.gallery([template(person, range(5), engine) for person in people])
    return np.mean(
        [
            engine.scores([sample(person, photo, engine)], gallery).argmax() == person
            for person in people
            for photo in probes
        ]
    )


def test_lbph_names_nine_in_ten_from_five_photos_each():
    assert top_1(FaceEngine(embedder="lbph"), range(len(PEOPLE)), range(5, 10)) >= 0.9


def test_an_onnx_embedder_in_a_folder_gets_aligned_faces(tmp_path):
    write_embedder(tmp_path / "model" / "arcface.onnx")
    assert top_1(own(str(tmp_path / "model")), range(5), (5, 6)) >= 0.8


def test_an_embedder_gets_the_pixel_values_declared_for_it_and_none_are_guessed(tmp_path):
    file = str(write_embedder(tmp_path / "faces.onnx"))
    centred, raw = (sample(0, 0, own(file, pixels)).vector for pixels in ("-1..1", "0..255"))
    assert not np.allclose(centred, raw, atol=0.01)
    with pytest.raises(ModelError, match="set pixels"):
        own(file, None).warm()


def test_a_model_already_fetched_from_the_hub_is_used_without_the_network(tmp_path, monkeypatch):
    repository, commit = tmp_path / "models--someone--faces", "0" * 40
    file = write_embedder(repository / "snapshots" / commit / "faces.onnx")
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert own("someone/faces").model_id == own(str(file)).model_id
    with pytest.raises(ModelError, match="did not supply it"):
        own("someone/else").warm()


def test_a_calibration_beside_the_model_sets_its_scores(tmp_path):
    file = write_embedder(tmp_path / "faces.onnx")
    (tmp_path / CALIBRATION_FILE).write_text(json.dumps({"slope": [0, 0], "offset": [7, 0]}))
    engine = own(str(file))
    assert engine.scores([sample(0, 5, engine)], engine.gallery([template(1, [0], engine)])) == [7]


def test_a_template_is_never_compared_with_another_models(tmp_path):
    first, second = (
        own(str(write_embedder(tmp_path / f"{seed}.onnx", seed=seed))) for seed in (0, 1)
    )
    with pytest.raises(ModelError, match="Enrol the student again"):
        second.gallery([template(0, [0], first)])


@pytest.mark.parametrize(
    ("prepare", "message"),
    [
        (lambda folder: None, "has none"),
        (lambda folder: [write_embedder(folder / f"{n}.onnx") for n in "ab"], "a.onnx, b.onnx"),
        (lambda folder: write_embedder(folder / "a.onnx", side=96), "not a 112 by 112"),
        (lambda folder: (folder / "a.onnx").write_text("<html>"), "not an ONNX model"),
        (
            lambda folder: (
                write_embedder(folder / "a.onnx") and (folder / CALIBRATION_FILE).write_text("{}")
            ),
            "not a face calibration",
        ),
    ],
)
def test_an_unusable_model_folder_is_explained(tmp_path, prepare, message):
    prepare(tmp_path)
    with pytest.raises(ModelError, match=message):
        own(str(tmp_path)).warm()
