"""Check-ins through the real matchers and database. Only the camera and the pen are simulated."""

import numpy as np
import pytest

from rollmark.demo.lecture import COURSE
from rollmark.enrollment.draft import REST_S
from rollmark.enrollment.rights import forget
from rollmark.enrollment.ways_in import choose_no_biometrics, set_card, set_cue_exempt
from rollmark.kiosk.door import GUESSES
from rollmark.kiosk.screen import Result
from rollmark.messages import Message
from rollmark.records.database import Records
from rollmark.records.lectures import end_lecture, start_lecture
from rollmark.records.marks import correct, current_marks, history
from rollmark.records.reviews import failed_tries, list_reviews
from rollmark.reports.register import lecture_roster
from rollmark.samples import Trace
from rollmark.simulation.doorway import Doorway
from rollmark.simulation.scenes import Picture, Swap
from rollmark.teaching.reviews import settle
from tests.door.classroom import AMIR, BEN, CARLA, STRANGER, set_door
from tests.factories import operator


@pytest.fixture
def marks(records, lecture):
    def statuses():
        return {s: mark.status for s, mark in current_marks(records, lecture.id).items()}

    return statuses


@pytest.fixture
def restarted(records, matchers):
    return lambda: Doorway(Records(records.settings, records.clock), fps=10, matchers=matchers)


def check_in(doorway, person, visit=0):
    return doorway.attempt(person.head(visit), person.signature(visit))


def type_in(doorway, *texts):
    earlier = len(doorway.results)
    for text in texts:
        doorway.kiosk.typed(text)
    return doorway.result(earlier)


def test_the_mark_is_on_disk_before_the_screen_turns_green(doorway, records, lecture):
    elsewhere, seen = Records(records.settings, records.clock), []
    keep = doorway.kiosk.on_result
    doorway.kiosk.on_result = lambda result: (
        seen.append(current_marks(elsewhere, lecture.id)),
        keep(result),
    )
    assert check_in(doorway, AMIR) == Result("present", first_name="Amir")
    mark = seen[0][AMIR.id]
    assert (mark.status, mark.method, mark.who) == ("present", "face and signature", "door")
    assert mark.confidence > 0.95
    assert doorway.kiosk.screen.instruction == Message("name", name="Amir")


def test_standing_there_signing_again_and_restarting_make_no_second_mark(
    doorway, restarted, records, lecture
):
    check_in(doorway, AMIR)
    doorway.wait(3)
    assert len(doorway.results) == 1
    assert check_in(restarted(), AMIR, visit=1).outcome == "already-marked"
    assert len(history(records, lecture.id, AMIR.id)) == 1


def test_a_latecomer_is_late_and_the_unmarked_are_absent_at_the_end(doorway, records, lecture):
    doorway.clock.at += 11 * 60
    assert check_in(doorway, BEN).outcome == "late"
    end_lecture(records, lecture.id)
    statuses = [status for _, status, _ in lecture_roster(records, lecture.id)]
    assert statuses == ["absent", "late", "absent", "absent"]
    doorway.show(None, 3.5)
    assert (doorway.kiosk.screen.phase, doorway.kiosk.screen.takes_ink) == ("closed", False)


def test_a_resting_pen_finishes_the_signature(doorway):
    doorway.show(AMIR.head())
    doorway.sign(AMIR.signature())
    doorway.wait(REST_S)
    assert doorway.kiosk.screen.phase != "signing"
    assert doorway.result(0).outcome == "present"


def test_passers_by_are_never_embedded(doorway, matchers, monkeypatch):
    head, embedded = AMIR.head(), []
    monkeypatch.setattr(matchers.face._embedder, "embed", lambda *args: embedded.append(args))
    doorway.show(head, 2)
    assert doorway.kiosk.screen.face_in_view
    assert embedded == []


def test_a_stranger_is_nobody_and_costs_no_student_a_try(doorway, records, marks):
    result = check_in(doorway, STRANGER)
    assert (result.outcome, result.first_name) == ("try-again", "")
    assert marks() == {}
    assert records.value("SELECT count(*) FROM failed_tries") == 0


def test_a_friend_with_a_perfect_signature_marks_neither_of_them(doorway, marks):
    assert not doorway.attempt(BEN.head(), AMIR.signature()).marked
    assert marks() == {}


def test_a_photo_with_a_perfect_signature_fails(doorway, marks):
    assert not doorway.attempt(AMIR.photo(), AMIR.signature()).marked
    assert marks() == {}


def test_showing_a_photo_and_then_turning_ones_own_head_fails(doorway, marks):
    assert not doorway.attempt(Swap(AMIR.photo(), BEN.head()), AMIR.signature()).marked
    assert marks() == {}


def test_a_classmate_who_steps_in_mid_signature_is_not_marked(doorway, marks):
    doorway.show(AMIR.head())
    doorway.pad.write(BEN.signature())
    doorway.wait(0.8)
    doorway.scene = BEN.head()
    assert doorway.result().reason.code == "someone-stepped-in"
    doorway.wait(6)
    assert (marks(), len(doorway.results)) == ({}, 1)


def test_a_retry_never_reuses_the_last_attempts_frames(doorway, marks):
    assert not doorway.attempt(AMIR.head(), STRANGER.signature()).marked
    assert doorway.attempt(None, AMIR.signature()).reason.code == "not-seen"
    assert marks() == {}


def test_after_three_failures_only_the_lecturer_can_mark_even_across_a_restart(
    doorway, restarted, records, lecture, marks
):
    for visit in range(2):
        assert not doorway.attempt(AMIR.head(), STRANGER.signature(visit)).marked
    doorway = restarted()
    assert doorway.attempt(AMIR.head(), AMIR.forgery()).outcome == "ask-lecturer"
    assert check_in(doorway, AMIR).outcome == "ask-lecturer"
    assert marks() == {}
    *_, review = list_reviews(records, lecture.id)
    assert (review.student, review.has_face, review.has_signature) == (AMIR.id, True, True)
    assert review.cause == Message("after-tries", found=Message("this-one-matched"))
    settle(operator(records), review.id, accept=True)
    assert marks() == {AMIR.id: "present"}


def test_last_weeks_trace_played_back_is_refused(doorway, records, lecture):
    assert check_in(doorway, AMIR).marked
    doorway.clock.at += 7 * 86_400
    next_week = start_lecture(records, COURSE)
    assert not check_in(doorway, AMIR).marked
    assert current_marks(records, next_week.id) == {}
    assert "signature-replayed" in records.value("SELECT cause FROM failed_tries")


def test_a_line_is_no_signature_and_no_try(doorway, records, lecture):
    t_ms = np.arange(0.0, 600, 10)
    line = Trace(t_ms, np.column_stack([t_ms, 0.1 * t_ms]), np.ones(len(t_ms), bool))
    assert doorway.attempt(AMIR.head(), line).reason.code == "signature-incomplete"
    assert failed_tries(records, lecture.id, AMIR.id) == 0


def test_a_mark_that_cannot_be_saved_never_turns_the_screen_green(doorway, records, marks):
    doorway.wait(0.2)
    records.connection.execute("PRAGMA query_only = ON")
    assert check_in(doorway, AMIR) == Result("ask-lecturer", Message("not-recorded"))
    assert doorway.kiosk.health().storage_fault
    records.connection.execute("PRAGMA query_only = OFF")
    assert marks() == {}
    assert check_in(doorway, AMIR, visit=1).outcome == "present"


@pytest.mark.parametrize("device", ["camera", "pad"])
def test_while_a_device_is_down_attempts_go_to_the_lecturer(
    doorway, records, lecture, marks, device
):
    getattr(doorway, device).fault = f"The {device} is unplugged."
    signature = AMIR.signature() if device == "camera" else None
    assert doorway.attempt(AMIR.head(), signature).outcome == "ask-lecturer"
    assert doorway.kiosk.screen.warning == Message(f"{device}-down")
    assert [review.student for review in list_reviews(records, lecture.id)] == [AMIR.id]
    assert marks() == {}


def test_the_door_does_not_overrule_the_lecturer(doorway, records, lecture, marks):
    correct(records, lecture.id, AMIR.id, "absent", who="grace", reason="Left again")
    assert check_in(doorway, AMIR).outcome == "ask-lecturer"
    assert marks() == {AMIR.id: "absent"}


@pytest.mark.parametrize("mode", ["face", "signature"])
def test_one_factor_is_enough_where_the_site_says_so(doorway, records, lecture, mode):
    set_door(records, mode=mode)
    scene, signature = (CARLA.head(), None) if mode == "face" else (None, CARLA.signature())
    assert doorway.attempt(scene, signature).first_name == "Carla"
    assert current_marks(records, lecture.id)[CARLA.id].method == mode


def test_after_a_number_the_check_is_one_to_one(doorway, records, marks):
    set_door(records, require_id=True)
    doorway.wait(0.2)
    assert not doorway.kiosk.screen.takes_ink
    doorway.kiosk.typed(BEN.id)
    assert not check_in(doorway, AMIR).marked
    doorway.kiosk.typed(AMIR.id)
    assert check_in(doorway, AMIR, visit=1).marked
    assert marks() == {AMIR.id: "present"}


def test_a_card_marks_only_a_student_who_chose_no_biometrics(doorway, records, lecture, marks):
    set_card(operator(records), AMIR.id, "04A1B2C3")
    doorway.kiosk.typed("04a1b2c3")
    doorway.wait(1)
    assert (doorway.kiosk.screen.phase, marks()) == ("signing", {})
    choose_no_biometrics(operator(records), AMIR.id)
    assert type_in(doorway, "04a1b2c3").outcome == "present"
    assert current_marks(records, lecture.id)[AMIR.id].method == "card"


def test_a_pin_has_three_tries(doorway, records, marks):
    pins = {person: choose_no_biometrics(operator(records), person.id) for person in (AMIR, BEN)}
    assert type_in(doorway, AMIR.id, pins[AMIR]).outcome == "present"
    outcomes = [type_in(doorway, BEN.id, pin).outcome for pin in ("1", "2", "3", pins[BEN])]
    assert outcomes == ["try-again"] * 2 + ["ask-lecturer"] * 2
    assert marks() == {AMIR.id: "present"}


def test_guessing_card_numbers_is_throttled(doorway, records, marks):
    choose_no_biometrics(operator(records), AMIR.id)
    set_card(operator(records), AMIR.id, "9999")
    for guess in range(GUESSES):
        type_in(doorway, f"{guess:04}")
    assert type_in(doorway, "9999").reason.code == "too-many-guesses"
    doorway.now_s += 60
    assert type_in(doorway, "9999").marked


def test_an_exemption_never_lets_a_photo_in_by_itself(doorway, records, lecture, marks):
    set_cue_exempt(operator(records), AMIR.id, True)
    set_door(records, mode="face")
    on_a_stand = Picture(AMIR.portrait(), seed=0, shake=0, mount="cut-out")
    assert doorway.attempt(on_a_stand, None).outcome == "ask-lecturer"
    assert list_reviews(records, lecture.id)[0].cause.code == "maybe-a-picture"
    assert marks() == {}


def test_an_exempt_student_gets_no_cue(doorway, records):
    set_cue_exempt(operator(records), AMIR.id, True)
    head, cues = AMIR.head(), set()
    render = head.render
    head.render = lambda now_s, cue: cues.add(cue) or render(now_s, cue)
    assert doorway.attempt(head, AMIR.signature(1)).marked
    assert cues == {None}


def test_a_running_door_lets_go_of_a_student_whom_another_program_forgets(doorway, records, marks):
    doorway.wait(0.2)
    assert AMIR.id in doorway.kiosk.galleries.held()
    forget(operator(Records(records.settings, records.clock)), AMIR.id)
    doorway.wait(0.7)
    assert AMIR.id not in doorway.kiosk.galleries.held()
    assert not check_in(doorway, AMIR).marked


def test_a_confirmed_visit_joins_the_templates_and_the_enrolled_samples_stay(doorway, galleries):
    before = galleries.face(AMIR.id)
    check_in(doorway, AMIR)
    after = galleries.face(AMIR.id)
    assert len(after.vectors) == len(before.vectors) + 1
    assert np.array_equal(after.as_enrolled().vectors, before.vectors)


def test_a_dark_room_is_said_to_be_dark(doorway):
    class Dark:
        def render(self, now_s, cue):
            return np.full((480, 640, 3), 8, np.uint8)

    doorway.show(Dark())
    assert doorway.kiosk.screen.instruction == Message("too-dark")
