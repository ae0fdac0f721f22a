import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rollmark.kiosk.in_turn import weigh_in_turn
from rollmark.models.fusion import Bars, Candidate, decide
from rollmark.models.odds import class_confidences, comparison_confidence
from rollmark.models.signature import SignatureEvidence
from rollmark.settings.door import DoorSettings

BOTH = ["face", "signature"]
DEFAULTS = DoorSettings()

llrs = st.floats(-40, 40)
sizes = st.integers(1, 2000)


def candidate(face, forgery, identity, student="ada", replay=False):
    return Candidate(student, face, SignatureEvidence(forgery, identity, None, replay))


@given(st.floats(0, 1000), st.floats(-40, -3), llrs, sizes)
def test_no_face_is_strong_enough_to_excuse_a_forgery(face, forgery, identity, students):
    assert not decide([candidate(face, forgery, identity)], BOTH, students, DEFAULTS).accepted


@given(st.floats(-40, -1), st.floats(0, 1000), sizes)
def test_no_signature_is_strong_enough_to_excuse_another_face(face, signature, students):
    assert not decide([candidate(face, signature, signature)], BOTH, students, DEFAULTS).accepted


@given(llrs, llrs, llrs, st.floats(0, 10), sizes)
def test_more_evidence_never_hurts(face, forgery, identity, more, students):
    weak, strong = (
        decide([candidate(face + add, forgery + add, identity + add)], BOTH, students, DEFAULTS)
        for add in (0, more)
    )
    assert strong.accepted >= weak.accepted
    assert strong.score >= weak.score - 1e-9
    assert 0 <= weak.confidence <= strong.confidence + 1e-9 <= 1 + 2e-9


@given(llrs, llrs, llrs, sizes)
def test_a_stricter_rate_accepts_nobody_new(face, forgery, identity, students):
    usual, strict = (
        decide(
            [candidate(face, forgery, identity)],
            BOTH,
            students,
            DoorSettings(false_accept_rate=rate),
        )
        for rate in (0.005, 0.0001)
    )
    assert usual.accepted >= strict.accepted


@given(st.lists(st.tuples(llrs, llrs, llrs), min_size=1, max_size=3), sizes)
def test_what_is_not_accepted_has_a_cause_and_goes_by_its_confidence(evidence, others):
    candidates = [candidate(*each, student=str(n)) for n, each in enumerate(evidence)]
    decision = decide(candidates, BOTH, len(candidates) + others, DEFAULTS)
    assert bool(decision.cause) != decision.accepted
    assert (decision.verdict == "refused") == (decision.confidence < DEFAULTS.min_confidence)


def test_the_signature_tells_twins_apart():
    twins = [candidate(21, -6, -9, "ada"), candidate(19, 5, 9, "ida")]
    decision = decide(twins, BOTH, 30, DEFAULTS)
    assert (decision.student, decision.accepted) == ("ida", True)


def test_by_face_alone_twins_are_not_guessed_at():
    twins = [Candidate("ada", 21), Candidate("ida", 19)]
    assert not decide(twins, ["face"], 30, DEFAULTS).accepted


def test_a_replay_is_refused_however_well_it_scores():
    assert decide([candidate(30, 30, 30, replay=True)], BOTH, 30, DEFAULTS).verdict == "refused"


def test_a_student_with_no_signature_enrolled_goes_to_the_lecturer():
    assert decide([Candidate("ada", 25)], BOTH, 30, DEFAULTS).verdict == "doubtful"


def test_a_larger_class_needs_more_evidence():
    small, large = Bars.at(0.005, 30), Bars.at(0.005, 2000)
    assert large.total - small.total == pytest.approx(math.log(2000 / 30))
    assert large.face_floor > small.face_floor


def test_confidence_starts_from_even_odds():
    assert comparison_confidence(0) == pytest.approx(0.5)
    assert comparison_confidence(math.log(9)) == pytest.approx(0.9)
    assert class_confidences([math.log(30)], students=30)[0] == pytest.approx(0.5)
    assert class_confidences([900, 900]).tolist() == pytest.approx([0.5, 0.5])


def at_a_lecture(*forgery_llrs, face=20, enrolled=8):
    def decide_on(llr, earlier):
        evidence = SignatureEvidence(llr, 10, None, False, enrolled=enrolled)
        return decide([Candidate("ada", face, evidence, earlier("ada"))], BOTH, 60, DEFAULTS)

    decision, used = weigh_in_turn(forgery_llrs, decide_on)
    return decision.accepted, used, decision.cue_needed


@pytest.mark.parametrize(
    ("offered", "outcome"),
    [
        ((6, -9, -9), (True, 1, False)),
        ((2.6, 9), (True, 1, True)),
        ((1, 7), (True, 2, False)),
        ((1.5, 1.5, 1.5), (True, 3, True)),
        ((-30, 5, 5), (True, 3, True)),  # a slip of the pen
        ((-2, -2, 4), (False, 3, False)),  # a forger's luck
        ((0, 0, 0, 30), (False, 3, False)),
    ],
)
def test_the_door_asks_for_signatures_only_until_they_are_enough(offered, outcome):
    assert at_a_lecture(*offered) == outcome


def test_another_face_is_asked_for_no_more_and_few_references_need_more():
    assert at_a_lecture(9, 9, face=-9) == (False, 1, False)
    just_enough = Bars.at(0.005, 60).forgery_floors[0]
    assert at_a_lecture(just_enough)[0] and not at_a_lecture(just_enough, enrolled=5)[0]


def test_a_doubtful_signature_is_charged_to_the_twin_whose_hand_it_is():
    decision = decide(
        [candidate(21, -6, -9, "ada"), candidate(19, 0, 6, "ida")], BOTH, 30, DEFAULTS
    )
    assert (decision.student, decision.once_more) == ("ida", True)
