import json
import time

import cv2
import numpy as np
import pytest

from rollmark.class_photo.pictures import annotated
from rollmark.class_photo.recording import head_count, record_confirmed
from rollmark.class_photo.search import find_students
from rollmark.enrollment.withdrawals import withdraw
from rollmark.errors import InputError
from rollmark.records.lectures import Lecture, cancel_lecture, save_lecture
from rollmark.records.marks import correct, current_marks
from tests.face.pictures import in_a_row, is_at
from tests.factories import operator

CLASS = ["ada", "ben", "cy", "dee"]


@pytest.fixture
def clock(clock):
    """The command reads the real time."""
    return type(clock)(time.time())


def find(galleries, *pictures):
    return find_students(
        operator(galleries.records), galleries, CLASS, [("photo", picture) for picture in pictures]
    )


def test_strangers_and_students_who_did_not_agree_are_counted_but_never_named(galleries):
    sightings = find(galleries, in_a_row(0, 10, 1, 3))
    assert (list(sightings.matched), sightings.heads) == (["ada", "ben"], 4)
    assert "dee" not in [face.candidate for face in sightings.photos[0].faces]
    assert "dee" not in galleries.held()


def test_a_student_in_two_photos_is_matched_and_counted_once(galleries):
    sightings = find(galleries, in_a_row(0, 1), in_a_row(1, 2, photo=6))
    faces = [face for photo in sightings.photos for face in photo.faces]
    assert sorted(face.candidate for face in faces if face.accepted) == ["ada", "ben", "cy"]
    assert sightings.heads == 3


def test_the_annotated_picture_hides_whoever_was_not_matched(galleries):
    picture = in_a_row(0, 10)
    (jpeg,) = annotated(find(galleries, picture))
    change = np.abs(cv2.imdecode(np.frombuffer(jpeg, np.uint8), 1) - picture.astype(int))
    assert change[80:115, 55:85].mean() < 3 and change[80:115, 175:205].mean() > 8


def test_the_head_count_is_set_against_the_marks(records, galleries, lecture):
    for student in ("ben", "cy", "dee"):
        correct(records, lecture.id, student, "present", who="grace")
    sightings = find(galleries, in_a_row(0, 1))
    count = head_count(operator(records), lecture.id, sightings)
    assert (count.heads, count.attending) == (2, 3)
    assert [student.id for student in count.unmarked] == ["ada"]
    assert (sightings.not_found, sightings.not_searched) == (["cy"], ["dee"])


def test_a_photo_never_changes_a_mark(records, lecture):
    correct(records, lecture.id, "ada", "excused", who="grace")
    assert record_confirmed(operator(records), lecture.id, {"ada": 1, "ben": 0.9}) == 1
    marks = current_marks(records, lecture.id)
    assert marks["ada"].status == "excused"
    assert marks["ben"][3:7] == ("present", "photo", 0.9, "test")


def test_consent_withdrawn_before_the_confirmation_stops_it(records, lecture):
    withdraw(records, "ben", ["class-photo"], who="ben")
    with pytest.raises(InputError, match="Nothing was recorded"):
        record_confirmed(operator(records), lecture.id, {"ada": 1, "ben": 1})
    assert current_marks(records, lecture.id) == {}


def test_a_cancelled_lecture_takes_no_marks(records, lecture):
    cancel_lecture(records, lecture.id)
    with pytest.raises(InputError, match="cancelled"):
        record_confirmed(operator(records), lecture.id, {"ada": 1})


def test_a_lecture_still_to_come_takes_no_marks(cli, records, galleries, class_photo):
    start = records.now() + 86_400
    save_lecture(records, Lecture("tomorrow", "CS101", "", start, start + 3600))
    ran = cli("photo", "--course", "CS101", "--lecture", "tomorrow", class_photo, "--yes")
    assert ran.code == 1 and "still to come" in ran.err
    with pytest.raises(InputError, match="still to come"):
        record_confirmed(operator(records), "tomorrow", {"ada": 1})


def test_the_command_lists_who_was_missed_and_takes_corrections(cli, records, lecture, class_photo):
    photo = "photo", "--course", "CS101", class_photo, "--yes"
    assert "zed is not in this class" in cli(*photo, "--add", "zed").err
    said = cli(*photo, "--without", "ben", "--add", "dee").err
    assert "not found: Cy Lee (cy)." in said and "Not looked for: Dee Fox (dee)." in said
    marks = current_marks(records, lecture.id)
    assert {s: mark.method for s, mark in marks.items()} == {"ada": "photo", "dee": "lecturer"}


def test_a_dry_run_lists_every_face_and_needs_no_lecture(cli, galleries, class_photo, tmp_path):
    folder = tmp_path / "checked"
    ran = cli(
        "photo", "--course", "CS101", class_photo, "--dry-run", "--json", "--annotate", folder
    )
    line = json.loads(ran.out)
    assert (ran.code, list(line), line["file"]) == (0, ["file", "faces"], str(class_photo))
    assert [list(face) for face in line["faces"]] == [["box", "candidate", "score", "accepted"]] * 4
    named = [face["candidate"] if face["accepted"] else None for face in line["faces"]]
    assert named == ["ada", None, "ben", None]
    assert is_at(line["faces"][2]["box"], 310, 95)
    assert [file.name for file in folder.iterdir()] == ["1-class-annotated.jpg"]


def test_the_command_records_only_once_confirmed(cli, records, lecture, class_photo, monkeypatch):
    def marked(*options):
        ran = cli("photo", "--course", "CS101", class_photo, *options)
        return ran, sorted(current_marks(records, lecture.id))

    ran, marks = marked()
    assert (ran.code, marks) == (1, []) and "--yes" in ran.err and "Ben Roy" in ran.out
    assert marked("--yes", "--dry-run", "--lecture", lecture.id)[1] == []
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("typer.confirm", lambda question, err: False)
    assert marked()[1] == []
    assert marked("--yes")[1] == ["ada", "ben"]


def test_one_bad_file_stops_the_command(cli, records, lecture, class_photo, tmp_path):
    (tmp_path / "empty.jpg").touch()
    ran = cli("photo", "--course", "CS101", class_photo, tmp_path / "empty.jpg", "--yes")
    assert (ran.code, ran.err) == (1, "Error: empty.jpg is empty.\n")
    assert current_marks(records, lecture.id) == {}


def test_a_site_without_faces_reads_no_class_photo(cli, home, galleries, class_photo):
    (home / "rollmark.toml").write_text('[door]\nmode = "signature"\n')
    ran = cli("photo", "--course", "CS101", class_photo, "--dry-run")
    assert ran.code == 1 and "turned face recognition off" in ran.err
