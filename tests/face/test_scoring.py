import numpy as np
import pytest

from rollmark.errors import SampleError
from rollmark.models.face import FaceSample, FaceTemplate, least_llr
from tests.face.pictures import ENGINE, PEOPLE, sample, template
from training.face.fitting import GROUP_SIZE, fit_calibration, fit_population

STUDENTS, STRANGERS = range(9), range(9, len(PEOPLE))


def score(probes, enrolled):
    return ENGINE.scores(probes, ENGINE.gallery([enrolled]))[0]


def test_students_are_named_and_a_stranger_is_nobody():
    gallery, bar = ENGINE.gallery([template(person) for person in STUDENTS]), least_llr(9, 0.005)
    for photo in (5, 6, 7):
        for person in STUDENTS:
            scores = ENGINE.scores([sample(person, photo)], gallery)
            assert scores.argmax() == person and scores.max() > bar
        for person in STRANGERS:
            assert ENGINE.scores([sample(person, photo)], gallery).max() < bar


def test_the_bar_rises_with_the_class_and_with_a_stricter_rate():
    assert (
        least_llr(1, 0.005) < least_llr(30, 0.005) < least_llr(2000, 0.005) < least_llr(2000, 1e-4)
    )


def test_a_poor_frame_counts_for_less():
    good, wrong = sample(0, 5), sample(1, 5)
    poor = FaceSample(wrong.vector, 0.05)
    assert score([good, poor], template(0)) > score([good, wrong], template(0)) + 3


def test_a_template_survives_being_stored():
    kept = template(0).with_visit(sample(0, 5))
    opened = FaceTemplate.from_bytes(kept.to_bytes())
    assert (opened.model_id, opened.enrolled) == (kept.model_id, 3)
    assert score([sample(0, 6)], opened) == score([sample(0, 6)], kept)


def test_there_is_no_template_without_a_picture():
    with pytest.raises(SampleError):
        ENGINE.template([])


def test_a_template_follows_change_without_growing_or_losing_its_anchor():
    enrolled = learnt = template(0, [0])
    for _ in range(20):
        learnt = ENGINE.refreshed(learnt, [sample(0, 7)])
    assert score([sample(0, 7)], learnt) > score([sample(0, 7)], enrolled) + 2
    assert len(learnt.weights) == 7
    assert np.array_equal(learnt.as_enrolled().vectors, enrolled.vectors)


def test_small_steps_cannot_lead_a_template_to_another_face():
    learnt, own, other = template(0), sample(0, 5).vector, sample(1, 5).vector
    for share in np.linspace(0, 1, 60, dtype=np.float32):
        learnt = ENGINE.refreshed(learnt, [FaceSample(own + share * (other - own), 1)])
    assert score([sample(1, 6)], learnt) < least_llr(1, 0.005) < score([sample(0, 6)], learnt)


def test_a_fitted_calibration_separates_people_and_ships_nobodys_own_vector():
    rng = np.random.default_rng(0)
    middles = rng.normal(0, 0.06, (60, 32)).astype(np.float32)
    people = [
        [FaceSample(v, 1) for v in middle + rng.normal(0, 0.04, (4, 32))] for middle in middles
    ]
    population, spaces = fit_population(people)
    assert len(population.centres) <= len(people) // GROUP_SIZE
    assert fit_calibration(people, spaces).slope[0] > 0
