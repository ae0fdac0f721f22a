"""What an office sees of the doors, and what it sends them."""

import json
import re
from datetime import date

import psycopg
import pytest

from rollmark.accounts.management import add_account
from rollmark.messages import Message
from rollmark.records import leave, student_links, tags, terms, thresholds
from rollmark.records.days import Days
from rollmark.records.marks import correct, record_attendance
from rollmark.records.reviews import ask_lecturer, delete_review, list_reviews
from rollmark.settings import change_settings
from rollmark.sync.campus import Fault
from rollmark.sync.office import show_doors, waiting_everywhere
from rollmark.teaching.courses import rename_course
from rollmark.web.app import create_app
from tests.factories import operator
from tests.sync.campus import add_lecture, error, import_class, register, synced
from tests.web.site import PASSWORD, administrator, lecturer, logged_in, visitor

pytestmark = pytest.mark.sync
THAT_WEEK = Days(date(2023, 11, 13), date(2023, 11, 17))  # of the lectures at `PAST`
NO_CAMERA = Fault(check="camera", state="failed", detail="It is <unplugged>.")


@pytest.fixture
def pair(campus):
    office, door = campus.keyed("records", office=True), campus.keyed("b201", room="B 2.01")
    import_class(office), add_lecture(office)
    synced(office, door)
    return office, door


def others(office):
    return {door.door: door for door in show_doors(operator(office), []).others}


def test_the_office_sees_each_door_s_last_sync_and_faults(campus, pair):
    office, door = pair
    campus.door("spare"), synced(campus.door("quiet"))
    campus.central.execute("UPDATE doors SET last_sync = now() - interval '2 hours'")
    synced(door, faults=lambda: [NO_CAMERA])
    synced(office)
    seen = others(office)
    assert (seen["b201"].place, seen["b201"].faults) == ("B 2.01", [NO_CAMERA])
    assert [name for name in seen if seen[name].is_silent] == ["quiet"]
    assert seen["spare"].last_sync is None
    (door.settings.home / "site.key").write_text("not a key")
    assert error(door)
    synced(office)
    assert ["not a Rollmark key" in fault.detail for fault in others(office)["b201"].faults] == [
        True
    ]
    campus.central.execute("""UPDATE doors SET faults = '{"no": "list"}'""")
    synced(office)
    assert "cannot be read" in others(office)["b201"].faults[0].detail


def test_a_door_in_another_time_zone_and_an_office_with_a_door_s_role_are_shown(pair):
    office, door = pair
    for each, zone in ((office, "Europe/London"), (door, "Asia/Tokyo")):
        each.settings = change_settings(
            each.settings.home, {"site": {"zone": zone, "office": True}}
        )
    synced(door, office)
    assert [fault.check for fault in others(office)["b201"].faults] == ["time zone"]
    assert [len(show_doors(operator(each), []).own.faults) for each in pair] == [0, 1]


def test_waiting_attempts_are_seen_without_pictures_until_they_are_settled(campus, pair):
    office, door = pair
    for student in ("ada", "ada", "ben", "cem"):
        ask_lecturer(door, "week1", student, Message("too-dark"), face_jpeg=b"a face")
    synced(door, office)
    waiting = waiting_everywhere(operator(office))
    assert sorted((w.door, w.student.id, w.attempts) for w in waiting) == [
        *(("b201", "ada", 2), ("b201", "ben", 1), ("b201", "cem", 1))
    ]
    assert waiting[0].cause == str(Message("too-dark")) and list_reviews(office, "week1") == []
    with campus.office() as sql:
        rows = sql.execute("SELECT DISTINCT door, room, course FROM waiting_reviews").fetchall()
    assert rows == [("b201", "B 2.01", "CS101")]
    delete_review(door, list_reviews(door, "week1")[-1].id)
    synced(door, office)
    correct(office, "week1", "ada", "present", who="okafor")
    assert [each.student.id for each in waiting_everywhere(operator(office))] == ["ben"]


def test_the_doors_page_syncs_for_the_office_and_revokes_for_an_administrator(campus, pair):
    office, door = pair
    app = create_app(office)
    admin = logged_in(app, administrator(office))
    clerk = logged_in(app, add_account(operator(office), "olu", PASSWORD, "office"))
    ask_lecturer(door, "week1", "ada", Message("too-dark"))
    synced(door, faults=lambda: [NO_CAMERA])
    shown = clerk.post("/doors/sync").text
    assert all(each in shown for each in ("B 2.01", "It is &lt;unplugged&gt;.", "Ada Obi"))
    assert "stolen" not in shown and "not running" not in shown
    assert visitor(app).get("/health").status_code == 200
    assert logged_in(app, lecturer(office, "okafor")).get("/doors").status_code == 403
    assert clerk.post("/doors/revoke", data={"door": "b201"}).status_code == 403
    shown = admin.post("/doors/revoke", data={"door": "b201"}).text
    assert "The site key is replaced" in shown and re.search(r"</svg>Revoked", shown)
    assert "Ada Obi" in shown and error(door)


def test_a_single_kiosk_has_the_same_page_and_commands(records, cli):
    import_class(records), add_lecture(records)
    ask_lecturer(records, "week1", "ada", Message("too-dark"))
    shown = logged_in(create_app(records), administrator(records)).get("/doors").text
    assert "The door is not running." in shown and "Ada Obi" in shown and "Sync now" not in shown
    assert json.loads(cli("office", "reviews", "--json").out)["student"] == "ada"
    assert json.loads(cli("office", "doors", "--json").out)["faults"][0]["check"] == "door"


def test_terms_tags_thresholds_and_links_reach_every_door(pair):
    office, door = pair
    autumn = terms.Term("Autumn", Days(date(2023, 10, 1), date(2023, 12, 15)))
    terms.save_term(office, autumn), terms.save_holiday(office, terms.Holiday("Break", THAT_WEEK))
    tags.save_tags(office, {"ada": {"visa": "yes", "programme": "Physics"}})
    thresholds.save_threshold(office, thresholds.Threshold("visa", 0.9, None))
    secret = student_links.issue_links(office, ["ada"])["ada"]
    synced(office, door)
    for read in (terms.list_terms, terms.list_holidays, tags.tags_of, thresholds.list_thresholds):
        assert read(door) == read(office) != []
    assert student_links.link_owner(door, secret) == "ada"
    terms.remove_term(door, autumn), tags.save_tags(door, {"ada": {"visa": ""}})
    student_links.revoke_links(door, ["ada"])
    synced(door, office)
    assert terms.list_terms(office) == [] and student_links.link_owner(office, secret) is None
    assert tags.tags_of(office) == {"ada": {"programme": "Physics"}}


def test_leave_reaches_every_door_and_its_reason_only_those_with_the_key(campus, pair):
    office, door = pair
    keyless = campus.door("keyless")
    record_attendance(office, "week1", "ben", "present", "card")
    note = leave.add_leave(office, "ada", "CS101", THAT_WEEK, "Appendicitis", who="olu")
    synced(office, door, keyless)
    rename_course(operator(door), "CS101", "CS102")
    synced(door, office, keyless)
    for each in (campus.register("CS102"), register(door, "CS102"), register(keyless, "CS102")):
        assert each["week1", "ada"] == "excused"
    assert [leave.reason_for(each, note.id) for each in (door, keyless)] == ["Appendicitis", ""]
    assert "Append" not in repr(
        [campus.rows(f"SELECT * FROM {t}") for t in ("leave", "sealed_items")]
    )
    door.clock.at += 7200
    leave.remove_leave(keyless, note.id)
    synced(keyless, door, office, again=True)
    assert register(door, "CS102")["week1", "ada"] == "absent"
    assert leave.reason_for(office, note.id) == ""
    assert campus.rows("SELECT * FROM sealed_items") == []


def test_a_door_fetches_leave_only_for_its_own_students_and_for_those_who_join(campus, pair):
    office, narrow = pair[0], campus.keyed("lab", courses=["MA201"])
    import_class(office, ["dee"], "MA201")
    with campus.office() as sql:
        sql.execute("INSERT INTO leave (student, first_day, last_day) VALUES ('ada', now(), now())")
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            sql.execute("SELECT * FROM sealed_items")
    synced(office, narrow)
    assert narrow.value("SELECT group_concat(id) FROM students") == "dee"
    import_class(office, ["dee", "ada"], "MA201")
    synced(office, narrow)
    assert len(leave.student_leave(narrow, "ada")) == 1


def test_the_views_name_the_door_and_the_room(campus, pair):
    _, door = pair
    record_attendance(door, "week1", "ada", "present", "card")
    door.set_fact("door", "0123456789abcdef")
    record_attendance(door, "week1", "ben", "present", "card")
    door.set_fact("door", "fedcba9876543210")
    synced(door)
    with campus.office() as sql:
        sql.execute("SELECT correct('week1', 'cem', 'late')")
        rows = sql.execute("SELECT student, door, room FROM attendance ORDER BY 1").fetchall()
    assert rows == [("ada", "b201", "B 2.01"), ("ben", "b201", ""), ("cem", "central", "")]
