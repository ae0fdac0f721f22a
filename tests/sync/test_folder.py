import errno
from datetime import date
from pathlib import Path

import openpyxl
import pytest
from filelock import FileLock
from hypothesis import given
from hypothesis import strategies as st

from rollmark.importing.rosters import ListedStudent, Roster, import_roster
from rollmark.records.database import Records
from rollmark.records.days import Days
from rollmark.records.marks import correct, record_attendance
from rollmark.records.terms import Term, remove_term, save_term
from rollmark.settings import change_settings
from rollmark.sync import run
from rollmark.sync.folder import MARKER, file_names
from rollmark.sync.run import sync
from rollmark.sync.status import TargetStatus, target_statuses
from tests.factories import operator
from tests.sync.campus import PAST, add_lecture, error, import_class, synced

pytestmark = pytest.mark.sync


@pytest.fixture
def door(records, home):
    records.settings = change_settings(home, {"site": {"zone": "UTC"}})
    records.clock.at = PAST + 60
    import_class(records)
    add_lecture(records)
    record_attendance(records, "week1", "ada", "present", "face")
    return records


def use_drive(door, drive):
    door.settings = change_settings(door.settings.home, {"sync": {"folder": {"path": str(drive)}}})


def test_sync_works_with_no_set_up(cli, door, home):
    assert cli("sync", "--dry-run").out.startswith("folder: 1 new mark to send\n  Would write")
    assert not (home / "exports").exists()
    assert cli("sync").code == 0
    files = sorted(file.name for file in (home / "exports/CS101").rglob("*.*"))
    assert files == ["2023-11-14 2213.csv", "CS101.csv", "CS101.xlsx"]
    assert cli("sync").out == "folder: 0 new marks sent\n"
    assert "No target moodle" in cli("sync", "--only", "moodle").err


def test_the_workbook_is_the_current_term_s_and_earlier_terms_keep_theirs(door, home):
    def sheets(name):
        book = openpyxl.load_workbook(home / "exports/CS101" / name)
        return repr([row for sheet in book for row in sheet.values])

    autumn = Term("Autumn", Days(date(2023, 10, 1), date(2023, 12, 15)))
    (
        save_term(door, autumn),
        save_term(door, Term("Spring", Days(date(2024, 1, 8), date(2024, 4, 1)))),
    )
    synced(door)
    assert "2023, 11, 14" in sheets("CS101.xlsx")
    door.clock.at += 86400
    synced(door)
    door.clock.at += 60 * 86400
    synced(door)
    assert "2023, 11, 14" not in sheets("CS101.xlsx")
    assert "2023, 11, 14" in sheets("earlier terms/CS101 Autumn.xlsx")
    assert "present" in (home / "exports/CS101/CS101.csv").read_text()
    remove_term(door, autumn)
    synced(door)
    assert not any((home / "exports/CS101/earlier terms").iterdir())


def test_only_courses_that_changed_are_written(door, home):
    import_class(door, ["dee"], "MA200")
    assert len(synced(door)) == 2
    assert synced(door) == []
    with door.writing() as sql:
        sql.execute("UPDATE students SET name = 'Dee Wu' WHERE id = 'dee'")
    assert synced(door) == [f"Wrote {home}/exports/MA200"]
    (home / "exports/CS101/CS101.csv").unlink()
    assert synced(door) == [f"Wrote {home}/exports/CS101"]


def test_moodles_file_gains_the_absent_when_the_lecture_ends_and_follows_a_move(door, home):
    correct(door, "week1", "ben", "excused", who="Dr X")
    synced(door)
    (file,) = (home / "exports/CS101/moodle").iterdir()
    assert file.read_bytes() == b"idnumber,status\r\nada,P\r\nben,E\r\n"
    door.clock.at += 3600
    synced(door)
    assert file.read_bytes().endswith(b"ben,E\r\ncem,A\r\n")
    add_lecture(door, start=PAST - 86400)
    synced(door)
    assert [each.name for each in file.parent.iterdir()] == ["2023-11-13 2213.csv"]


@pytest.mark.parametrize("formula", ["=HYPERLINK(A1)", "+1+1", "-2+3", "@A1", "＝1", "7;=A1"])
def test_an_id_that_is_a_formula_is_left_out_of_moodles_file_and_named(cli, door, home, formula):
    ids = {formula: "Eve Ng", "2024-17": "Fay Oh"}
    import_roster(operator(door), "MA200", Roster([ListedStudent(*each) for each in ids.items()]))
    add_lecture(door, "sums", "MA200")
    for student in ids:
        record_attendance(door, "sums", student, "present", "face")
    for options in (["--dry-run"], []):
        assert f"MA200: Student '{formula}' is left out" in cli("sync", *options).out
    (file,) = (home / "exports/MA200/moodle").iterdir()
    assert file.read_bytes() == b"idnumber,status\r\n2024-17,P\r\n"


def test_a_workbook_open_in_excel_fails_clearly_and_is_retried(door, home):
    synced(door)
    lock = home / "exports/CS101/~$CS101.xlsx"
    lock.touch()
    record_attendance(door, "week1", "ben", "late", "face")
    import_class(door, ["dee"], "MA200")
    door.clock.at += 60
    problem = error(door)
    assert "CS101.xlsx is open in a spreadsheet program" in problem
    assert (home / "exports/MA200/MA200.xlsx").exists()
    assert target_statuses(door) == [TargetStatus("folder", PAST + 60, problem, 1)]
    lock.unlink()
    assert synced(door) == [f"Wrote {home}/exports/CS101"]
    assert target_statuses(door) == [TargetStatus("folder", PAST + 120, None, 0)]


def test_a_share_that_refuses_the_replacement_keeps_the_old_file(door, home, monkeypatch):
    def busy(scratch, target):
        raise OSError(errno.EBUSY, "Device or resource busy", str(scratch), None, str(target))

    synced(door)
    folder = home / "exports/CS101"
    before = {file: file.read_bytes() for file in folder.glob("*.*")}
    record_attendance(door, "week1", "ben", "late", "face")
    monkeypatch.setattr(Path, "replace", busy)
    assert error(door).endswith("Device or resource busy. Is it open in Excel?")
    assert {file: file.read_bytes() for file in folder.glob("*.*")} == before


def test_nothing_is_written_where_a_drive_should_be_mounted(door, tmp_path):
    drive = tmp_path / "drive"
    use_drive(door, drive)
    assert "Is its drive mounted?" in error(door) and not drive.exists()
    drive.mkdir()
    synced(door)
    drive.rename(tmp_path / "unmounted")
    drive.mkdir()
    assert "Is its drive mounted?" in error(door) and not any(drive.iterdir())
    (tmp_path / "unmounted").rename(drive)
    assert synced(door) == []


def test_two_doors_do_not_write_over_each_other(door, tmp_path):
    (tmp_path / "other").mkdir()
    other = Records(change_settings(tmp_path / "other", {}))
    for each in (door, other):
        use_drive(each, tmp_path)
    synced(door)
    assert "Another door writes to" in error(other)
    synced(other, again=True)
    assert "Another door writes to" in error(door)
    other.close()


def test_a_second_sync_waits_its_turn(cli, door, home, monkeypatch):
    monkeypatch.setattr(run, "WAIT_S", 0)
    with FileLock(home / "sync.lock"):
        assert cli("sync").err == "Error: Another sync is still running.\n"


@given(st.lists(st.text("aA./\\:~_ é𝔸", min_size=1, max_size=80) | st.just("CON"), unique=True))
def test_every_course_gets_a_safe_name_of_its_own(courses):
    names = file_names(courses).values()
    assert len({name.casefold() for name in names}) == len(courses)
    for name in names:
        assert not set(name) & set("/\\:") and name[0] != "." and name[-1] not in ". "
        assert name != "CON" and len(name.encode()) < 200


def test_a_target_that_breaks_in_an_unforeseen_way_holds_up_no_other(door, home, monkeypatch):
    def broken(*arguments, **options):
        raise ValueError("hunter2")

    central = {"url": "postgresql:///unused"}
    door.settings = change_settings(home, {"sync": {"postgresql": central}})
    monkeypatch.setattr("rollmark.sync.postgresql.target.PostgresqlTarget.sync", broken)
    first, second = sync(door)
    assert "ValueError" in first.error and "hunter2" not in first.error
    assert (second.error, (home / "exports/CS101/CS101.xlsx").exists()) == (None, True)


def test_asking_again_once_does_not_take_over_another_doors_folder_later(door, tmp_path):
    synced(door, again=True)
    (tmp_path / MARKER).write_bytes(b"another door's")
    use_drive(door, tmp_path)
    assert "Another door writes to" in error(door)
