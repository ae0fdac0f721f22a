import json
from functools import cache

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp
from sklearn.svm import SVC

from rollmark.models.packing import pack, unpack
from rollmark.models.signature.image import (
    ImageGallery,
    ImageMatcher,
    ImageTemplate,
    clean,
    draw,
    odd_ones,
    svm,
    verify,
)
from rollmark.models.signature.image.kolmogorov import farther_p_value
from rollmark.models.signature.image.template import crowd
from rollmark.models.weights import SHIPPED
from rollmark.simulation.signatures import forged_signature, invented_signature
from training.error_rates import equal_error_rate
from training.image.photos import photographed

MATCHER = ImageMatcher()
WRITERS = range(10)


def scan(writer, attempt, sign=invented_signature):
    return draw(sign(writer, attempt)).picture()


@cache
def sample(writer, attempt, sign=invented_signature):
    return MATCHER.embed(clean(scan(writer, attempt, sign)))


@cache
def template(writer, references=5):
    return ImageTemplate.of([sample(writer, attempt) for attempt in range(references)])


@pytest.mark.parametrize("references", [1, 2, 3, 5, 9])
def test_evidence_favours_the_writer_and_not_a_classmate(references):
    own = [verify(sample(w, 10), template(w, references)) for w in WRITERS]
    others = [verify(sample(w + 1, 10), template(w, references)) for w in WRITERS]
    assert np.median([evidence.llr for evidence in own]) > 0
    assert min(evidence.identity_llr for evidence in own) > 0
    assert max(evidence.llr for evidence in others) < 0


def test_forgeries_score_below_genuine_signatures():
    genuine, forged = (
        [verify(sample(w, n, sign), template(w)).llr for w in WRITERS for n in (10, 11)]
        for sign in (invented_signature, forged_signature)
    )
    assert equal_error_rate(genuine, forged) < 0.2


def test_a_student_enrolled_on_a_pad_is_known_in_a_phone_photo():
    on_pad = ImageTemplate.of([MATCHER.embed(draw(invented_signature(3, n))) for n in range(5)])
    own, other = (
        verify(MATCHER.embed(clean(photographed(scan(w, 10), np.random.default_rng(0)))), on_pad)
        for w in (3, 4)
    )
    assert own.identity_llr > 0 > other.identity_llr


def test_the_p_value_needs_three_references_and_is_small_for_another_writer():
    assert verify(sample(0, 10), template(0, 2)).ks_p is None
    assert verify(sample(1, 10), template(0)).ks_p < 0.01
    assert np.median([verify(sample(w, 10), template(w)).ks_p for w in WRITERS]) > 0.1


@given(st.integers(1, 8), st.integers(1, 28), st.floats(-1, 2), st.integers(0, 999))
def test_the_p_value_agrees_with_scipy(probes, owns, shift, seed):
    rng = np.random.default_rng(seed)
    probe, own = rng.normal(shift, 1, probes), rng.normal(0, 1, owns)
    theirs = ks_2samp(probe, own, alternative="less", method="exact").pvalue
    assert farther_p_value(probe, own) == pytest.approx(theirs)


def test_the_svm_agrees_with_scikit_learn():
    references = template(0).vectors
    vectors = np.concatenate([references, crowd()])
    theirs = SVC(C=svm.PENALTY, gamma=svm.GAMMA).fit(vectors, np.arange(len(vectors)) < 5)
    probes = [sample(writer, 10).vector for writer in WRITERS]
    ours = [template(0).svm.margin(probe, references, crowd()) for probe in probes]
    assert ours == pytest.approx(theirs.decision_function(probes), abs=0.02)


def test_identical_references_give_finite_evidence_that_still_refuses_a_classmate():
    copies = ImageTemplate.of([sample(0, 0)] * 5)
    assert np.isfinite(verify(sample(0, 10), copies).llr)
    assert verify(sample(1, 10), copies).llr < 0


def test_a_stored_template_gives_the_same_evidence():
    stored = ImageTemplate.from_arrays(unpack(pack(template(0).arrays())))
    assert verify(sample(0, 10), stored) == verify(sample(0, 10), template(0))
    assert np.array_equal(stored.references[2].ink.lines, sample(0, 2).ink.lines)


def test_a_class_names_each_writer_and_seldom_a_stranger():
    gallery = ImageGallery([template(writer) for writer in WRITERS])
    assert [gallery.identify(sample(w, 10)).argmax() for w in WRITERS] == list(WRITERS)
    assert np.median([gallery.identify(sample(w, 0)).max() for w in range(95, 100)]) < 0


def test_an_empty_class_has_no_scores():
    assert ImageGallery([]).identify(sample(0, 0)).shape == (0,)


def test_enrolment_picks_out_a_classmates_signature():
    own = [sample(0, attempt) for attempt in range(4)]
    assert odd_ones(own) == []
    assert odd_ones([*own[:2], sample(1, 0), *own[2:]]) == [2]


def test_the_command_scores_pictures_and_goes_on_past_a_blank_one(cli, tmp_path):
    pictures = [*(scan(0, n) for n in range(6)), np.full((90, 200), 255, np.uint8), scan(1, 0)]
    paths = [str(tmp_path / f"{n}.png") for n in range(len(pictures))]
    for path, picture in zip(paths, pictures, strict=True):
        cv2.imwrite(path, picture)
    trials = tmp_path / "trials.jsonl"
    trials.write_text(
        "\n".join(json.dumps({"references": paths[:5], "probe": p}) for p in paths[5:])
    )
    ran = cli("compare", "signature", "--trials", trials, "--json")
    own, blank, other = map(json.loads, ran.out.splitlines())
    assert own["score"] > 0 > other["score"]
    assert blank["score"] is None
    assert "no ink" in blank["error"]


def test_the_shipped_files_stay_small():
    assert 0 < sum(path.stat().st_size for path in SHIPPED.glob("signature-image*")) < 11e6
