"""What the pages do, short of a browser."""

import io
import re

import openpyxl

from rollmark.messages import Message
from rollmark.records.consents import consented
from rollmark.records.courses import get_course, list_students
from rollmark.records.lectures import list_lectures
from rollmark.records.marks import current_mark, record_attendance
from rollmark.records.reviews import ask_lecturer, list_reviews
from rollmark.records.ways_in import card_holder, pin_is_right
from rollmark.settings import change_settings
from tests.files.builders import calendar, xlsx
from tests.web.site import HTML, lecturer, logged_in


def preview(client, kind, content, course="CS101", **answers):
    shown = client.post(f"/import?kind={kind}", data={"course": course}, files={"file": content})
    return client.get(shown.url.copy_merge_params({f"answer-{k}": v for k, v in answers.items()}))


def confirm(client, shown, **form):
    return client.post(shown.url.copy_with(path="/import/confirm"), data=form)


def test_a_preview_changes_nothing_until_it_is_confirmed_once(client, records, lecture):
    shown = preview(client, "roster", b"ID,Name\nada,Ada Obi\ndi,Di Ng")
    assert re.findall(r"<strong>(\d)</strong>(?:Joining|Leaving)", shown.text) == ["1", "1"]
    assert [each.id for each in list_students(records, "CS101")] == ["ada", "ben"]
    assert "1 joined, 1 left" in confirm(client, shown).text
    assert [each.id for each in list_students(records, "CS101")] == ["ada", "di"]
    assert confirm(client, shown).status_code == 404


def test_a_lecturer_owns_the_course_that_they_create_and_nobody_else_s_upload(app, client, records):
    theirs = logged_in(app, lecturer(records, "okafor"))
    shown = preview(theirs, "roster", b"ID,Name\n101,Ann Lee", "EN/2 & 3")
    assert confirm(client, shown).status_code == 404
    assert "Ann Lee" in confirm(theirs, shown).text


def test_the_columns_and_the_alphabet_can_be_overruled_in_the_preview(client, records):
    content = "ID;Name;Alias\n101;Ann Lee;Νίκη".encode("cp1253")
    answers = {"name-column": "Alias", "encoding": "cp1253", "id-column": ""}
    confirm(client, preview(client, "roster", content, **answers))
    assert [each.name for each in list_students(records, "CS101")] == ["Νίκη"]


def test_a_bad_file_is_explained(client):
    shown = preview(client, "roster", b"ID,Name\n101,Ann\n101,Bo")
    assert (shown.status_code, "rows 2 and 3" in shown.text) == (400, True)


def test_a_mistyped_number_renames_nobody(client, records, lecture):
    added = client.post("/course/students?course=CS101", data={"student": "cy", "name": "Di Ng"})
    assert "already the number" in added.json()["error"]
    client.post("/course/students?course=CS101", data={"student": "di", "name": "Di Ng"})
    assert len(list_students(records, "CS101")) == 3


def test_one_course_is_picked_from_a_calendar_and_a_lecture_is_moved(client, records, lecture):
    events = [f"UID:{n}|DTSTART:2026110{n}T090000Z|DURATION:PT1H|SUMMARY:T{n}" for n in (2, 3)]
    confirm(client, preview(client, "timetable", calendar(*events), "MA201", match="T3"))
    (planned,) = list_lectures(records, "MA201")
    assert client.post(f"/lecture/end?lecture={planned.id}").status_code == 400
    form = {"day": "2026-11-04", "start": "11:00", "end": "01:00", "room": "B2"}
    slip = client.post(f"/lecture/move?lecture={planned.id}", data=form)
    assert "before it starts" in slip.json()["error"]
    moved = client.post(f"/lecture/move?lecture={planned.id}", data=form | {"end": "13:00"})
    assert "Wed 4 Nov 2026, 11:00–13:00 · B2" in moved.text


def test_a_lecture_in_another_room_says_why_the_door_is_shut(client, records, lecture, home):
    records.settings = change_settings(home, {"site": {"room": "A1", "zone": "UTC"}})
    form = {"day": "2026-10-05", "start": "09:00", "end": "10:00"}
    address = f"/lecture/move?lecture={lecture.id}"
    assert "stays shut" in client.post(address, data=form | {"room": "B2"}).text
    assert "stays shut" not in client.post(address, data=form | {"room": "a-1"}).text


def test_the_lecturer_s_own_workbook_comes_back_filled_in(client, records, lecture, clock):
    record_attendance(records, lecture.id, "ada", "present", "face")
    clock.at += 7200
    own = xlsx(List=[["ID", "Name", "L1"], ["ben", "Ben"], ["ada", "Ada"]])
    filled = confirm(client, preview(client, "workbook", own)).content
    rows = openpyxl.load_workbook(io.BytesIO(filled)).active.values
    assert [row[2] for row in rows] == ["L1", 0, 1]


def test_thresholds_out_of_range_change_nothing(client, records, lecture):
    form = {"early_minutes": 5, "late_minutes": 0}
    for percent, status in (("75", 200), ("nan", 400), ("101", 400), ("many", 400)):
        sent = client.post(
            "/course/settings?course=CS101", data=form | {"required_percent": percent}
        )
        assert (sent.status_code, get_course(records, "CS101").required_share) == (status, 0.75)


def test_marking_a_student_settles_their_attempt(client, records, lecture):
    ask_lecturer(records, lecture.id, "ada", Message("too-dark"), face_jpeg=b"a face")
    picture = f"/review/picture?kind=face&review={list_reviews(records, lecture.id)[0].id}"
    assert client.get(picture).content == b"a face"
    client.post(f"/lecture/mark?lecture={lecture.id}&student=ada", data={"status": "excused"})
    assert client.get(picture).status_code == 404


def test_consent_is_recorded_with_its_notice_and_withdrawn_with_attendance_kept(
    client, records, lecture
):
    record_attendance(records, lecture.id, "ada", "present", "face")
    form = {"purposes": ["face", "handwriting"], "guardian": "Uche Obi"}
    shown = client.post("/student/consent?student=ada", data=form).text
    assert "notice 1 · recorded by grace · guardian Uche Obi" in shown
    client.post("/student/forget?student=ada&purpose=face")
    assert consented(records, "ada") == {"handwriting"}
    client.post("/student/forget?student=ada")
    assert consented(records, "ada") == set()
    assert current_mark(records, lecture.id, "ada").status == "present"
    held = client.get("/student/export?student=ada").json()
    assert (held["student"]["name"], len(held["marks"])) == ("Ada Obi", 1)


def test_a_pin_is_shown_once_and_the_roster_says_who_came_without_biometrics(
    client, records, lecture
):
    pin = re.search(r"Ben Wu is (\d{6})", client.post("/student/pin?student=ben").text)[1]
    assert pin_is_right(records, "ben", pin)
    assert "The PIN for" not in client.get("/student?student=ben").text
    client.post("/student/card?student=ben", data={"card": "04A1B2"})
    assert card_holder(records, "04a1b2") == "ben"
    record_attendance(records, lecture.id, "ben", "present", "pin")
    assert "Without biometrics" in client.get(f"/lecture?lecture={lecture.id}").text
    client.post("/student/pin/withdraw?student=ben")
    assert not pin_is_right(records, "ben", pin)


def test_only_one_who_sees_all_of_a_student_s_courses_exports_them(app, client, records, lecture):
    client.post("/course/students?course=MA201", data={"student": "ada", "name": "Ada Obi"})
    theirs = logged_in(app, lecturer(records, "okafor", "CS101"))
    assert theirs.get("/student/export?student=ben").status_code == 200
    assert theirs.get("/student/export?student=ada").status_code == 403


def test_a_long_list_is_paged_and_searched_without_accents(client):
    rows = "".join(f"\n{1000 + n},{'Zoë' if n == 149 else 'Al'} Ng" for n in range(150))
    confirm(client, preview(client, "roster", f"ID,Name{rows}".encode()))
    for address in ("/course/students?course=CS101", "/course/register?course=CS101", "/students?"):
        assert "Zoë" not in client.get(address).text
        assert "Zoë" in client.get(f"{address}&page=2").text
        assert client.get(f"{address}&search=zoe").text.count("<bdi>") == 1


def test_a_failure_is_a_page_for_a_person_and_json_for_a_program(client):
    assert "<h1>Not found</h1>" in client.get("/nowhere", headers=HTML).text
    assert client.get("/nowhere").json() == {"error": "There is no such page."}
