import sqlite3
import threading
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rollmark.errors import InputError, StorageError
from rollmark.messages import Message
from rollmark.records import lectures, marks, reviews
from rollmark.records.database import Records
from rollmark.settings import load_settings
from rollmark.teaching.reviews import settle
from tests.factories import add_students, operator


@pytest.fixture
def lecture(records):
    add_students(records, ada="Ada Obi", ben="Ben Cole")
    return lectures.start_lecture(records, "CS101")


def test_a_second_check_in_makes_no_second_mark_even_after_a_restart(records, lecture):
    assert marks.record_attendance(records, lecture.id, "ada", "present", "face")
    restarted = Records(records.settings, records.clock)
    assert marks.record_attendance(restarted, lecture.id, "ada", "late", "face") is None
    assert [mark.status for mark in marks.history(records, lecture.id, "ada")] == ["present"]


def test_writers_racing_for_one_student_leave_one_mark(records, lecture):
    made = []

    def check_in():
        own = Records(records.settings, records.clock)
        made.append(marks.record_attendance(own, lecture.id, "ada", "present", "face"))

    threads = [threading.Thread(target=check_in) for _ in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(made) == 8
    assert sum(mark is not None for mark in made) == 1


def test_the_latest_correction_wins_whatever_the_clock_says(records, lecture, clock):
    marks.record_attendance(records, lecture.id, "ada", "present", "face")
    marks.correct(records, lecture.id, "ada", "absent", who="lee")
    clock.at -= 86_400
    marks.correct(records, lecture.id, "ada", "excused", who="lee", reason="Doctor's note")
    assert marks.current_mark(records, lecture.id, "ada").status == "excused"
    assert [mark.sequence for mark in marks.history(records, lecture.id, "ada")] == [1, 2, 3]


@given(order=st.permutations(range(4)))
def test_marks_from_other_doors_give_one_status_in_any_order(tmp_path_factory, clock, order):
    records = Records(load_settings(tmp_path_factory.mktemp("door")), clock)
    add_students(records, ada="Ada Obi", ben="Ben Cole")
    lecture = lectures.start_lecture(records, "CS101")
    model = marks.record_attendance(records, lecture.id, "ben", "present", "face")
    arriving = [
        model._replace(id=f"m{n}", student="ada", status=status, revision=revision)
        for n, (status, revision) in enumerate(
            [("excused", 1), ("absent", 1), ("present", 0), ("late", 0)]
        )
    ]
    marks.store_marks(records, [arriving[n] for n in order])
    assert marks.current_mark(records, lecture.id, "ada").id == "m0"
    assert marks.store_marks(records, arriving) == 0


def test_a_replaced_mark_no_longer_counts(records, lecture):
    wrong = marks.record_attendance(records, lecture.id, "ada", "present", "face")
    marks.append_mark(records, lecture.id, "ada", "void", "face", "door", replaces=wrong.id)
    assert marks.current_marks(records, lecture.id) == {}


@pytest.mark.parametrize("statement", ["UPDATE marks SET status = 'late'", "DELETE FROM marks"])
def test_the_log_is_append_only(records, lecture, statement):
    marks.record_attendance(records, lecture.id, "ada", "present", "face")
    with pytest.raises(StorageError, match="append-only"), records.writing() as sql:
        sql.execute(statement)


def test_a_machine_cannot_write_an_absence(records, lecture):
    with pytest.raises(StorageError, match="CHECK"):
        marks.append_mark(records, lecture.id, "ada", "absent", "face", "door")


def test_an_unknown_status_is_refused(records, lecture):
    with pytest.raises(InputError, match="not void"):
        marks.correct(records, lecture.id, "ada", "void", who="lee")


def test_overlapping_lectures_from_two_doors_share_their_marks(records, lecture):
    other = replace(lecture, id="other-door", starts_at=lecture.starts_at + 120)
    lectures.save_lecture(records, other)
    marks.record_attendance(records, other.id, "ben", "present", "face")
    assert [each.id for each in lectures.list_lectures(records, "CS101")] == [lecture.id]
    assert set(marks.current_marks(records, lecture.id)) == {"ben"}
    assert marks.record_attendance(records, other.id, "ben", "present", "face") is None


def test_starting_twice_gives_one_lecture_and_ending_closes_the_door(records, lecture, clock):
    clock.at += 60
    assert lectures.start_lecture(records, "CS101") == lecture
    lectures.end_lecture(records, lecture.id)
    assert lectures.open_lectures(records, clock.at) == []


def test_accepting_a_review_marks_as_of_the_attempt_and_drops_the_picture(records, lecture, clock):
    reviews.ask_lecturer(records, lecture.id, "ada", Message("too-dark"), face_jpeg=b"a face")
    (review,) = reviews.list_reviews(records, lecture.id)
    assert reviews.review_picture(records, review.id, "face") == b"a face"
    sealed = records.value("SELECT sealed_face FROM reviews")
    clock.at += 3000
    settle(operator(records), review.id, accept=True)
    assert marks.current_mark(records, lecture.id, "ada").status == "present"
    assert not any(sealed in file.read_bytes() for file in records.settings.home.glob("*.db*"))


def test_commits_are_flushed_and_a_failed_block_changes_nothing(records, lecture):
    assert records.value("PRAGMA synchronous") == 2
    assert records.value("PRAGMA journal_mode") == "wal"
    with pytest.raises(ZeroDivisionError), records.writing():
        marks.record_attendance(records, lecture.id, "ada", "present", "face")
        _ = 1 / 0
    assert marks.current_marks(records, lecture.id) == {}


def test_a_database_from_a_newer_version_is_refused(records):
    with sqlite3.connect(records.path) as newer:
        newer.execute(
            "INSERT INTO _sqlite_migrations (migration_set, name) VALUES ('rollmark', '9999_next')"
        )
    with pytest.raises(StorageError, match="newer version"):
        Records(records.settings)
