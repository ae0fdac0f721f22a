"""Enrolment, refreshing, replays and identification, through the engine."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from rollmark.errors import SampleError
from rollmark.models.signature import SignatureEngine, SignatureSample, SignatureTemplate
from rollmark.models.signature.engine import MAX_REFERENCES, RECENT_REFERENCES, STRONG_LLR
from rollmark.simulation.signatures import forged_signature, invented_signature
from tests.signature.pens import drawn
from training.trace.distortions import on_touch_screen

engine = SignatureEngine()


@cache
def own(writer, attempt):
    return engine.sample(invented_signature(writer, attempt))


@cache
def enrolled(writer):
    return engine.template([own(writer, attempt) for attempt in range(5)])


@cache
def on_paper(writer, attempt):
    return engine.sample(own(writer, attempt).picture())


def after(template, *probes):
    for probe in probes:
        template = engine.refreshed(template, probe, engine.verify(probe, template))
    return template


def drifted(attempt, amount):
    """Writer 0's signature, bent ever further in shape and in rhythm."""
    trace = invented_signature(0, attempt)
    phase = trace.t_ms / trace.t_ms[-1]
    bend = np.column_stack([np.sin(47 * phase), np.cos(71 * phase)])
    t_ms = np.cumsum(10 * np.exp(amount * (0.3 + 0.5 * np.sin(37 * phase))))
    return engine.sample(replace(trace, t_ms=t_ms, xy=trace.xy + 8 * amount * bend))


@pytest.mark.parametrize("writer", range(6))
def test_a_students_own_samples_pass_the_review(writer):
    review = engine.review(enrolled(writer).references)
    assert (review.odd, review.too_simple) == ([], False)


@pytest.mark.parametrize("writer", range(6))
def test_a_friends_sample_is_asked_for_again(writer):
    samples = [own(writer, attempt) for attempt in range(4)]
    for slipped_in in (own(writer + 1, 0), engine.sample(forged_signature(writer, 0))):
        assert engine.review([*samples[:2], slipped_in, *samples[2:]]).odd == [2]


def test_two_samples_by_a_friend_cannot_vouch_for_each_other():
    assert engine.review([own(0, 0), own(1, 0), own(0, 1), own(1, 1), own(0, 2)]).odd == [1, 3]


def test_two_samples_that_disagree_are_both_odd():
    assert engine.review([own(0, 0), own(1, 0)]).odd == [0, 1]


@pytest.mark.parametrize(
    "scribble",
    [
        lambda t: np.exp(6.3j * t),
        lambda t: t + 1j * np.abs(t - 0.3),
        lambda t: t + 0.3j * np.sin(14 * t),
        lambda t: t + 0.2 * np.exp(13j * t),
    ],
    ids=["circle", "tick", "zigzag", "two loops"],
)
def test_a_scribble_is_too_simple_to_enrol(scribble):
    assert engine.review([engine.sample(drawn(scribble))] * 5).too_simple


@pytest.mark.parametrize("count", [0, MAX_REFERENCES + 1])
def test_too_few_or_too_many_references_are_refused(count):
    with pytest.raises(SampleError, match=f"not {count}"):
        engine.template([own(0, 0)] * count)


def test_strong_attempts_become_references_and_the_enrolled_ones_stay():
    attempts = [own(0, attempt) for attempt in range(5, 15)]
    template = after(enrolled(0), *attempts)
    assert len(template.references) == 5 + RECENT_REFERENCES
    assert all(template.references[n] is own(0, n) for n in range(5))
    assert not any(reference is attempts[0] for reference in template.references)


def test_few_references_grow_to_eight():
    template = after(
        engine.template([own(0, n) for n in range(3)]), *(own(0, n) for n in range(3, 13))
    )
    assert (template.enrolled, len(template.references)) == (3, 8)


def test_references_that_were_learnt_count_for_less_than_enrolled_ones():
    living = after(enrolled(0), *(own(0, attempt) for attempt in range(5, 9)))
    forgery = engine.sample(forged_signature(0, 0))
    as_if_enrolled = engine.verify(forgery, engine.template(living.references)).llr
    assert engine.verify(forgery, living).llr < as_if_enrolled - 0.5


def test_a_writer_who_varies_is_asked_for_more():
    assert engine.references_wanted([own(0, attempt) for attempt in range(8)]) == 8
    assert engine.references_wanted([drifted(n, n / 4) for n in range(8)]) == 10


def test_a_weakly_accepted_attempt_is_remembered_but_not_learnt_from():
    evidence = replace(engine.verify(own(0, 5), enrolled(0)), llr=STRONG_LLR - 0.1)
    template = engine.refreshed(enrolled(0), own(0, 5), evidence)
    assert len(template.references) == 5
    assert engine.verify(own(0, 5), template).replay


def test_small_steps_cannot_walk_a_template_away_from_the_enrolled_references():
    template = enrolled(0)
    for step in range(40):
        template = after(template, drifted(10 + step, step / 25))
    assert len(template.references) > 5
    assert engine.verify(drifted(99, 1.6), template).llr < 0
    assert engine.verify(own(0, 99), template).llr > 1


def test_an_attempt_that_only_recent_references_vouch_for_is_not_learnt_from():
    recent = [drifted(attempt, 1.6) for attempt in range(10, 13)]
    walked = replace(engine.template([*enrolled(0).references, *recent]), enrolled=5)
    probe = drifted(13, 1.6)
    strong = replace(engine.verify(probe, walked), llr=STRONG_LLR + 5)
    assert engine.refreshed(walked, probe, strong).references[-1] is recent[-1]


@pytest.mark.parametrize("attempt", [0, 5], ids=["enrolled", "accepted"])
def test_a_replay_is_known_however_it_was_disguised(attempt):
    template = after(enrolled(0), *(own(0, n) for n in range(5, 11)))
    trace = invented_signature(0, attempt)
    copies = [
        trace,
        replace(trace, xy=trace.xy @ [[2, 0.3], [-0.3, 2]] + 70),
        replace(trace, t_ms=trace.t_ms * 1.1),
        on_touch_screen(trace, np.random.default_rng(0), 120),
    ]
    for copy in map(engine.sample, copies):
        assert engine.verify(copy, template).replay
        assert after(template, copy) is template
    assert not engine.verify(own(0, 11), template).replay


def test_a_stored_template_and_sample_give_the_same_evidence():
    mixed = engine.template([own(0, 0), on_paper(0, 1), own(0, 2)])
    for template in (after(enrolled(0), own(0, 5)), mixed):
        opened = SignatureTemplate.from_bytes(template.to_bytes())
        assert opened.enrolled == template.enrolled
        for probe in (own(0, 5), own(0, 6), on_paper(0, 6)):
            stored = SignatureSample.from_bytes(probe.to_bytes())
            assert engine.verify(stored, opened) == engine.verify(probe, template)


def test_a_student_enrolled_on_the_pad_is_known_on_paper():
    assert engine.verify(on_paper(0, 9), enrolled(0)).identity_llr > 0
    assert engine.verify(on_paper(1, 9), enrolled(0)).identity_llr < 0


def test_a_signature_names_its_writer_in_a_class_of_pads_and_paper():
    templates = [engine.template([own(writer, 0)]) for writer in range(30)]
    templates[7] = engine.template([on_paper(7, attempt) for attempt in range(3)])
    gallery = engine.gallery(templates)
    for writer in (0, 7, 18, 29):
        scores = engine.identify(own(writer, 9), gallery)
        assert scores.argmax() == writer
        assert scores[writer] > 0
    assert len(engine.identify(own(0, 9), engine.gallery([]))) == 0


def test_a_stranger_is_nobody_in_the_class():
    gallery = engine.gallery([enrolled(writer) for writer in range(6)])
    assert engine.identify(own(20, 0), gallery).max() < 0
