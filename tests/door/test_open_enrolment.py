"""Students enrol by themselves, and nothing counts until a lecturer confirms it."""

import pytest

from rollmark.appliance.expiry import expire
from rollmark.demo.lecture import COURSE
from rollmark.enrollment import waiting
from rollmark.enrollment.consent import Consent
from rollmark.enrollment.rights import export_student, forget
from rollmark.enrollment.ways_in import choose_no_biometrics
from rollmark.errors import SampleError
from rollmark.kiosk.link import Input
from rollmark.records.consents import consented, consents_of
from rollmark.records.reviews import SAYS_HERE, list_reviews
from rollmark.records.sealed import reseal
from rollmark.records.templates import enrolled_kinds
from rollmark.records.waiting_enrolments import KEPT_DAYS
from rollmark.simulation.doorway import Doorway
from rollmark.web.pages.door import door_link
from tests.door.classroom import AMIR, ELIN, STRANGER, photos, set_door
from tests.factories import add_students, operator
from tests.web.site import lecturer, logged_in, visitor

FACE = Consent(["face"])


@pytest.fixture(autouse=True)
def listed(records):
    set_door(records, mode="face")
    add_students(records, COURSE, **{ELIN.id: "Elin Strand", "0009705": "Noor Aziz"})


@pytest.fixture
def okafor(app, records):
    return logged_in(app, lecturer(records, "okafor", COURSE))


@pytest.fixture
def sit(records, matchers):
    """Holds this person's face under that number, and returns the sitting's id."""

    def sit(person, number=ELIN.id):
        photo = photos()[person.number][0]
        samples = waiting.Samples([matchers.face.photo_sample(photo)], [], photo)
        waiting.hold(operator(records), number, FACE, samples, matchers.face.model_id)
        return waiting.applicants(operator(records), COURSE)[-1].waiting.id

    return sit


def answer(client, sitting, accept=True):
    return client.post("/enrol/class/answer", params={"waiting": sitting, "accept": accept})


def test_a_sitting_counts_for_nothing_until_it_is_confirmed(records, lecture, matchers, okafor):
    doorway = Doorway(records, fps=6, matchers=matchers)
    sitting = doorway.kiosk.begin_enrolment(operator(records), ELIN.id, FACE, attended=False)
    doorway.scene = ELIN.head()
    while not sitting.over:
        doorway.step()
    doorway.step()
    assert str(doorway.kiosk.screen.instruction) == "Thank you, Elin"
    assert consented(records, ELIN.id) == enrolled_kinds(records, [ELIN.id])[ELIN.id] == set()
    assert [(r.student, r.cause) for r in list_reviews(records, lecture.id)] == [
        (ELIN.id, SAYS_HERE)
    ]
    (applicant,) = waiting.applicants(operator(records), COURSE)
    assert [answer(okafor, applicant.waiting.id).status_code for _ in range(2)] == [204, 404]
    assert consents_of(records, ELIN.id)["face"].who == "okafor"
    assert doorway.attempt(ELIN.head(1), None).outcome == "present"


def test_a_student_can_cancel_or_walk_away_but_not_stop_a_lecturers_sitting(
    records, matchers, monkeypatch
):
    monkeypatch.setattr("rollmark.enrollment.guided.UNATTENDED_S", 2)
    doorway = Doorway(records, fps=1, matchers=matchers)
    for attended, press, wait_s in ((False, "stop", 1), (False, None, 4), (True, "stop", 1)):
        sitting = doorway.kiosk.begin_enrolment(operator(records), ELIN.id, FACE, attended=attended)
        doorway.kiosk.give(Input(press=press))
        doorway.wait(wait_s)
        assert sitting.over != attended


def test_a_station_takes_only_newcomers_of_a_course_that_is_open(app, records, okafor):
    screen = visitor(app)
    screen.get(door_link(records))

    def ask(number, **more):
        return screen.post("/door/enrol", json={"number": number, **more}).json()

    assert "lecturer" in ask(ELIN.id)["error"]
    okafor.post("/enrol/class", params={"course": COURSE, "open": True})
    assert ask(f" {ELIN.id} ") == {"number": ELIN.id, "name": "Elin"}
    assert ask("705") == {"choices": [ELIN.id, "0009705"]}
    choose_no_biometrics(operator(records), "0009705")
    for number in ("5", "nobody", AMIR.id[-4:], AMIR.id, "0009705"):
        assert ask(number).keys() == {"error"}
    assert "card or PIN" in ask(ELIN.id, purposes=["class-photo"])["error"]
    assert app.state.kiosk.enrolment is None
    assert ["error" in ask(ELIN.id, purposes=["face"]) for _ in range(2)] == [False, True]
    okafor.post("/enrol/class", params={"course": COURSE, "open": False})
    assert ask(ELIN.id).keys() == {"error"}


def test_one_who_gives_a_classmates_number_neither_replaces_nor_blocks_them(sit, okafor, records):
    false, true, rejected = sit(STRANGER), sit(ELIN), sit(STRANGER)
    with pytest.raises(SampleError):
        sit(STRANGER)
    assert "given 3 times" in okafor.get("/enrol/class/list", params={"course": COURSE}).text
    assert answer(okafor, rejected, accept=False).status_code == 204
    assert [answer(okafor, each).status_code for each in (true, false)] == [204, 404]


def test_one_face_is_not_confirmed_under_two_numbers(sit, okafor):
    own, friends = sit(ELIN), sit(ELIN, "0009705")
    assert answer(okafor, own).status_code == 204
    assert ELIN.id in answer(okafor, friends).json()["error"]


def test_a_pin_chosen_since_is_not_undone(sit, okafor, records):
    sitting = sit(ELIN)
    choose_no_biometrics(operator(records), ELIN.id)
    assert answer(okafor, sitting).status_code in (400, 404)
    assert consented(records, ELIN.id) == set()


def test_another_courses_lecturer_reaches_none_of_it(app, records, sit):
    other, sitting = logged_in(app, lecturer(records, "lee")), sit(ELIN)
    query = {"course": COURSE, "waiting": sitting, "open": True}
    for path in ("", "/list", "/picture"):
        assert other.get(f"/enrol/class{path}", params=query).status_code == 404
    assert other.post("/enrol/class", params=query).status_code == 404
    assert {answer(other, sitting, accept).status_code for accept in (True, False)} == {404}


@pytest.mark.parametrize("ends_by", ["withdrawal", "age"])
def test_samples_are_sealed_and_listed_while_they_wait_and_then_erased(
    sit, records, clock, ends_by
):
    actor, sitting = operator(records), sit(ELIN)
    reseal(records, records.key, records.key)
    picture = waiting.applicant_picture(actor, sitting)
    records.purge()
    assert picture[-200:] not in records.path.read_bytes()
    assert len(export_student(actor, ELIN.id)["enrolments_awaiting_a_lecturer"]) == 1
    if ends_by == "withdrawal":
        forget(actor, ELIN.id)
    else:
        clock.at += KEPT_DAYS * 86_400 + 1
        expire(actor)
    assert waiting.applicants(actor, COURSE) == []
