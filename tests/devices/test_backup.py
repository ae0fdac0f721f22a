import json
import sqlite3
import threading
from contextlib import closing

import pytest

from rollmark.backup.copies import back_up, list_backups, verify_backup
from rollmark.enrollment.rights import forget
from rollmark.messages import Message
from rollmark.records.consents import consented, record_consent
from rollmark.records.database import Records, integrity_problem
from rollmark.records.lectures import start_lecture
from rollmark.records.marks import correct, current_marks, record_attendance
from rollmark.records.reviews import ask_lecturer
from rollmark.records.templates import open_template, save_template
from rollmark.settings import change_settings, load_settings
from tests.factories import add_students, operator


@pytest.fixture
def lecture(records):
    add_students(records, ada="Ada Obi", ben="Ben Roy")
    for student in ("ada", "ben"):
        record_consent(records, student, ["face", "class-photo"], who="grace")
        save_template(records, student, "face", "m", student.encode() * 99, who="grace")
    lecture = start_lecture(records, "CS101").id
    record_attendance(records, lecture, "ada", "present", "face")
    return lecture


@pytest.fixture
def new_machine(tmp_path, monkeypatch):
    monkeypatch.setenv("ROLLMARK_HOME", str(tmp_path / "new"))
    return tmp_path / "new"


def test_a_backup_and_the_kept_key_bring_the_site_up_on_a_new_machine(
    records, home, lecture, cli, new_machine
):
    change_settings(home, {"site": {"room": "B2"}, "devices": {"camera": "rtsp://a:hunter2@cam"}})
    with closing(Records(load_settings(home))) as site:
        file = back_up(site)
    assert b"hunter2" not in file.read_bytes()
    assert "--key" in cli("restore", file).err
    assert list(new_machine.iterdir()) == []

    assert cli("restore", file, "--key", home / "rollmark.key").code == 0
    with closing(Records()) as restored:
        assert open_template(restored, "ben", "face", "m") == b"ben" * 99
        assert current_marks(restored, lecture) == current_marks(records, lecture)
        assert restored.fact("door") != records.fact("door")
        assert restored.settings.site.room == "B2"
        assert restored.value("PRAGMA journal_mode") == "wal"
        assert restored.path.stat().st_mode & 0o077 == 0


def test_a_new_machines_own_key_is_set_aside_and_a_wrong_one_refused(
    records, home, lecture, cli, new_machine
):
    file = back_up(records)
    with closing(Records()) as fresh:
        fresh.key  # noqa: B018
    own = (new_machine / "rollmark.key").read_text()
    assert "is not the key" in cli("restore", file, "--key", new_machine / "rollmark.key").err
    assert cli("restore", file, "--key", home / "rollmark.key").code == 0
    assert [kept.read_text() for kept in new_machine.glob("*.key.replaced-*")] == [own]


def test_a_backup_holds_neither_the_key_nor_review_pictures(records, home, lecture):
    ask_lecturer(records, lecture, "ben", Message("too-dark"), face_jpeg=b"picture" * 50)
    sealed = records.value("SELECT sealed_face FROM reviews")
    content = back_up(records).read_bytes()
    key = (home / "rollmark.key").read_text().strip()
    assert b"too-dark" in content
    assert not any(secret in content for secret in (sealed, key.encode(), bytes.fromhex(key)))


def test_backups_made_while_marks_pour_in_are_each_consistent(records, lecture):
    stop = threading.Event()

    def write_pairs():
        while not stop.is_set():
            with records.writing():
                correct(records, lecture, "ada", "late", who="grace")
                correct(records, lecture, "ben", "late", who="grace")
        records.close()

    writer = threading.Thread(target=write_pairs)
    writer.start()
    counts = set()
    try:
        while len(counts) < 4:
            counts.add(verify_backup(back_up(records)))
    finally:
        stop.set()
        writer.join()
    assert all(count % 2 == 1 for count in counts)


def test_rotation_keeps_the_latest_whatever_the_clock_said(records, clock, home, lecture):
    records.settings = change_settings(home, {"backup": {"keep": 2}})
    made = [back_up(records)]
    (home / "backups" / "someone-elses.db").touch()
    for _ in range(3):
        clock.at -= 86400
        made.append(back_up(records))
    assert list_backups(records) == made[-2:]
    assert (home / "backups" / "someone-elses.db").exists()


def test_a_backup_disk_that_is_not_mounted_is_an_error(records, home, tmp_path, cli):
    change_settings(home, {"backup": {"folder": str(tmp_path / "stick")}})
    assert "mounted" in cli("backup").err
    assert not (tmp_path / "stick").exists()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda content: content.replace(b"Ada Obi", b"Ada Obh"),
        lambda content: content[:-4096],
        lambda content: b"",
        lambda content: b"id,name\n",
    ],
)
def test_a_damaged_backup_is_refused_and_nothing_changes(records, lecture, cli, tmp_path, spoil):
    file = tmp_path / "copy.db"
    assert cli("backup", file).code == cli("restore", "--check", file).code == 0
    file.write_bytes(spoil(file.read_bytes()))
    door = records.fact("door")
    records.close()
    assert cli("restore", file).err.startswith(f"Error: {file}")
    assert records.fact("door") == door


def test_a_backup_from_a_newer_version_is_refused(records, lecture, cli, tmp_path):
    with closing(sqlite3.connect(tmp_path / "newer.db")) as newer:
        records.connection.backup(newer)
        newer.executescript("UPDATE _sqlite_migrations SET name = '9999' WHERE rowid = 1")
    assert "newer version" in cli("restore", tmp_path / "newer.db").err


def test_a_restore_waits_for_the_door_to_be_stopped(records, lecture, cli):
    assert "in use" in cli("restore", back_up(records)).err


def test_a_restore_keeps_later_marks_and_does_not_undo_an_erasure(records, lecture, cli):
    file = back_up(records)
    sealed = records.value("SELECT sealed FROM templates WHERE student = 'ben'")
    forget(operator(records), "ben")
    add_students(records, "MA200", cy="Cy Tan")
    later = start_lecture(records, "MA200").id
    record_attendance(records, later, "cy", "present", "pin")
    withdrawals = records.rows("SELECT * FROM sync_withdrawals")
    records.close()
    assert cli("restore", file).code == 0
    assert records.rows("SELECT * FROM sync_withdrawals") == withdrawals
    assert open_template(records, "ben", "face", "m") is None
    assert consented(records, "ben") == set()
    assert open_template(records, "ada", "face", "m")
    assert list(current_marks(records, later)) == ["cy"]
    assert sealed not in records.path.read_bytes()


def test_an_erasure_known_only_to_a_newer_backup_still_holds(
    records, home, lecture, cli, tmp_path, new_machine
):
    old = back_up(records, tmp_path / "stick")
    forget(operator(records), "ben")
    back_up(records, tmp_path / "stick")
    assert "left out: 1" in cli("restore", old, "--key", home / "rollmark.key").out
    with closing(Records()) as restored:
        assert open_template(restored, "ben", "face", "m") is None
        assert consented(restored, "ben") == set()


def test_a_destroyed_database_is_replaced_and_kept_aside(records, home, lecture, cli):
    file = back_up(records)
    records.close()
    records.path.write_bytes(b"wreckage" * 999)
    assert cli("restore", file).code == 0
    assert list(current_marks(records, lecture)) == ["ada"]
    assert [kept.read_bytes()[:8] for kept in (home / "replaced").glob("*.db")] == [b"wreckage"]


def test_whichever_page_is_damaged_a_restore_succeeds_and_saves_what_it_can(records, lecture, cli):
    file = back_up(records)
    record_attendance(records, lecture, "ben", "present", "face")
    roots = dict(map(tuple, records.rows("SELECT name, rootpage FROM sqlite_schema")))
    records.close()
    sound = records.path.read_bytes()
    for table in ("marks", "lectures", "students", "erasures", "consents", "sync_withdrawals"):
        at = 4096 * (roots[table] - 1)
        records.path.write_bytes(sound[:at] + b"wreckage" * 512 + sound[at + 4096 :])
        ran = cli("restore", file, "--json")
        assert (table, ran.err) == (table, "")
        assert json.loads(ran.out)["damaged"]
        assert ("ben" in current_marks(records, lecture)) == (table != "marks")
        assert integrity_problem(records.connection) is None
        records.close()
