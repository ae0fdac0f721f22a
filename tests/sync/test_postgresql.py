from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import psycopg
import pytest

from rollmark.appliance.expiry import expire
from rollmark.records.courses import get_course, list_courses, list_students, save_course
from rollmark.records.lectures import cancel_lecture, get_lecture, list_lectures, start_lecture
from rollmark.records.marks import correct, current_mark, record_attendance
from rollmark.settings import change_settings
from rollmark.sync.postgresql import pull, push
from rollmark.sync.run import sync
from rollmark.sync.status import Clash, distant_doors, target_statuses
from tests.factories import operator
from tests.sync.campus import (
    PAST,
    add_lecture,
    back_up,
    error,
    import_class,
    register,
    restore,
    synced,
)

pytestmark = pytest.mark.sync
LATER = PAST + 7200


@pytest.fixture
def doors(campus):
    """Two doors of one hall, with one lecture of CS101 that both know."""
    front, back = campus.door("front", "Hall 1"), campus.door("back", "hall-1")
    import_class(front)
    add_lecture(front)
    synced(front, back)
    return front, back


def arrive(door, student, lecture="week1", status="present"):
    return record_attendance(door, lecture, student, status, "face and signature")


def settle(*doors):
    synced(*doors, *doors)
    for door in doors:
        door.clock.at = LATER


def test_two_doors_and_the_office_see_one_register(campus, doors):
    front, back = doors
    arrive(front, "ada")
    arrive(back, "ben", status="late")
    arrive(back, "ada", status="late")
    settle(front, back)
    expected = {("week1", "ada"): "present", ("week1", "ben"): "late", ("week1", "cem"): "absent"}
    assert register(front) == register(back) == campus.register() == expected
    assert [status.backlog for door in doors for status in target_statuses(door)] == [0, 0]


def test_a_door_that_saw_nobody_makes_nobody_absent(campus, doors):
    front, back = doors
    arrive(front, "ada")
    add_lecture(back, taken=True)
    back.clock.at = LATER
    settle(front, back)
    assert campus.register()["week1", "ada"] == register(back)["week1", "ada"] == "present"


def test_a_correction_outranks_a_machine_whatever_the_clocks_say(campus, doors):
    front, back = doors
    front.clock.at = 0
    correct(front, "week1", "ada", "absent", who="lecturer", reason="a NUL \0 and 'quotes'")
    arrive(back, "ada")
    settle(front, back)
    assert campus.register()["week1", "ada"] == register(back)["week1", "ada"] == "absent"
    with campus.office() as office:
        office.execute("SELECT correct('week1', 'ada', 'excused', 'Medical note')")
    settle(front, back)
    assert current_mark(front, "week1", "ada").reason == "Medical note"


def test_a_sync_with_nothing_new_writes_no_batch(campus, doors):
    arrive(doors[0], "ada")
    settle(*doors)
    before = campus.rows("SELECT count(*) FROM batches")
    assert synced(*doors) == []
    assert campus.rows("SELECT count(*) FROM batches") == before
    assert doors[0].value("SELECT count(*) FROM sync_edits") == 0


def test_a_dry_run_counts_and_changes_nothing(campus, doors):
    arrive(doors[0], "ada")
    assert [(o.marks, o.error) for o in sync(doors[0], dry_run=True)] == [(1, None)]
    assert campus.rows("SELECT id FROM marks") == []
    assert target_statuses(doors[0])[0].backlog == 1


def test_a_transaction_that_commits_late_is_not_skipped(campus, doors):
    front, back = doors
    with campus.office() as office, office.transaction():
        office.execute("SELECT correct('week1', 'cem', 'excused')")
        office.execute("UPDATE students SET name = 'Ben King' WHERE id = 'ben'")
        add_lecture(front, "week2", start=PAST + 3600)
        arrive(front, "ada", "week2")
        synced(front, back)
        assert current_mark(back, "week2", "ada")  # nor does the open transaction hold others up
    synced(back)
    assert current_mark(back, "week1", "cem").status == "excused"
    assert list_students(back, "CS101")[1].name == "Ben King"


def test_edits_of_different_fields_both_stand(doors):
    front, back = doors
    add_lecture(front, start=PAST + 600)
    cancel_lecture(back, "week1")
    save_course(front, replace(get_course(front, "CS101"), late_minutes=3))
    save_course(back, replace(get_course(back, "CS101"), title="Algorithms"))
    settle(front, back)
    for door in doors:
        lecture, course = get_lecture(door, "week1"), get_course(door, "CS101")
        assert (lecture.starts_at, lecture.cancelled) == (PAST + 600, True)
        assert (course.late_minutes, course.title) == (3, "Algorithms")


def test_a_new_door_with_old_files_undoes_nothing(campus, doors):
    front, _ = doors
    import_class(front, ["ada", "ben"], groups={"ada": ("Lab B",)})
    add_lecture(front, start=PAST + 600, cancelled=True)
    save_course(front, replace(get_course(front, "CS101"), late_minutes=3))
    synced(front)
    new = campus.door("new")
    import_class(new, groups={"ada": ("Lab A",)})
    add_lecture(new)
    synced(new)
    assert [student.id for student in list_students(new, "CS101")] == ["ada", "ben"]
    assert [student.id for student in list_students(new, "CS101", "Lab B")] == ["ada"]
    assert get_lecture(new, "week1") == get_lecture(front, "week1")
    assert get_course(new, "CS101").late_minutes == 3


def test_a_student_added_at_two_doors_is_listed_once(doors):
    for hours, door in enumerate(doors):
        door.clock.at += hours * 3600
        import_class(door, ["ada", "ben", "cem", "dee"])
    settle(*doors)
    for door in doors:
        assert [s.id for s in list_students(door, "CS101")] == ["ada", "ben", "cem", "dee"]


def test_the_office_edits_rosters_and_timetables(campus, doors):
    front, _ = doors
    add_lecture(front, "lab", group="Lab A", taken=True)
    synced(front)
    with campus.office() as office:
        office.execute(
            """INSERT INTO students VALUES ('007', 'Zoë Ñ');
            INSERT INTO memberships (course, student, joined_at) VALUES ('CS101', '007', now());
            UPDATE memberships SET left_at = now() WHERE student IN ('ben', 'cem');
            UPDATE memberships SET joined_at = now(), left_at = NULL WHERE student = 'cem';
            UPDATE memberships SET groups = '{Lab A}' WHERE student = 'ada';
            UPDATE lectures SET room = 'B 2.01' WHERE id = 'week1'"""
        )
        with pytest.raises(psycopg.errors.CheckViolation):
            office.execute("UPDATE lectures SET ends_at = starts_at - interval '1 hour'")
        with pytest.raises(psycopg.errors.ForeignKeyViolation):
            office.execute("SELECT correct('week1', 'nobody', 'present')")
        office.execute("SELECT correct('week1', 'ada', 'present')")
    settle(front)
    assert {student.id for student in list_students(front, "CS101")} == {"ada", "cem", "007"}
    assert [student.id for student in list_students(front, "CS101", "Lab A")] == ["ada"]
    assert get_lecture(front, "week1").room == "B 2.01"
    expected = {("week1", "ada"): "present", ("week1", "ben"): "absent", ("week1", "cem"): "absent"}
    assert register(front) == campus.register() == expected


def test_lectures_started_on_the_spot_at_two_doors_become_one(campus, doors):
    for minutes, door, student in zip((0, 5), doors, ("ada", "ben"), strict=True):
        door.clock.at = PAST - 86400 + minutes * 60
        arrive(door, student, start_lecture(door, "CS101").id)
    settle(*doors)
    assert len(list_lectures(doors[1], "CS101")) == 2
    assert register(doors[0]) == register(doors[1]) == campus.register()
    assert sorted(campus.register().values()) == ["absent", "present", "present"]


@pytest.mark.parametrize("new_id", [True, False])
def test_a_restored_door_neither_doubles_nor_loses_nor_undoes(campus, doors, new_id):
    front, back = doors
    arrive(front, "ada")
    add_lecture(front, title="First title")
    backup = back_up(front)
    arrive(front, "ben")
    synced(front, back)
    add_lecture(back, title="Second title")
    synced(back)
    restore(front, backup, new_id)
    arrive(front, "cem")  # with the same id, this takes the sequence number that Ben's mark had
    settle(front, back)
    assert campus.rows("SELECT student FROM marks ORDER BY 1") == [("ada",), ("ben",), ("cem",)]
    assert register(front) == register(back) == campus.register()
    assert get_lecture(front, "week1").title == "Second title"


def test_a_central_database_that_lost_its_data_is_filled_again(campus, doors):
    front, back = doors
    arrive(back, "ada")
    settle(front, back)
    before = campus.register()
    campus.drop()
    campus.create()
    assert "gets everything again" in synced(front)[0]
    assert campus.register() == before


def test_a_connection_dropped_at_any_reply_loses_nothing(campus, doors, line):
    front, back = doors
    made = []
    for replies in range(200):
        made.append(correct(front, "week1", "ada", "late", who="lecturer").id)
        add_lecture(front, title=f"Title {replies}")
        line.replies_left = replies
        if not error(front):
            break
        assert target_statuses(front)[0].last_error
    assert 15 < replies < 199
    line.replies_left = None
    synced(back)
    assert sorted(row[0] for row in back.rows("SELECT id FROM marks")) == sorted(made)
    assert get_lecture(back, "week1").title == f"Title {replies}"


def test_busy_doors_sync_at_once_in_small_batches(campus, doors, monkeypatch):
    monkeypatch.setattr(push, "MARKS_A_BATCH", 4)
    monkeypatch.setattr(pull, "MARKS_A_BATCH", 4)

    def work(door):
        for turn in range(30):
            start = PAST + (1 + 2 * turn + doors.index(door)) * 3600
            add_lecture(door, f"{door.fact('door')}-{turn}", start=start)
            arrive(door, "ada", f"{door.fact('door')}-{turn}")

    with ThreadPoolExecutor(4) as pool:
        jobs = [pool.submit(work, door) for door in doors]
        jobs += [pool.submit(synced, door, door, door) for door in doors]
        for job in jobs:
            job.result()
    settle(*doors)
    assert [door.value("SELECT count(*) FROM marks") for door in doors] == [60, 60]
    for door in doors:  # like the server's, so that every lecture is over
        door.clock.at += 10**6
    assert register(doors[0]) == register(doors[1]) == campus.register()


def test_a_door_can_follow_only_some_courses(campus, doors):
    front, _ = doors
    import_class(front, ["dee"], "MA200")
    add_lecture(front, "maths1", "MA200")
    arrive(front, "ada")
    arrive(front, "dee", "maths1")
    maths = campus.door("maths", courses=["MA200"])
    synced(front, maths)
    assert [course.id for course in list_courses(maths)] == ["MA200"]
    assert [row[0] for row in maths.rows("SELECT id FROM students")] == ["dee"]
    import_class(maths)
    synced(maths)
    assert current_mark(maths, "week1", "ada")


def test_one_student_at_two_distant_doors_is_flagged_at_both(campus, doors):
    front, back = doors
    far = campus.door("far", "Library", courses=["MA200"])
    import_class(far, course="MA200")
    add_lecture(far, "maths1", "MA200")
    arrive(front, "ada"), arrive(front, "ben"), arrive(back, "ben"), arrive(front, "cem")
    far.clock.at += 120
    arrive(far, "ada", "maths1")
    far.clock.trusted = False
    arrive(far, "cem", "maths1")
    far.clock.trusted = True
    far.clock.at += 900
    arrive(far, "ben", "maths1")
    settle(front, back, far)
    assert distant_doors(back, "week1") == [Clash("ada", PAST + 60, PAST + 180, "Library")]
    assert distant_doors(far, "maths1") == [Clash("ada", PAST + 180, PAST + 60, "Hall 1")]


def test_expiry_at_a_door_leaves_the_central_register(campus, doors):
    front, _ = doors
    arrive(front, "ada")
    synced(front)
    front.settings = change_settings(front.settings.home, {"privacy": {"attendance_days": 30}})
    front.clock.at += 40 * 86400
    assert expire(operator(front), at_once=True).lectures == 1
    synced(front)
    assert sorted(campus.register().values()) == ["absent", "absent", "present"]
    assert register(front) == {}
