"""Each course and lecture chooses its check, and the door asks each student for their own."""

import json

import pytest

import rollmark
from rollmark.accounts.edits import StaleError
from rollmark.demo.lecture import COURSE
from rollmark.enrollment.rights import forget
from rollmark.enrollment.ways_in import set_card
from rollmark.kiosk import answers
from rollmark.records.lectures import Lecture, save_lecture, start_lecture
from rollmark.records.marks import current_marks
from rollmark.teaching.checks import choose_check, show_check
from rollmark.teaching.courses import remove_student, rename_course
from tests.door.classroom import AMIR, BEN, set_door
from tests.door.test_door import type_in
from tests.factories import add_students, operator
from tests.web.site import HTML, lecturer, logged_in


def methods(records, lecture):
    return {student: mark.method for student, mark in current_marks(records, lecture.id).items()}


def test_a_lecture_follows_its_course_and_a_course_the_site(records, lecture, cli):
    def check(*arguments):
        ran = cli("check", *arguments, "--course", COURSE.lower(), "--json")
        return tuple(json.loads(ran.out).values())

    own = "--lecture", lecture.id
    assert check("show") == check("show", *own) == ("both", "site", 0)
    assert check("set", "Spot") == check("show", *own) == ("spot", "course", 0)
    assert check("set", "none", *own) == ("none", "lecture", 4)
    assert check("set", "usual") == ("both", "site", 0)
    assert "will wait for you" in cli("check", "show", "--course", COURSE, *own).out
    assert check("set", "usual", *own) == ("both", "site", 0)
    assert cli("audit").out.count("chose the door's check") == 4


def test_no_course_turns_on_what_the_site_has_turned_off(records, cli):
    choose_check(operator(records), COURSE, "spot")
    set_door(records, mode="signature")
    assert show_check(operator(records), COURSE).in_force == ("signature", "site")
    for wanted, why in [("face", "turned off"), ("iris", "is no check")]:
        ran = cli("check", "set", wanted, "--course", COURSE)
        assert ran.code and why in ran.err and "signature, none, usual" in ran.err


def test_a_program_chooses_too(records, lecture):
    add_students(records, "MA201", cy="Cy Fox")
    with rollmark.Site() as site:
        site.set_check(COURSE, "face", lecture.id)
        site.set_check(COURSE, "none")
        assert (site.check(COURSE), site.check(COURSE, lecture.id)) == ("none", "face")
        assert set(site.ways_in(COURSE).values()) == {None}
        with pytest.raises(rollmark.NotFoundError):
            site.set_check("MA201", "none", lecture.id)


def test_a_choice_stays_with_a_renamed_course_and_a_merged_lecture(records, lecture):
    me = operator(records)
    choose_check(me, COURSE, "face")
    choose_check(me, COURSE, "spot", lecture.id)
    save_lecture(records, Lecture("planned", COURSE, "", lecture.starts_at, lecture.ends_at))
    rename_course(me, COURSE, "NEW")
    assert [show_check(me, "NEW", id_).chosen for id_ in (None, "planned")] == ["face", "spot"]


def test_a_stale_page_overwrites_no_choice(records):
    me = operator(records)
    seen = show_check(me, COURSE).fields
    choose_check(me, COURSE, "face")
    assert choose_check(me, COURSE, "usual", seen=seen).chosen == "face"  # it changed nothing
    with pytest.raises(StaleError):
        choose_check(me, COURSE, "spot", seen=seen)


def test_a_lecturer_chooses_on_the_pages_of_their_own_courses(app, records, lecture):
    add_students(records, "MA201", cy="Cy Fox")
    own = logged_in(app, lecturer(records, "ann", COURSE))
    other = logged_in(app, lecturer(records, "bob", "MA201"))
    for path in (f"/course/check?course={COURSE}", f"/lecture/check?lecture={lecture.id}"):
        assert path in own.get(path.replace("/check", ""), headers=HTML).text
        assert other.get(path).status_code == 404
        assert other.post(path, data={"check": "none"}).status_code == 404
        assert own.post(path, data={"check": "iris"}).status_code == 400
        assert own.post(path, data={"check": "spot"}).is_success
        shown = own.get(path).text
        assert 'value="spot" checked' in shown and "4 students cannot pass it yet" in shown
    assert show_check(operator(records), COURSE, lecture.id).in_force == ("spot", "lecture")


@pytest.fixture
def choose(records, quick):
    def choose(mode, course=COURSE):
        choose_check(operator(records), course, mode)
        quick.wait(0.75)

    return choose


def test_an_open_door_follows_the_choice(quick, records, lecture, choose):
    choose("signature")
    assert not quick.kiosk.screen.mirror
    assert quick.attempt(None, AMIR.signature()).marked
    choose("face")
    assert (quick.kiosk.screen.takes_ink, quick.kiosk.screen.pad) == (False, "none")
    assert quick.attempt(BEN.head(), None).marked
    assert methods(records, lecture) == {AMIR.id: "signature", BEN.id: "face"}


def test_where_cards_are_the_check_nobody_loses_their_enrolment(quick, records, lecture, choose):
    set_card(operator(records), AMIR.id, "04A1B2C3")
    choose("none")
    assert type_in(quick, "04A1B2C3").outcome == "present"
    assert type_in(quick, BEN.id) == answers.REFERRED
    choose("usual")
    assert quick.attempt(AMIR.head(), AMIR.signature()).outcome == "already-marked"


@pytest.fixture
def seminar(records, lecture):
    """Ben's, open at the same door."""
    add_students(records, "SEM", **{BEN.id: ""})
    remove_student(operator(records), COURSE, BEN.id)
    return start_lecture(records, "SEM")


def test_an_easier_check_at_the_same_door_is_only_for_its_own_class(
    quick, records, lecture, seminar, choose
):
    choose("face", "SEM")
    assert quick.attempt(BEN.head(), None).first_name == "Ben"
    assert quick.attempt(AMIR.head(), None) == answers.SIGN_TOO
    assert quick.attempt(AMIR.head(), AMIR.signature()).first_name == "Amir"
    assert methods(records, lecture) == {AMIR.id: "face and signature"}
    assert methods(records, seminar) == {BEN.id: "face"}


def test_a_student_is_found_by_no_more_than_their_check_uses(quick, records, seminar, choose):
    forget(operator(records), BEN.id, ["face"])
    choose("signature", "SEM")
    assert quick.attempt(BEN.head(), BEN.signature()).first_name == "Ben"
    assert methods(records, seminar) == {BEN.id: "signature"}
    assert not quick.attempt(BEN.head(), AMIR.signature()).marked
