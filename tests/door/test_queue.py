"""The queue makes nobody late, a friend cannot hold the door, and nobody waits for a result."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rollmark.demo.lecture import COURSE
from rollmark.enrollment.ways_in import set_card
from rollmark.kiosk import answers
from rollmark.kiosk.busy_spell import BREAK_S, EACH_STUDENT_S, MOST_IN_HAND_S, BusySpell
from rollmark.kiosk.door import GREEN_S
from rollmark.records.marks import current_marks
from rollmark.records.queues import LONGEST_QUEUE_S
from rollmark.simulation.doorway import Doorway
from rollmark.teaching.checks import choose_check
from rollmark.teaching.reviews import confirm_arrivals
from tests.door.classroom import AMIR, BEN
from tests.door.test_door import check_in, type_in
from tests.factories import add_students, operator

STUDENTS = [f"s{number}" for number in range(110)]


@pytest.fixture
def door(records, lecture, matchers):
    """It takes cards, and the late minute is 20 s away."""
    add_students(records, COURSE, **dict.fromkeys(STUDENTS, "A Student"))
    with records.writing():
        for student in STUDENTS[:-1]:
            set_card(operator(records), student, f"CARD-{student}")
    choose_check(operator(records), COURSE, "none")
    records.clock.at += 10 * 60 - 20
    return Doorway(records, fps=1, matchers=matchers)


def tap(door, students, every_s):
    outcomes = []
    for student in students:
        outcomes.append(type_in(door, f"CARD-{student}").outcome)
        door.wait(every_s - 1)
    return outcomes


def test_a_queue_that_outlasts_the_late_minute_is_on_time_until_its_first_break(
    door, records, lecture
):
    assert set(tap(door, STUDENTS[:20], 6)) == {"present"}
    door.wait(BREAK_S)
    assert set(tap(door, STUDENTS[20:25], 6)) == {"late"}
    marks = current_marks(records, lecture.id)
    assert (marks["s0"].reason, "queue" in marks["s19"].reason) == ("", True)


def test_a_queue_that_began_after_the_late_minute_is_late(door):
    door.wait(21)
    assert set(tap(door, STUDENTS[:5], 3)) == {"late"}


def test_one_who_queued_is_on_time_when_the_lecturer_confirms_them_later(door, records, lecture):
    tap(door, STUDENTS[:10], 6)
    assert type_in(door, STUDENTS[-1]) == answers.REFERRED
    records.clock.at += 3000
    confirm_arrivals(operator(records), lecture.id)
    assert current_marks(records, lecture.id)[STUDENTS[-1]].status == "present"


@pytest.mark.parametrize("again", ["CARD-s0", STUDENTS[-1], "no such card"])
def test_checking_in_again_and_again_holds_the_door_for_a_minute_only(door, again):
    until_s = door.now_s + MOST_IN_HAND_S + 10
    while door.now_s < until_s:
        type_in(door, again)
        door.wait(7)
    assert tap(door, ["s1"], 1) == ["late"]


def test_even_a_true_queue_ends(door):
    outcomes = tap(door, STUDENTS[:100], 13)
    on_time = (20 + LONGEST_QUEUE_S) // 13 + 1
    assert outcomes == ["present"] * on_time + ["late"] * (100 - on_time)


@given(st.lists(st.tuples(st.floats(0, 2 * BREAK_S), st.booleans()), max_size=60))
def test_no_spell_lasts_longer_than_its_students_have_paid_for(steps):
    spell, now_s, served = BusySpell(), 0.0, 0
    for gap_s, is_served in steps:
        now_s, served = now_s + gap_s, served + is_served
        (spell.served if is_served else spell.active)(now_s)
        assert spell.length_s(now_s) <= MOST_IN_HAND_S + EACH_STUDENT_S * served
        assert gap_s <= BREAK_S + 1e-6 or spell.length_s(now_s) == 0


def test_the_next_student_signs_while_the_last_result_is_showing(quick):
    amirs = check_in(quick, AMIR)
    quick.show(BEN.head(), 0.75)
    assert (quick.kiosk.screen.result, quick.kiosk.screen.takes_ink) == (amirs, True)
    quick.pad.write(BEN.signature())
    quick.step()
    screen = quick.kiosk.screen
    assert (screen.phase, screen.result, screen.previous) == ("signing", None, amirs)
    quick.wait(GREEN_S - 0.75)
    assert (quick.kiosk.screen.phase, quick.kiosk.screen.previous) == ("signing", None)
    assert quick.result().first_name == "Ben"


def test_a_refusal_keeps_nobody_waiting_either(quick):
    assert type_in(quick, "no such card") == answers.NOT_ON_LIST
    assert check_in(quick, BEN).first_name == "Ben"
