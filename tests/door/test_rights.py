import json

import pytest

from rollmark.appliance.expiry import DAY_S, Expired, expire
from rollmark.enrollment.notice import notice
from rollmark.enrollment.rights import forget
from rollmark.errors import StorageError
from rollmark.messages import Message
from rollmark.records.consents import consented
from rollmark.records.marks import current_marks, record_attendance
from rollmark.records.reviews import ask_lecturer, list_reviews
from rollmark.settings import change_settings
from tests.door.classroom import AMIR, BEN
from tests.factories import operator


def pieces_on_disk(home, blob):
    """How many 32-byte pieces of the blob stand in any file of the site."""
    stored = b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file())
    step = max(32, len(blob) // 100)
    return sum(blob[start : start + 32] in stored for start in range(0, len(blob) - 32, step))


def sealed(records, student):
    rows = records.rows(
        """SELECT sealed FROM templates WHERE student = :id
        UNION ALL SELECT sealed_face FROM reviews WHERE student = :id""",
        {"id": student},
    )
    return [row[0] for row in rows]


def test_templates_are_stored_encrypted(galleries, home):
    assert pieces_on_disk(home, galleries.face(AMIR.id).vectors.tobytes()) == 0
    assert (home / "rollmark.key").stat().st_mode & 0o077 == 0


def test_a_template_moved_to_another_student_does_not_open(galleries, records):
    with records.writing() as sql:
        sql.execute("DELETE FROM templates WHERE student = ?", [BEN.id])
        sql.execute("UPDATE templates SET student = ? WHERE student = ?", [BEN.id, AMIR.id])
    with pytest.raises(StorageError, match="damaged"):
        galleries.face(BEN.id)


def test_forget_leaves_no_trace_in_any_file_and_keeps_the_attendance(
    cli, records, galleries, lecture, home
):
    record_attendance(records, lecture.id, AMIR.id, "present", "face and signature")
    ask_lecturer(records, lecture.id, AMIR.id, Message("too-dark"), face_jpeg=bytes(3000))
    blobs = sealed(records, AMIR.id)
    galleries.refresh_face(AMIR.id, lambda template: template)
    blobs += sealed(records, AMIR.id)
    assert all(pieces_on_disk(home, blob) for blob in blobs)
    assert cli("forget", AMIR.id).out.endswith("Templates erased: 2.\n")
    assert [pieces_on_disk(home, blob) for blob in blobs] == [0] * 6
    assert consented(records, AMIR.id) == set()
    assert current_marks(records, lecture.id)[AMIR.id].status == "present"
    assert galleries.face(BEN.id) is not None


def test_withdrawing_the_face_ends_class_photos_and_keeps_the_signature(records, galleries):
    assert forget(operator(records), AMIR.id, ["face"]) == 1
    assert consented(records, AMIR.id) == {"signature", "handwriting"}
    assert galleries.signature(AMIR.id) is not None


def test_a_refresh_under_way_cannot_bring_back_an_erased_template(records, galleries):
    galleries.refresh_face(AMIR.id, lambda old: forget(operator(records), AMIR.id) and old)
    assert galleries.face(AMIR.id) is None


def test_review_pictures_expire_after_a_week(records, lecture, clock):
    ask_lecturer(records, lecture.id, AMIR.id, Message("too-dark"), face_jpeg=b"picture")
    clock.at += 8 * DAY_S
    assert expire(operator(records)) == Expired(pictures=1)
    assert not list_reviews(records, lecture.id)[0].has_face


def test_nothing_expires_on_a_guessed_time(records, clock):
    clock.at, clock.trusted = clock.at + 1000 * DAY_S, False
    assert expire(operator(records)) is None
    assert len(sealed(records, AMIR.id)) == 2


def test_attendance_is_erased_only_where_the_site_sets_a_term(records, lecture, clock, home):
    record_attendance(records, lecture.id, AMIR.id, "present", "card")
    clock.at += 40 * DAY_S
    assert expire(operator(records)).lectures == 0
    records.settings = change_settings(home, {"privacy": {"attendance_days": 30}})
    assert expire(operator(records)).lectures == 1
    assert current_marks(records, lecture.id) == {}


def test_a_student_gets_all_that_is_held_on_them(cli, records, lecture):
    record_attendance(records, lecture.id, AMIR.id, "late", "card")
    printed = cli("student", "data", AMIR.id).out
    held = json.loads(printed)
    assert held["student"]["name"] == "Amir Haddad"
    assert [(m["status"], m["at"]) for m in held["marks"]] == [("late", "2026-10-05T09:00:00Z")]
    assert {row["kind"] for row in held["templates"]} == {"face", "signature"}
    assert {row["notice_version"] for row in held["consents"]} == {"1"}
    assert BEN.id not in printed


def test_the_notice_follows_the_settings_unless_the_site_has_its_own(home):
    settings = change_settings(home, {"privacy": {"template_days_after_course": 45}})
    assert "erased 45 days after" in " ".join(notice(settings))
    assert "template" not in " ".join(notice(change_settings(home, {"door": {"mode": "none"}})))
    (home / "notice.txt").write_text("Ours.\n\nIn two parts.")
    assert notice(settings) == ["Ours.", "In two parts."]
