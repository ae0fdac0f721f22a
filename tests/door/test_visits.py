"""Signing once more, what costs a try, and that nobody who came is lost."""

import pytest

from rollmark.demo.lecture import COURSE
from rollmark.enrollment.draft import REST_S
from rollmark.enrollment.rights import forget
from rollmark.enrollment.ways_in import choose_no_biometrics, set_card
from rollmark.kiosk import answers
from rollmark.kiosk.door import LEFT_S, PATIENCE_S
from rollmark.messages import Message
from rollmark.records.database import Records
from rollmark.records.marks import current_marks
from rollmark.records.reviews import VISIT_S, list_reviews, review_picture
from rollmark.settings import change_settings
from rollmark.simulation.doorway import Doorway
from rollmark.teaching.reviews import confirm_arrivals, settle
from tests.door.classroom import AMIR, BEN, CARLA, DEV, ELIN, STRANGER, Mounted, paused, set_door
from tests.door.test_door import check_in, type_in
from tests.factories import add_students, operator


def test_a_doubtful_signature_brings_once_more_and_counts_with_the_next(quick, scored, register):
    scored(2.2, 2.3)  # neither would do as a first
    assert check_in(quick, AMIR) == answers.ONCE_MORE
    screen = quick.kiosk.screen
    assert (str(screen.instruction), screen.takes_ink, screen.ink) == (
        "Once more, please",
        True,
        [],
    )
    assert register() == ({}, {AMIR.id: 1}, [])
    quick.sign(AMIR.signature(1))
    quick.kiosk.done()
    assert quick.result().outcome == "present"
    assert register()[::2] == ({AMIR.id: "present"}, [])


def test_one_lucky_signature_does_not_make_up_for_earlier_ones_at_any_door(
    quick, records, matchers, scored, register
):
    scored(-3, -3, 4)
    assert quick.attempt(AMIR.head(), AMIR.signature(), AMIR.signature(1)) == answers.ONCE_MORE
    another = Doorway(Records(records.settings, records.clock), fps=4, matchers=matchers)
    assert check_in(another, AMIR, visit=2) == answers.NO_TRIES_LEFT
    assert register()[:2] == ({}, {AMIR.id: 3})


@pytest.mark.parametrize("then", ["walks away", "is followed", "the power fails"])
def test_a_student_who_never_signs_once_more_is_in_the_queue(quick, scored, register, then):
    scored(0, 8)
    check_in(quick, AMIR)
    if then == "walks away":
        quick.show(None, LEFT_S + 1.5)
        assert quick.kiosk.screen.phase == "idle"
    elif then == "is followed":
        assert check_in(quick, BEN).first_name == "Ben"
    else:
        quick.clock.at += VISIT_S
    assert register()[1:] == ({AMIR.id: 1}, [(AMIR.id, "signature-mismatch")])


def test_a_student_who_signs_and_walks_straight_in_is_in_the_queue(quick, register):
    quick.show(AMIR.head())
    quick.sign(AMIR.signature())
    quick.scene = None
    assert not quick.result().marked
    assert register() == ({}, {}, [(AMIR.id, "cut-short")])


def test_the_real_student_is_queued_with_their_own_pictures_after_a_friends_tries(
    quick, records, lecture, register
):
    quick.attempt(AMIR.photo(), *map(AMIR.forgery, range(3)))
    quick.clock.at += 11 * 60
    assert check_in(quick, AMIR) == answers.NO_TRIES_LEFT
    *friends, own = list_reviews(records, lecture.id)
    assert len({review_picture(records, each.id, "signature") for each in (*friends, own)}) == 4
    for review in friends:
        settle(operator(records), review.id, accept=False)
    settle(operator(records), own.id, accept=True)
    assert register() == ({AMIR.id: "late"}, {AMIR.id: 3}, [])


def test_accepting_a_later_attempt_counts_from_the_first(quick, records, lecture, register):
    quick.pad.fault = "The pad is unplugged."
    for _ in range(2):
        assert quick.attempt(AMIR.head(), None) == answers.REFERRED
        quick.clock.at += 11 * 60
    _, second = list_reviews(records, lecture.id)
    settle(operator(records), second.id, accept=True)
    assert register() == ({AMIR.id: "present"}, {}, [])


def test_a_late_mark_leaves_an_attempt_that_was_on_time_to_the_lecturer(quick, records, lecture):
    quick.pad.fault = "The pad is unplugged."
    quick.attempt(AMIR.head(), None)
    quick.pad.fault = None
    quick.clock.at += 11 * 60
    assert check_in(quick, AMIR).outcome == "late"
    (review,) = list_reviews(records, lecture.id)
    assert (review.cause.code, review.has_face) == ("tried-on-time", True)
    settle(operator(records), review.id, accept=True)
    assert current_marks(records, lecture.id)[AMIR.id].status == "present"


def test_signing_once_more_across_the_late_minute_is_on_time(quick, lecture, scored):
    scored(0, 8)
    check_in(quick, AMIR)
    quick.clock.at += 30
    with quick.kiosk.records.writing() as sql:
        sql.execute("UPDATE lectures SET starts_at = ?", [quick.clock.at - 10 * 60 - 10])
    assert check_in(quick, AMIR, visit=1).outcome == "present"


def test_a_stranger_costs_the_only_enrolled_student_nothing(quick, records, register):
    for other in (BEN, CARLA, DEV):
        forget(operator(records), other.id)
    told = [check_in(quick, STRANGER, visit) for visit in range(3)]
    assert told == [answers.NOT_RECOGNISED] * 2 + [answers.NEVER_RECOGNISED]
    assert register() == ({}, {}, [])


@pytest.mark.parametrize("mode", ["both", "signature"])
def test_the_next_person_is_not_taken_for_one_who_typed_a_number_and_left(
    quick, records, register, mode
):
    set_door(records, mode=mode)
    quick.wait(0.6)
    quick.kiosk.typed(AMIR.id)
    assert check_in(quick, BEN).first_name == "Ben"
    quick.show(None, 1.5)
    quick.kiosk.typed(AMIR.id)
    assert check_in(quick, STRANGER) == answers.NO_MATCH
    assert register() == ({BEN.id: "present"}, {}, [(AMIR.id, "number-then-no-match")])
    assert records.value("SELECT coalesce(sealed_face, sealed_signature) FROM reviews") is None


@pytest.mark.parametrize(("share", "seconds"), [(0.5, 1.7), (0.3, 3.5), (0.85, 2.5)])
def test_a_pause_in_mid_signature_costs_nothing(quick, register, share, seconds):
    assert quick.attempt(AMIR.head(), paused(AMIR.signature(), share, seconds)).marked
    assert register() == ({AMIR.id: "present"}, {}, [])


def test_a_pen_that_goes_on_after_a_refusal_makes_one_try_of_it(quick, scored, register):
    scored(-2, 0)
    assert quick.attempt(AMIR.head(), paused(AMIR.signature(), 0.9, 2.5)) == answers.ONCE_MORE
    assert (register()[1], len(quick.results)) == ({AMIR.id: 1}, 1)


def test_wiping_a_signature_that_was_not_accepted_at_the_pause_saves_no_try(quick, register):
    quick.show(AMIR.photo())
    quick.sign(AMIR.forgery())
    quick.wait(REST_S - 1.5)
    assert quick.results == []
    quick.kiosk.clear()
    quick.step()
    assert register()[1] == {AMIR.id: 1}


def test_a_camera_that_dies_at_the_arrow_costs_no_try(doorway, scored, register):
    scored(2.8, 8)
    doorway.show(AMIR.head())
    doorway.sign(AMIR.signature())
    doorway.kiosk.done()
    while not doorway.kiosk.screen.cue:
        doorway.step()
    doorway.camera.fault = "/dev/video0 is gone."
    assert doorway.result(0) == answers.REFERRED
    assert register() == ({}, {}, [(AMIR.id, "camera-down")])
    assert "/dev" not in repr(doorway.kiosk.screen)


def test_a_number_given_while_the_only_device_is_down_reaches_the_lecturer(
    quick, records, register
):
    set_door(records, mode="face")
    quick.camera.fault = "The camera is not plugged in."
    quick.wait(0.6)
    assert type_in(quick, AMIR.id) == answers.REFERRED
    assert register() == ({}, {}, [(AMIR.id, "camera-down")])


def test_a_card_at_the_pin_prompt_is_a_card_and_typing_keeps_the_prompt(quick, records, register):
    me = operator(records)
    pin = choose_no_biometrics(me, AMIR.id)
    set_card(me, BEN.id, "4711", alone=True)
    assert type_in(quick, AMIR.id, "4711").first_name == "Ben"
    assert type_in(quick, AMIR.id, "04:FF:FF:FF") == answers.NOT_ON_LIST
    quick.kiosk.typed(AMIR.id), quick.kiosk.typed(AMIR.id)
    for _ in range(3):
        quick.now_s += PATIENCE_S["pin"] / 2
        quick.step(), quick.kiosk.still_typing(), quick.step()
    assert type_in(quick, pin).first_name == "Amir"
    assert register() == ({AMIR.id: "present", BEN.id: "present"}, {}, [])


def test_those_not_yet_enrolled_say_that_they_are_here_and_are_confirmed_together(
    quick, records, lecture, register, cli
):
    me = operator(records)
    add_students(records, COURSE, **{ELIN.id: "Elin Strand", "late": "Lee Tardy", "new": "Noa New"})
    set_card(me, ELIN.id, "04A1B2C3")
    quick.wait(0.6)
    for text in ("04A1B2C3", ELIN.id):
        assert type_in(quick, text) == answers.REFERRED
    assert quick.kiosk.screen.instruction == Message("noted")
    quick.attempt(AMIR.head(), *map(AMIR.forgery, range(3)))
    quick.clock.at += 11 * 60
    type_in(quick, "late"), type_in(quick, ELIN.id)
    seen_until = records.now()
    type_in(quick, "new")
    assert register()[0] == {}
    assert [student.id for student in confirm_arrivals(me, lecture.id, seen_until)] == [
        ELIN.id,
        "late",
    ]
    assert register()[0] == {ELIN.id: "present", "late": "late"}
    ran = cli("review", "confirm", "--course", COURSE, "--lecture", lecture.id, "--json")
    assert ran.out == '{"id": "new", "name": "Noa New"}\n'
    assert {student for student, _ in register()[2]} == {AMIR.id}


def test_a_card_is_enough_for_one_who_chose_it_without_ever_enrolling(quick, records, cli):
    add_students(records, COURSE, **{ELIN.id: "Elin Strand"})
    assert "--alone" in cli("student", "card", ELIN.id, "04A1B2C3").out
    assert "--alone" not in cli("student", "card", ELIN.id, "04A1B2C3", "--alone").out
    assert type_in(quick, "04:a1:b2:c3").outcome == "present"


@pytest.mark.parametrize(("rotation", "mirrored"), [(180, False), (90, True)])
def test_a_camera_mounted_askew_works_once_that_is_set(
    doorway, records, scored, rotation, mirrored
):
    scored(2.8)  # an arrow is needed
    mount = {"rotation": rotation, "mirrored": mirrored}
    records.settings = change_settings(records.settings.home, {"devices": mount})
    assert doorway.attempt(Mounted(AMIR.head(), **mount), AMIR.signature()).outcome == "present"
