"""Who can check in, what a folder may undo, and what the door may capture."""

import json

import pytest

from rollmark.api import Site
from rollmark.demo.lecture import COURSE
from rollmark.enrollment.consent import Consent
from rollmark.enrollment.rights import forget
from rollmark.enrollment.ways_in import choose_no_biometrics, set_card
from rollmark.kiosk.attempt import Attempt, Claim, Requirements
from rollmark.kiosk.judge import RegisterJudge
from rollmark.kiosk.roll import current_roll
from rollmark.records.consents import consented, consents_of
from rollmark.records.marks import current_marks
from rollmark.records.reviews import list_reviews
from rollmark.records.templates import enrolment_ids
from rollmark.records.ways_in import pin_is_right
from rollmark.simulation.doorway import Doorway
from rollmark.web.app import create_app
from tests.door.classroom import AMIR, BEN, CARLA, DEV, ELIN, STRANGER, set_door
from tests.door.test_enrolment import pose, sign
from tests.factories import add_students, operator
from tests.web.site import administrator, logged_in


@pytest.mark.parametrize(
    ("mode", "ways"),
    [
        ("both", ["face and signature", None, "card", "PIN"]),
        ("face", ["face", "face", "card", "PIN"]),
        ("signature", ["signature", None, "card", "PIN"]),
        ("none", [None, None, "card", "PIN"]),
    ],
)
def test_every_front_end_tells_the_same_way_in(records, cli, mode, ways):
    me = operator(records)
    forget(me, BEN.id, ["signature"]), forget(me, CARLA.id), set_card(me, CARLA.id, "04A1B2C3")
    choose_no_biometrics(me, DEV.id)
    set_door(records, mode=mode)
    listed = [
        json.loads(line)
        for line in cli("roster", "list", "--course", COURSE, "--json").out.splitlines()
    ]
    with Site() as site:
        assert [line["way_in"] for line in listed] == [*site.ways_in(COURSE).values()] == ways
    pages = logged_in(create_app(records), administrator(records))
    assert (
        f"{4 - ways.count(None)} of 4 can check in"
        in pages.get(f"/course/students?course={COURSE}").text
    )
    assert ("Give them a PIN" in pages.get(f"/student?student={BEN.id}").text) == (not ways[1])


def test_a_face_alone_is_not_called_enrolled_where_the_door_wants_both(records, cli, tmp_path):
    add_students(records, COURSE, **{ELIN.id: "Elin Strand"})
    faces, _ = ELIN.files(tmp_path, range(1))
    said = cli("enroll", ELIN.id, "--face", *faces, "--consent-given").out
    assert "cannot check in yet: no signature enrolled" in said and "Enrolled" not in said


def test_a_folder_enrolled_again_takes_the_latecomer_and_undoes_nothing(records, cli, tmp_path):
    me, folder = operator(records), tmp_path / "samples"
    add_students(records, COURSE, **{ELIN.id: "Elin Strand"})
    for person, count in ((AMIR, 5), (BEN, 1), (CARLA, 1), (DEV, 2), (ELIN, 2)):
        person.files(folder / person.id, range(count))
    forget(me, AMIR.id, ["class-photo"]), forget(me, BEN.id), forget(me, DEV.id, ["face"])
    pin, amirs = choose_no_biometrics(me, CARLA.id), enrolment_ids(records, AMIR.id)
    command = "enroll", "--from", folder, "--consent-given"
    said = cli(*command).out.splitlines()
    assert [line.split()[0] for line in said] == [
        "Unchanged",
        "Skipped",
        "Skipped",
        "Saved",
        "Enrolled",
    ]
    assert "withdrew" in said[1] and "PIN" in said[2] and "face was left out" in said[3]
    assert enrolment_ids(records, AMIR.id) == amirs and "class-photo" not in consented(
        records, AMIR.id
    )
    assert enrolment_ids(records, BEN.id) == {} and pin_is_right(records, CARLA.id, pin)
    assert consented(records, DEV.id) == {"signature", "handwriting"}
    faces, _ = ELIN.files(tmp_path / "better", [7])
    cli("enroll", ELIN.id, "--face", *faces, "--consent-given")
    before = list(records.connection.iterdump())
    assert cli(*command).code == 0
    assert list(records.connection.iterdump()) == before


def test_a_student_who_withdrew_is_never_asked_to_sign(doorway, records, lecture, cli):
    assert "rollmark student card" in cli("forget", AMIR.id).out
    doorway.show(AMIR.head(), 0.2)
    doorway.kiosk.typed(AMIR.id)
    assert doorway.result().outcome == "ask-lecturer"
    (review,) = list_reviews(records, lecture.id)
    assert not (review.has_face or review.has_signature)
    cli("student", "card", AMIR.id, "04A1B2C3")
    doorway.kiosk.typed("04A1B2C3")
    assert doorway.result().outcome == "present"
    assert current_marks(records, lecture.id)[AMIR.id].method == "card"


def test_a_review_keeps_no_picture_of_what_was_withdrawn_meanwhile(
    records, galleries, lecture, matchers
):
    judge = RegisterJudge(galleries)
    judge.roll = current_roll(records)
    faces, signed = (
        [matchers.face.photo_sample(AMIR.portrait())],
        matchers.signature.sample(AMIR.signature()),
    )
    forget(operator(records), AMIR.id, ["signature"])
    judge.recognise(Attempt(faces, signed, Claim(AMIR.id), b"jpeg"), Requirements())
    (review,) = list_reviews(records, lecture.id)
    assert (review.has_face, review.has_signature) == (True, False)


def test_a_pin_withdraws_only_the_consents_that_stood(records):
    add_students(records, COURSE, **{ELIN.id: "Elin Strand"})
    forget(operator(records), AMIR.id, ["class-photo"])
    for student in (ELIN.id, AMIR.id, AMIR.id):
        choose_no_biometrics(operator(records), student)
    assert consents_of(records, ELIN.id) == {}
    withdrawn = records.rows("SELECT purpose FROM consents WHERE NOT given ORDER BY 1")
    assert [purpose for (purpose,) in withdrawn] == ["class-photo", "face", "signature"]


@pytest.fixture
def sitting(records, matchers):
    def begin(purpose):
        doorway = Doorway(records, fps=4, matchers=matchers)
        doorway.kiosk.begin_enrolment(operator(records), AMIR.id, Consent([purpose]))
        return doorway

    return begin


@pytest.mark.parametrize(("person", "step"), [(STRANGER, "stopped"), (AMIR, "signature")])
def test_a_signature_only_sitting_first_checks_the_enrolled_face(sitting, person, step):
    doorway = sitting("signature")
    pose(doorway, person)
    assert doorway.kiosk.enrolment.step == step
    assert str(doorway.kiosk.screen.heading) == "Enrolment of Amir Haddad"
    if person is AMIR:
        doorway.show(STRANGER.head())
        sign(doorway, STRANGER.signature())
        assert doorway.kiosk.screen.detail.code == "keep-face-in-view"


def test_a_face_only_sitting_ends_with_the_enrolled_signature(sitting, records):
    doorway, before = sitting("face"), enrolment_ids(records, AMIR.id)
    pose(doorway, AMIR)
    sign(doorway, STRANGER.signature())
    assert enrolment_ids(records, AMIR.id) == before
    sign(doorway, AMIR.signature())
    changed = dict(enrolment_ids(records, AMIR.id).items() - before.items())
    assert (doorway.kiosk.enrolment.step, list(changed)) == ("enrolled", ["face"])
