"""The released site, under a release in which one network has been swapped."""

import json
import shutil
from dataclasses import replace

import numpy as np
import onnx
import pytest

from rollmark.appliance import health
from rollmark.enrollment.gallery import Galleries
from rollmark.enrollment.readiness import readiness_of
from rollmark.kiosk.identify import identify
from rollmark.models import versions, weights
from rollmark.models.handwriting import engine as handwriting
from rollmark.models.signature.image import draw
from rollmark.records.lectures import start_lecture
from rollmark.settings import change_settings
from rollmark.simulation.doorway import Doorway
from rollmark.simulation.portraits import drawn_portrait
from rollmark.simulation.scenes import Head
from rollmark.simulation.signatures import forged_signature, invented_signature
from tests.door.classroom import STRANGER
from tests.exams.hands import save, written
from tests.face.test_embedders import write_embedder

RELEASED_TRACES = "signature-trace-fbe062c5"


def negate(file, output=0):
    """As good a network as before, whose vectors are the opposite of the old ones."""
    model = onnx.load(file)
    name = model.graph.output[output].name
    model.graph.node.append(onnx.helper.make_node("Neg", [name], [f"{name}_negated"]))
    model.graph.output[output].name = f"{name}_negated"
    onnx.save(model, file)


@pytest.fixture
def release(tmp_path, monkeypatch):
    """`release(network)` ships new weights for it, and retires the old ones if told their id."""
    releases = iter(range(9))

    def release(network, retiring=None):
        old, new = weights.SHIPPED, tmp_path / f"shipped {next(releases)}"
        shutil.copytree(old, new)
        if retiring:
            shutil.copytree(old, new / "retired" / retiring, dirs_exist_ok=True)
        if network == "face":
            negate(new / versions.FACE_NETWORK)
            population = dict(np.load(new / "face-population.npz"))
            np.savez(
                new / "face-population.npz", **population | {"centres": -population["centres"]}
            )
        elif network == "image":
            negate(new / versions.IMAGE_FILES[0], output=1)
        elif network == "trace":
            for name in versions.TRACE_NETWORKS:
                negate(new / name)
        else:
            model = handwriting.shipped_model()
            metric = replace(
                model.metric, gains=-model.metric.gains, alphabets=-model.metric.alphabets
            )
            monkeypatch.setattr(handwriting, "shipped_model", lambda: replace(model, metric=metric))
            file = new / "handwriting-calibration.json"
            file.write_text(file.read_text().replace('"handwriting-', '"handwriting-new-', 1))
        monkeypatch.setattr(weights, "SHIPPED", new)

    return release


def state(records, kind, student="ada"):
    return readiness_of(records, student).templates[kind]


def decision(galleries, signature=None, face=None):
    matchers = galleries.matchers
    portrait = STRANGER.portrait() if face else drawn_portrait(0)  # the drawn ones all look alike
    faces = [] if face is None else [matchers.face.photo_sample(portrait)]
    signed = None if signature is None else matchers.signature.sample(signature)
    found = identify(galleries, ["ada", "ben"], faces, signed)
    return found.student if found.accepted else None


def test_this_release_can_still_score_what_0_1_0_could_not_rebuild():
    assert versions.built_in_face(versions.DLIB_FACE)
    assert versions.trace_model() == RELEASED_TRACES or versions.folder_of(RELEASED_TRACES).is_dir()


def test_a_new_image_network_rebuilds_by_itself_and_leaves_the_traces_alone(records, release):
    traces = Galleries(records).signature("ada").traces
    release("image")
    assert state(records, "signature") == state(records, "signature", "ben") == "being rebuilt"
    assert [check.state for check in health.templates(records)] == ["ok"]
    doorway = Doorway(records)
    doorway.wait(0.2)
    assert state(records, "signature") == state(records, "signature", "ben") == "current"
    galleries = doorway.kiosk.galleries
    assert np.array_equal(galleries.signature("ada").traces.spread, traces.spread)
    assert decision(galleries, draw(invented_signature(1, 6)).picture()) == "ben"
    assert decision(galleries, invented_signature(0, 6), face=0) == "ada"


@pytest.mark.parametrize("retiring", [RELEASED_TRACES, None], ids=["old kept", "old gone"])
def test_old_traces_score_until_check_ins_have_built_new_ones(records, release, retiring):
    release("trace", retiring)
    galleries = Galleries(records)
    engine = galleries.matchers.signature
    assert decision(galleries, forged_signature(0, 0), face=0) is None
    assert decision(galleries, invented_signature(0, 20)) == "ada"
    for visit in range(6, 16):
        assert state(records, "signature") == "being rebuilt"
        probe = engine.sample(invented_signature(0, visit))
        evidence = engine.verify(probe, galleries.signature("ada"))
        galleries.refresh_signature("ada", lambda old: engine.refreshed(old, probe, evidence))  # noqa: B023
        if state(records, "signature") == "current":
            break
    assert (state(records, "signature"), galleries.signature("ada").enrolled) == ("current", 5)
    release("trace")  # now it has the pen's paths, and needs no check-in
    galleries = Galleries(records)
    assert decision(galleries, invented_signature(0, 20), face=0) == "ada"
    assert decision(galleries, forged_signature(0, 0), face=0) is None
    assert state(records, "signature") == "current"


def test_an_old_face_scores_until_check_ins_at_the_door_have_built_a_new_one(
    records, release, home
):
    release("face", versions.DLIB_FACE)
    records.settings = change_settings(home, {"door": {"liveness": False}})
    doorway = Doorway(records, fps=5)
    assert decision(doorway.kiosk.galleries, face=1) is None
    for week in range(3):
        assert state(records, "face") == "being rebuilt"
        records.clock.at += 86400
        start_lecture(records, "CS101")
        head = Head(drawn_portrait(0), seed=week)
        assert doorway.attempt(head, invented_signature(0, 6 + week)).outcome == "present"
    assert state(records, "face") == "current"
    assert [decision(Galleries(records), face=n) for n in (0, 1)] == ["ada", None]


def test_a_sites_own_embedder_outlasts_its_file_and_one_that_is_gone_is_named(
    records, home, tmp_path, cli
):
    own = {"embedder": str(write_embedder(tmp_path / "own" / "arcface.onnx")), "pixels": "-1..1"}
    records.settings = change_settings(home, {"face": own})
    assert (state(records, "face"), decision(Galleries(records), face=0)) == (
        "being rebuilt",
        "ada",
    )
    photo = save(tmp_path / "ada.png", drawn_portrait(0)[..., 1])
    assert cli("enroll", "ada", "--face", photo, "--consent-given").code == 0
    shutil.rmtree(tmp_path / "own")
    records.settings = change_settings(home, {"face": {"embedder": "cnn"}})
    assert (state(records, "face"), decision(Galleries(records), face=0)) == (
        "being rebuilt",
        "ada",
    )
    shutil.rmtree(home / "models")
    assert "none (must enrol again)" in cli("roster", "list", "--course", "CS101").out
    # The first is for the handwriting, whose weights have changed since.
    assert [check.state for check in health.templates(records)] == ["ok", "failed"]
    assert Galleries(records).face("ada") is None


def test_new_handwriting_weights_keep_the_reference_and_the_old_exam(
    records, release, cli, tmp_path
):
    def answer(*command):
        return json.loads(cli("exam", *command, "--course", "CS101", "--json").out)["answer"]

    release("handwriting")
    assert state(records, "handwriting") == "being rebuilt"
    assert answer("results", "mock") == "same writer"
    assert state(records, "handwriting") == "current"
    save(tmp_path / "final/ada.png", written(1, 2))
    assert answer("check", tmp_path / "final") == "different writer"
    cli("exam", "enroll", "ada", save(tmp_path / "known.png", written(0, 3)), "--consent-given")
    release("handwriting")
    save(tmp_path / "resit/ada.png", written(0, 2))
    assert answer("check", tmp_path / "resit") == answer("results", "mock") == "same writer"
