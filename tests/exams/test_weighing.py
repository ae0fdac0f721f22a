from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rollmark.errors import ModelError
from rollmark.exams.sentences import compare_traits, odds
from rollmark.models.handwriting.encoders import DINOV2, Encoder
from rollmark.models.handwriting.engine import TWO_ALPHABETS, UNFAMILIAR, HandwritingEngine
from rollmark.models.handwriting.graphemes import moments
from rollmark.models.handwriting.habits import Autoencoder
from rollmark.models.handwriting.model import shipped_model
from rollmark.models.handwriting.weighing import damped, vote
from tests.exams.hands import written


@pytest.fixture(scope="module")
def hand(engine):
    return engine.read(written(0))


@pytest.mark.parametrize(
    ("signature", "texture", "habits", "same"),
    [
        (1, 1, -9, True),
        (-1, -1, 9, False),
        (1, -9, 1, True),
        (9, -1, -1, False),
        (np.nan, 1, -9, True),
    ],
)
def test_the_third_module_decides_only_when_the_first_two_disagree(
    signature, texture, habits, same
):
    assert vote(signature, texture, habits) == same


@given(st.floats(-200, 200), st.floats(0.01, 10))
def test_damping_keeps_the_order_of_scores(llr, more):
    assert damped(llr) < damped(llr + more)


def test_a_perfect_signature_does_not_excuse_another_hand(engine, hand):
    other = engine.habits(engine.read(written(1, 1)))
    assert engine.compare(other, engine.habits(hand), signature=50).answer == "different writer"


def test_a_changed_slant_is_the_first_reason_given(engine):
    upright, leaning = (engine.read(written(0, n, slant=lean)) for n, lean in enumerate((-15, 15)))
    evidence = engine.compare(engine.habits(leaning), engine.habits(upright))
    found = compare_traits(evidence, leaning.usual_traits, upright.usual_traits)
    assert found[0].sentence.startswith("The script leans further right")
    assert (found[0].trait, found[0].share > 0.1) == ("slant", True)


def test_an_autoencoders_error_from_moments_is_that_of_the_examples():
    own, others = np.random.default_rng(0).normal(1, 1, (2, 200, 12)).astype(np.float32)
    autoencoder = Autoencoder.fit(moments(own), codes=4)
    expected = autoencoder.errors(others).mean()
    assert autoencoder.mean_error(moments(others)) == pytest.approx(expected, rel=1e-3)


def test_two_alphabets_get_no_answer(engine, hand):
    latin, arabic, _ = (
        replace(hand, texture=mean + 0.01) for mean in shipped_model().metric.alphabets
    )
    evidence = engine.compare(engine.habits(latin), engine.habits(arabic))
    assert (evidence.answer, evidence.doubt) == ("inconclusive", TWO_ALPHABETS)


def test_an_unknown_alphabet_gets_an_answer_only_once_a_class_has_enrolled_in_it(hand):
    engine, centre = HandwritingEngine(), shipped_model().metric.alphabets.mean(axis=0)
    personal = np.random.default_rng(0).normal(0, 0.008, (12, len(centre))).astype(np.float32)
    hands = [replace(hand, texture=centre + own) for own in personal]
    first, second = map(engine.habits, hands[:2])
    assert engine.compare(first, second).doubt == UNFAMILIAR
    engine.learn_class(hands)
    assert engine.compare(first, first).answer == "same writer"
    assert engine.compare(first, second).texture < -4


@pytest.mark.parametrize(
    ("llr", "words"),
    [
        (0.2, "about even"),
        (-5.8, "300 to 1 for a different writer"),
        (900, "over 10,000 to 1 for the same writer"),
    ],
)
def test_ratios_are_said_with_no_more_precision_than_they_have(llr, words):
    assert odds(llr) == words


def test_a_model_comes_from_a_folder_only_if_it_is_the_right_file(tmp_path, monkeypatch):
    published = DINOV2.download("model.safetensors")
    expected = DINOV2.encode(written(0)[:224, :224])
    monkeypatch.setenv("ROLLMARK_CACHE", str(tmp_path / "cache"))
    encoder = Encoder(DINOV2.repository, DINOV2.sha256, DINOV2.megabytes)
    file = tmp_path / "dinov2-small" / "model.safetensors"
    with pytest.raises(ModelError, match="is missing"):
        encoder.prepare(tmp_path)
    file.parent.mkdir()
    file.write_bytes(b"something else")
    with pytest.raises(ModelError, match="damaged"):
        encoder.prepare(tmp_path)
    file.unlink()
    file.symlink_to(published)
    encoder.prepare(tmp_path)
    assert np.allclose(encoder.encode(written(0)[:224, :224]), expected, atol=1e-4)
