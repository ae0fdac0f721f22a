"""A lecturer reaches only their own students. Okafor teaches MA201; Ada is in CS101."""

import pytest

from rollmark.accounts.actor import Actor
from rollmark.accounts.management import permit_shared_students
from rollmark.enrollment.consent import enrollable_student
from rollmark.enrollment.ways_in import choose_no_biometrics, set_card
from rollmark.errors import ForbiddenError
from rollmark.importing.rosters.names import names_agree
from rollmark.records.audit import audit_trail
from rollmark.records.consents import record_consent
from rollmark.records.courses import Student, get_student, list_students
from rollmark.records.personal_data import everything_held
from rollmark.records.students import save_students
from rollmark.records.templates import enrolled_kinds, save_template
from tests.factories import add_students, operator
from tests.web.site import lecturer, logged_in

ADA = Student("0012", "Adaeze Obi", "obi@example.edu")
CHANGES = [
    ("/student/pin", {}),
    ("/student/pin/withdraw", {}),
    ("/student/forget", {}),
    ("/student/card", {"card": "04A1B2C3"}),
    ("/student/cue", {}),
]


def give_template(records, student, kind="face"):
    record_consent(records, student, [kind], who="test")
    save_template(records, student, kind, "model", b"template", who="test")


@pytest.fixture
def account(records):
    add_students(records, **{ADA.id: ADA.name})
    save_students(records, [ADA], who="test")
    give_template(records, ADA.id)
    add_students(records, "MA201", **{"0030": "Cy Fox"})
    return lecturer(records, "okafor", "MA201")


@pytest.fixture
def okafor(app, account):
    return logged_in(app, account)


def upload(client, *rows, course="MA201"):
    """Returns the preview's text, once it has been confirmed."""
    content = "\n".join(["ID,Name,Email", "0030,Cy Fox,", *rows]).encode()
    preview = client.post("/import?kind=roster", data={"course": course}, files={"file": content})
    assert client.post("/import/confirm", params=preview.url.params).status_code == 200
    return preview.text


def change(client, path, form, student=ADA.id):
    return client.post(path, params={"student": student, "exempt": True}, data=form).status_code


def members(records):
    return [student.id for student in list_students(records, "MA201")]


@pytest.mark.parametrize("course", ["MA201", "NEW1"])
def test_a_known_id_under_another_name_is_not_added_and_reveals_nothing(okafor, records, course):
    preview = upload(okafor, "0012,Anyone Obi,me@example.org", "0031,Dee Lin,", course=course)
    assert "Not added" in preview and "Adaeze" not in preview and ADA.email not in preview
    assert [student.id for student in list_students(records, course)] == ["0030", "0031"]
    assert get_student(records, ADA.id) == ADA
    assert okafor.get("/student", params={"student": ADA.id}).status_code == 404
    entry = audit_trail(records, 1, "adaeze")[0]
    assert (entry.who, entry.action) == ("okafor", "listed a known id under another name")


def test_the_form_for_one_student_is_as_strict(okafor, records):
    def add(name):
        form = {"student": ADA.id, "name": name, "email": "me@example.org"}
        return okafor.post("/course/students?course=MA201", data=form)

    refused = add("Obi")
    assert refused.status_code == 400 and "Adaeze" not in refused.text
    assert add("adaeze obi").status_code == 200
    assert (members(records), get_student(records, ADA.id)) == (["0030", ADA.id], ADA)


def test_with_the_right_name_they_join_and_nothing_changes_for_other_courses(okafor, records):
    assert ADA.email not in upload(okafor, "0012,OBI Adaézé,")
    assert "only an administrator can change" in upload(okafor, "0012,Ada King,me@example.org")
    assert (members(records), get_student(records, ADA.id)) == (["0030", ADA.id], ADA)
    assert (
        audit_trail(records, 9, "okafor adaeze")[0].action == "added a student whom the site knew"
    )


@pytest.mark.parametrize(("path", "form"), CHANGES)
def test_what_holds_in_every_course_takes_a_permission(okafor, records, path, form):
    upload(okafor, "0012,Adaeze Obi,")
    before = everything_held(records, ADA.id)
    assert path + "?" not in okafor.get("/student", params={"student": ADA.id}).text
    assert change(okafor, path, form) == 403
    assert everything_held(records, ADA.id) == before
    assert change(okafor, path, form, "0030") == 200  # who is theirs alone
    set_card(operator(records), "0030", None)
    permit_shared_students(operator(records), "okafor", True)
    assert change(okafor, path, form) == 200


def test_the_permission_reaches_no_student_outside_their_courses(client, okafor, records):
    client.post("/account/permission", params={"name": "okafor", "permitted": True})
    assert "Not added" in upload(okafor, "0012,Someone Else,")
    upload(okafor, "0012,Adaeze Obi,")
    upload(okafor, "0012,Adaeze Obi-King,")
    assert get_student(records, ADA.id).name == "Adaeze Obi-King"
    upload(okafor)  # she leaves
    assert okafor.get("/student", params={"student": ADA.id}).status_code == 404
    assert ADA.id not in okafor.get("/students").text
    assert {change(okafor, path, form) for path, form in CHANGES} == {404}
    assert enrolled_kinds(records, [ADA.id]) == {ADA.id: {"face"}}


def test_a_lecturer_cannot_give_themselves_the_permission(okafor):
    query = {"name": "okafor", "permitted": True}
    assert okafor.post("/account/permission", params=query).status_code == 403


def test_a_shared_student_s_first_enrolment_is_open_but_replacing_a_way_in_is_not(records, account):
    add_students(records, "MA201", **{ADA.id: ADA.name})
    okafor = Actor.of(records, account)
    assert enrollable_student(okafor, ADA.id, ["signature"]) == ADA
    with pytest.raises(ForbiddenError):
        enrollable_student(okafor, ADA.id, ["face", "signature"])
    choose_no_biometrics(operator(records), ADA.id)
    with pytest.raises(ForbiddenError):
        enrollable_student(okafor, ADA.id, ["signature"])
    assert enrollable_student(okafor, ADA.id, ["handwriting"]) == ADA
    give_template(records, ADA.id, "handwriting")
    with pytest.raises(ForbiddenError):
        enrollable_student(okafor, ADA.id, ["handwriting"])


def test_a_card_in_use_does_not_name_another_lecturer_s_student(okafor, records):
    set_card(operator(records), ADA.id, "04A1B2C3")
    refused = okafor.post("/student/card?student=0030", data={"card": "04A1B2C3"})
    assert refused.json() == {"error": "That card already belongs to another student."}


@pytest.mark.parametrize(
    ("given", "agrees"),
    [
        ("Łukasz Jan Sørensen", True),
        ("SORENSEN, Lukasz Jan", True),
        ("Lukasz Sorensen", True),
        ("Sørensen", False),
        ("Jan", False),
        ("Lukasz Jan Nowak", False),
        ("Lukasz Jan Piotr Sorensen Nowak Kowalski", False),
        ("-", False),
    ],
)
def test_names_agree_only_when_the_lecturer_plainly_knows_the_student(given, agrees):
    assert names_agree("Łukasz Jan Sørensen", given) == agrees
