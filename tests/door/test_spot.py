"""In `spot`, a face or a card is enough for most, and nobody who is asked to sign escapes it."""

from itertools import count

import pytest

from rollmark.demo.lecture import COURSE
from rollmark.enrollment.ways_in import set_card, set_cue_exempt
from rollmark.kiosk import answers
from rollmark.kiosk.door import LEFT_S
from rollmark.kiosk.spot import is_drawn
from rollmark.records.database import Records
from rollmark.records.lectures import Lecture, save_lecture
from rollmark.records.marks import current_marks
from rollmark.records.reviews import list_reviews
from rollmark.records.sealing import Key
from rollmark.simulation.doorway import Doorway
from rollmark.simulation.scenes import Picture
from rollmark.teaching.checks import choose_check
from rollmark.teaching.reviews import settle
from tests.door.classroom import AMIR, BEN, ELIN, STRANGER
from tests.door.test_arrow import glance
from tests.door.test_door import type_in
from tests.factories import add_students, operator


@pytest.fixture
def lecture(records):
    """Amir is drawn, and Ben is not. Each has a card."""
    ids = (f"lecture-{number}" for number in count())
    id_ = next(n for n in ids if is_drawn(records, n, AMIR.id) > is_drawn(records, n, BEN.id))
    lecture = Lecture(id_, COURSE, "", records.now(), records.now() + 3600)
    save_lecture(records, lecture)
    choose_check(operator(records), COURSE, "spot")
    for person in (AMIR, BEN):
        set_card(operator(records), person.id, f"CARD{person.id}")
    return lecture


def method(records, lecture, person):
    return current_marks(records, lecture.id)[person.id].method


def test_one_in_five_is_drawn_anew_at_each_lecture_and_site(records, monkeypatch):
    def drawn(key, lecture):
        monkeypatch.setattr(records, "key", Key(bytes([key]) * 32))
        return {student for student in range(2000) if is_drawn(records, lecture, str(student))}

    first = drawn(0, "monday")
    assert 360 < len(first) < 440
    for other in (drawn(0, "tuesday"), drawn(1, "monday")):
        assert 55 < len(first & other) < 105


def test_a_face_is_enough_unless_its_student_is_drawn(quick, records, lecture, register):
    quick.wait(0.5)
    assert (quick.kiosk.screen.takes_ink, str(quick.kiosk.screen.button)) == (False, "Check in")
    assert quick.attempt(BEN.head(), None).first_name == "Ben"
    assert quick.attempt(AMIR.head(), None) == answers.SIGN_TOO
    screen = quick.kiosk.screen
    assert (str(screen.instruction), screen.takes_ink) == ("Please sign too", True)
    assert register() == ({BEN.id: "present"}, {}, [])
    assert quick.attempt(AMIR.head(), AMIR.signature()).first_name == "Amir"
    assert [method(records, lecture, p) for p in (AMIR, BEN)] == ["face and signature", "face"]
    assert quick.attempt(AMIR.head(), None).outcome == "already-marked"


def test_a_card_is_enough_unless_its_student_is_drawn(quick, records, lecture, register):
    assert type_in(quick, f"CARD{BEN.id}").first_name == "Ben"
    assert type_in(quick, f"CARD{AMIR.id}") == answers.SIGN_TOO
    assert not quick.attempt(STRANGER.head(), AMIR.forgery()).marked
    quick.show(None, 1.5)
    assert type_in(quick, f"CARD{AMIR.id}") == answers.SIGN_TOO
    assert quick.attempt(AMIR.head(), AMIR.signature()).first_name == "Amir"
    assert [method(records, lecture, p) for p in (AMIR, BEN)] == ["face and signature", "card"]


def test_a_number_is_no_card_and_tells_nobody_who_is_drawn(quick, register):
    shown = []
    for person in (AMIR, BEN):
        quick.kiosk.clear(), quick.kiosk.typed(person.id), quick.step()
        shown.append((quick.kiosk.screen.phase, quick.kiosk.screen.instruction))
    assert shown[0] == shown[1] and register() == ({}, {}, [])


def test_not_enrolling_does_not_make_a_card_enough(quick, records, register):
    add_students(records, COURSE, **{ELIN.id: "Elin Strand"})
    set_card(operator(records), ELIN.id, "04A1B2C3")
    assert type_in(quick, "04A1B2C3") == answers.REFERRED
    assert register()[0] == {}


def test_walking_away_or_changing_door_dodges_nothing(quick, records, lecture, matchers, register):
    assert quick.attempt(AMIR.head(), None) == answers.SIGN_TOO
    quick.show(None, LEFT_S + 1.5)
    assert register() == ({}, {}, [(AMIR.id, "asked-to-sign")])
    settle(operator(records), list_reviews(records, lecture.id)[0].id, accept=False)
    another = Doorway(Records(records.settings, records.clock), fps=4, matchers=matchers)
    assert another.attempt(AMIR.head(1), None) == answers.SIGN_TOO
    assert type_in(quick, f"CARD{AMIR.id}") == answers.SIGN_TOO
    assert register()[:2] == ({}, {})


def test_a_doubtful_face_signs_and_cannot_try_for_a_better_frame(
    quick, matchers, monkeypatch, register
):
    scores = matchers.face.scores
    with monkeypatch.context() as patch:
        patch.setattr(matchers.face, "scores", lambda *given: scores(*given).clip(max=3))
        assert quick.attempt(BEN.head(), None) == answers.SIGN_TOO
    quick.show(None, LEFT_S + 1.5)
    assert type_in(quick, f"CARD{BEN.id}") == answers.SIGN_TOO
    quick.kiosk.clear()
    assert quick.attempt(BEN.head(), None, BEN.signature()).first_name == "Ben"
    assert quick.results[-2] == answers.SIGN_TOO
    assert register() == ({BEN.id: "present"}, {}, [])


def test_one_who_is_exempt_from_the_arrow_signs(quick, records):
    set_cue_exempt(operator(records), BEN.id, True)
    assert quick.attempt(BEN.head(), None) == answers.SIGN_TOO


def test_a_failed_signature_takes_the_place_of_the_request(quick, register):
    assert quick.attempt(AMIR.head(), None, AMIR.forgery()) == answers.ONCE_MORE
    quick.kiosk.clear(), quick.step()
    assert register() == ({}, {AMIR.id: 1}, [(AMIR.id, "signature-mismatch")])


def test_a_stranger_signs_and_is_nobody(quick, register):
    assert quick.attempt(STRANGER.head(), None, STRANGER.signature()) == answers.NOT_RECOGNISED
    assert register() == ({}, {}, [])


def test_unplugging_the_pad_dodges_nothing_and_stops_nobody_else(quick, register):
    quick.pad.fault = "The pad is unplugged."
    assert quick.attempt(AMIR.head(), None) == answers.REFERRED
    assert quick.attempt(BEN.head(), None).marked
    assert register() == ({BEN.id: "present"}, {}, [(AMIR.id, "pad-down")])


def test_a_head_seen_to_be_solid_passes_at_once(doorway):
    glance(doorway, BEN.head())
    doorway.kiosk.done()
    doorway.wait(0.3)
    assert [result.first_name for result in doorway.results] == ["Ben"]


def test_a_photo_does_not_and_its_next_try_must_be_signed(doorway):
    assert not doorway.attempt(Picture(BEN.portrait(), 1, mount="cut-out"), None).marked
    assert doorway.attempt(BEN.head(), None) == answers.SIGN_TOO
