import numpy as np
import pytest

from rollmark.demo.lecture import COURSE
from rollmark.enrollment.consent import Consent
from rollmark.enrollment.enrol import TOO_SIMPLE, SameFaceError, enrol
from rollmark.enrollment.guided import ABANDONED_S
from rollmark.enrollment.lookalikes import Lookalikes
from rollmark.errors import InputError, SampleError
from rollmark.kiosk.identify import identify
from rollmark.records.consents import consented
from rollmark.records.lectures import start_lecture
from rollmark.records.templates import enrolled_kinds
from rollmark.samples import Trace
from rollmark.simulation.doorway import Doorway
from rollmark.simulation.signatures import invented_signature
from tests.door.classroom import AMIR, BEN, ELIN, STRANGER, paused, photos
from tests.factories import add_students, operator

AGREED = Consent(["face", "signature"])


@pytest.fixture(autouse=True)
def listed(records):
    add_students(records, COURSE, **{ELIN.id: "Elin Strand"})


@pytest.fixture
def kinds(records):
    return lambda: enrolled_kinds(records, [ELIN.id])[ELIN.id]


@pytest.fixture
def faces(matchers):
    return lambda person, count=2: [
        matchers.face.photo_sample(photo) for photo in photos()[person.number][:count]
    ]


@pytest.fixture
def signatures(matchers):
    return lambda person, count=5: [
        matchers.signature.sample(invented_signature(person.number, n)) for n in range(count)
    ]


@pytest.fixture
def enrolment(records, matchers):
    """A doorway at which Elin's enrolment has begun."""
    doorway = Doorway(records, fps=6, matchers=matchers)
    doorway.kiosk.begin_enrolment(operator(records), ELIN.id, AGREED)
    return doorway


def pose(doorway, person):
    doorway.scene = person.head()
    for _ in range(200):
        doorway.step()
        if doorway.kiosk.enrolment.step != "face":
            return
    raise AssertionError(doorway.kiosk.screen)


def sign(doorway, trace):
    doorway.sign(trace)
    doorway.kiosk.done()
    doorway.step()


def tick_mark(seed):
    t_ms = np.arange(0.0, 700, 10)
    size = np.random.default_rng(seed).uniform(0.9, 1.1)
    xy = np.column_stack([t_ms, -size * abs(t_ms - 250)])
    return Trace(t_ms, xy, np.ones(len(t_ms), bool))


def test_there_is_no_template_without_consent(galleries, records, kinds, faces, signatures):
    with pytest.raises(InputError, match="has not agreed to the use of their face"):
        enrol(
            operator(galleries.records),
            galleries,
            ELIN.id,
            Consent(["signature"]),
            faces(ELIN),
            signatures(ELIN),
        )
    assert (kinds(), consented(records, ELIN.id)) == (set(), set())


def test_a_friends_face_is_refused_until_a_lecturer_confirms_twins(
    galleries, matchers, kinds, faces, signatures
):
    samples = faces(AMIR, 4), signatures(ELIN)
    with pytest.raises(SameFaceError, match=AMIR.id):
        enrol(operator(galleries.records), galleries, ELIN.id, AGREED, *samples)
    assert kinds() == set()
    enrol(operator(galleries.records), galleries, ELIN.id, AGREED, *samples, twins=[AMIR.id])
    their_face = [matchers.face.photo_sample(AMIR.portrait())]
    for twin in (AMIR, ELIN):
        signed = matchers.signature.sample(twin.signature())
        decision = identify(galleries, [AMIR.id, BEN.id, ELIN.id], their_face, signed)
        assert (decision.student, decision.accepted) == (twin.id, True)


def test_photos_of_two_people_never_become_one_template(galleries, kinds, faces):
    with pytest.raises(SampleError, match="same person"):
        enrol(
            operator(galleries.records),
            galleries,
            ELIN.id,
            AGREED,
            faces(ELIN, 1) + faces(STRANGER, 1),
        )
    assert kinds() == set()
    enrolled = enrol(
        operator(galleries.records), galleries, ELIN.id, AGREED, faces(ELIN) + faces(STRANGER, 1)
    )
    assert enrolled.faces == 2
    assert enrolled.notes[0].startswith("Photo 3 was left out")


def test_a_friends_signature_among_the_students_own_is_left_out(galleries, signatures):
    enrolled = enrol(
        operator(galleries.records),
        galleries,
        ELIN.id,
        AGREED,
        (),
        signatures(ELIN, 4) + signatures(BEN, 1),
    )
    assert enrolled.signatures == 4
    assert enrolled.notes[0].startswith("Signature 5 was left out")


def test_a_guided_enrolment_leads_to_a_check_in(enrolment, records, kinds):
    pose(enrolment, ELIN)
    sign(enrolment, tick_mark(0))
    assert enrolment.kiosk.screen.detail == TOO_SIMPLE
    for attempt in range(8):
        assert str(enrolment.kiosk.screen.instruction) == f"Sign your name: {attempt + 1} of 8"
        sign(enrolment, invented_signature(ELIN.number, attempt))
    assert str(enrolment.kiosk.screen.instruction) == "Elin is enrolled"
    assert kinds() == consented(records, ELIN.id) == {"face", "signature"}
    start_lecture(records, COURSE)
    assert enrolment.attempt(ELIN.head(1), ELIN.signature(9)).first_name == "Elin"


def test_a_pause_splits_no_signature_and_a_writer_who_varies_signs_ten_times(
    enrolment, galleries, monkeypatch
):
    monkeypatch.setattr("rollmark.models.signature.trace.review.VARYING_SPREAD", -9)
    pose(enrolment, ELIN)
    for attempt in range(10):
        total = 8 if attempt < 8 else 10
        assert str(enrolment.kiosk.screen.instruction).endswith(f"{attempt + 1} of {total}")
        sign(enrolment, paused(ELIN.signature(attempt), 0.5, 2.5 * (attempt < 2)))
    assert galleries.signature(ELIN.id).enrolled == 10


def test_a_sitting_that_cannot_be_stored_shows_the_student_no_path(enrolment, records):
    enrolment.kiosk.begin_enrolment(operator(records), ELIN.id, Consent(["face"]))
    enrolment.step()  # upkeep writes at its first turn
    records.connection.execute("PRAGMA query_only = ON")
    pose(enrolment, ELIN)
    assert enrolment.kiosk.screen.detail.code == "enrolment-not-saved"
    assert str(records.path) in enrolment.kiosk.enrolment.problem


def test_a_friend_cannot_take_over_the_pen(enrolment):
    pose(enrolment, ELIN)
    enrolment.show(STRANGER.head())
    sign(enrolment, STRANGER.signature())
    screen = enrolment.kiosk.screen
    assert str(screen.detail) == "Keep your own face in view while you sign."
    assert str(screen.instruction) == "Sign your name: 1 of 8"


def test_an_enrolment_waits_for_the_lecturer_at_a_face_already_enrolled(enrolment):
    pose(enrolment, AMIR)
    assert enrolment.kiosk.enrolment.lookalikes == [AMIR.id]
    assert AMIR.id not in repr(enrolment.kiosk.screen)
    enrolment.kiosk.confirm_twins()
    enrolment.step()
    assert enrolment.kiosk.enrolment.step == "signature"


def test_an_abandoned_enrolment_stores_nothing(enrolment, records, kinds):
    enrolment.step()
    enrolment.now_s += ABANDONED_S
    enrolment.step()
    assert enrolment.kiosk.enrolment.step == "stopped"
    assert (kinds(), consented(records, ELIN.id)) == (set(), set())


@pytest.mark.parametrize("reread_every", [1, 2, 50])
def test_a_run_of_enrolments_knows_the_faces_that_it_has_changed(
    galleries, matchers, monkeypatch, reread_every
):
    monkeypatch.setattr("rollmark.enrollment.lookalikes.REREAD_EVERY", reread_every)
    run = Lookalikes(galleries)

    def enrol_as(student, person):
        faces = [matchers.face.photo_sample(photo) for photo in photos()[person.number][:3]]
        enrol(operator(galleries.records), galleries, student.id, AGREED, faces, lookalikes=run)

    enrol_as(AMIR, STRANGER)
    enrol_as(ELIN, AMIR)  # that face is nobody's now
    with pytest.raises(SameFaceError, match=AMIR.id):
        enrol_as(BEN, STRANGER)
