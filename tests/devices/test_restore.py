"""A restore merges: with the database that it replaces, a spare card's, and later backups."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from rollmark.accounts import management, tokens
from rollmark.accounts.logins import token_account
from rollmark.backup import merge, salvage
from rollmark.backup.copies import back_up, list_backups
from rollmark.backup.restore import restore
from rollmark.enrollment.conflicts import renumber
from rollmark.enrollment.rights import forget
from rollmark.enrollment.ways_in import choose_no_biometrics, set_card
from rollmark.messages import Message
from rollmark.records import identity
from rollmark.records.accounts import all_accounts
from rollmark.records.consents import consented
from rollmark.records.courses import list_students
from rollmark.records.database import Records
from rollmark.records.lectures import Lecture, save_lecture
from rollmark.records.marks import current_marks, marks_after, record_attendance
from rollmark.records.reviews import ask_lecturer, list_reviews, review_picture
from rollmark.records.ways_in import card_holder, pin_is_right
from rollmark.settings import change_settings, load_settings
from tests.factories import MONDAY_9AM, add_students, operator
from tests.stand_ins import enrol_stand_in, stand_in_face
from tests.web.site import administrator, lecturer

CLASS = {"ada": "Ada Obi", "ben": "Ben Roy", "cem": "Cem Ak"}


def set_up(records, lecture, starts_at=MONDAY_9AM):
    add_students(records, **CLASS)
    save_lecture(records, Lecture(lecture, "CS101", "", starts_at, starts_at + 3600))


@pytest.fixture
def file(records, tmp_path):
    """A backup of a site at which Ada and Ben are enrolled, and Ada has a mark."""
    set_up(records, "week1")
    for student in ("ada", "ben"):
        enrol_stand_in(records, student, student.encode())
    record_attendance(records, "week1", "ada", "present", "face")
    return back_up(records, tmp_path / "stick")


@pytest.fixture
def spare(tmp_path, clock):
    """A new card, set up in a hurry with a key of its own and a clock a year behind."""
    with closing(Records(load_settings(tmp_path / "spare"), type(clock)(clock.at - 3e7))) as spare:
        set_up(spare, "week2", MONDAY_9AM + 7 * 86400)
        yield spare


def restored(records, file, key_of=None):
    records.close()
    vars(records).pop("key", None)
    key = key_of and key_of.settings.home / "rollmark.key"
    return restore(records.settings, file, key=key, who="test")


def is_withdrawn(records, student):
    return (stand_in_face(records, student), consented(records, student)) == (None, set())


def wreck(records, *tables):
    roots = dict(map(tuple, records.rows("SELECT name, rootpage FROM sqlite_schema")))
    records.close()
    with records.path.open("r+b") as opened:
        for table in tables:
            opened.seek(4096 * (roots[table] - 1))
            opened.write(b"wreckage" * 512)


def test_everything_done_on_a_spare_card_is_kept(records, file, spare):
    add_students(spare, dee="Dee Lin")
    record_attendance(spare, "week2", "dee", "present", "card")
    ask_lecturer(spare, "week2", "ada", Message("too-dark"), face_jpeg=b"picture")
    enrol_stand_in(spare, "dee", b"dee")
    set_card(operator(spare), "cem", "CARD-CEM")
    pin = choose_no_biometrics(operator(spare), "cem")
    assert restored(spare, file, records).later_marks == 1
    assert [list(current_marks(spare, week)) for week in ("week1", "week2")] == [["ada"], ["dee"]]
    assert [student.id for student in list_students(spare, "CS101")] == [*CLASS, "dee"]
    assert [stand_in_face(spare, student) for student in ("ada", "dee")] == [b"ada", b"dee"]
    assert review_picture(spare, list_reviews(spare, "week2")[0].id, "face") == b"picture"
    assert card_holder(spare, "CARD-CEM") == "cem" and pin_is_right(spare, "cem", pin)


@pytest.mark.parametrize("withdraw", [forget, choose_no_biometrics])
def test_a_withdrawal_on_a_spare_card_holds(records, file, spare, withdraw):
    withdraw(operator(spare), "ben")
    restored(spare, file, records)
    assert is_withdrawn(spare, "ben") and stand_in_face(spare, "ada")


def test_a_spare_card_with_someone_else_under_an_id_is_not_merged_blindly(
    records, file, spare, cli, monkeypatch
):
    with spare.writing() as sql:
        sql.execute("UPDATE students SET name = 'Zed Quinn' WHERE id = 'ada'")
    spare.close()
    monkeypatch.setenv("ROLLMARK_HOME", str(spare.settings.home))
    command = "restore", file, "--key", records.settings.home / "rollmark.key"
    assert "ada is Ada Obi in the backup, but Zed Quinn here" in cli(*command).err
    renumber(operator(spare), "ada", "zed")
    restored(spare, file, records)
    assert (stand_in_face(spare, "ada"), stand_in_face(spare, "zed")) == (b"ada", None)


def test_a_renumbering_since_the_backup_holds(records, file):
    renumber(operator(records), "ada", "ada2")
    restored(records, file)
    assert (stand_in_face(records, "ada2"), list(current_marks(records, "week1"))) == (
        b"ada",
        ["ada2"],
    )


def test_a_withdrawal_between_an_older_restore_and_a_newer_one_holds(records, file, tmp_path):
    enrol_stand_in(records, "cem", b"cem")
    newer = back_up(records, tmp_path / "elsewhere")
    records.close()
    records.path.unlink()
    restored(records, file)
    assert stand_in_face(records, "cem") is None
    forget(operator(records), "cem")
    (records.settings.home / "withdrawals.jsonl").unlink()
    restored(records, newer)
    assert is_withdrawn(records, "cem")


@pytest.mark.parametrize("sound", ["erasures", "consents", "sync_withdrawals", "the ledger"])
def test_any_one_record_of_a_withdrawal_is_enough(records, file, home, sound):
    forget(operator(records), "ben")
    wreck(records, *{"erasures", "consents", "sync_withdrawals"} - {sound})
    if sound != "the ledger":
        (home / "withdrawals.jsonl").unlink()
    assert restored(records, file).damaged
    assert is_withdrawn(records, "ben") and stand_in_face(records, "ada")


def test_the_backup_folder_knows_of_a_withdrawal_before_the_next_backup(records, file, home, spare):
    records.settings = change_settings(home, {"backup": {"folder": str(file.parent)}})
    forget(operator(records), "ben")
    restored(spare, file, records)
    assert is_withdrawn(spare, "ben")


def test_the_students_own_new_consent_survives_a_restore(records, file):
    forget(operator(records), "ben")
    enrol_stand_in(records, "ben", b"second thoughts")
    for _ in range(2):
        restored(records, file)
        assert (stand_in_face(records, "ben"), consented(records, "ben")) == (
            b"second thoughts",
            {"face"},
        )


def test_a_damaged_template_does_not_displace_the_backups(records, file):
    with records.writing() as sql:
        sql.execute("UPDATE templates SET sealed = zeroblob(99) WHERE student = 'ada'")
    restored(records, file)
    assert stand_in_face(records, "ada") == b"ada"


@pytest.mark.parametrize("known_to", ["the database", "a damaged one", "a later backup"])
def test_no_removed_account_token_or_card_comes_back(records, file, known_to):
    me = operator(records)
    administrator(records), lecturer(records, "alan", "CS101")
    kept, revoked = (tokens.create_token(me, "grace", label) for label in "ab")
    set_card(me, "ada", "LOST"), set_card(me, "ben", "HANDED-ON")
    file = back_up(records)
    management.remove_account(me, "alan")
    tokens.revoke_token(me, revoked.split("_")[1])
    set_card(me, "ben", None), set_card(me, "ada", "HANDED-ON")
    if known_to == "a damaged one":
        wreck(records, "accounts", "api_tokens", "ways_in")
    elif known_to == "a later backup":
        back_up(records)
        records.close()
        records.path.unlink()
    restored(records, file)
    assert [account.name for account in all_accounts(records)] == ["grace"]
    assert token_account(records, kept) and not token_account(records, revoked)
    assert card_holder(records, "LOST") is None
    assert card_holder(records, "HANDED-ON") == (None if known_to == "a damaged one" else "ada")


def test_a_settled_review_stays_settled(records, file):
    ask_lecturer(records, "week1", "ben", Message("too-dark"))
    file = back_up(records)
    record_attendance(records, "week1", "ben", "present", "face")
    restored(records, file)
    assert list_reviews(records, "week1") == []


@pytest.mark.parametrize("lost", [False, True])
def test_whoever_follows_the_log_misses_nothing_and_sees_nothing_twice(records, file, lost):
    record_attendance(records, "week1", "ben", "present", "face")
    cursor = marks_after(records, "CS101", 0, 99)[-1][0]
    records.close()
    if lost:
        records.path.unlink()
    restored(records, file)
    record_attendance(records, "week1", "cem", "present", "face")
    assert [mark.student for _, mark in marks_after(records, "CS101", cursor, 99)] == ["cem"]


def test_whoever_followed_a_spare_card_gets_the_backups_marks(records, file, spare):
    tokens.create_token(operator(spare), administrator(spare).name, "Dashboard")
    record_attendance(spare, "week2", "ben", "present", "card")
    restored(spare, file, records)
    assert "ada" in [mark.student for _, mark in marks_after(spare, "CS101", 1, 99)]


def test_the_rows_on_both_sides_of_a_damaged_page_are_read(tmp_path):
    with closing(sqlite3.connect(tmp_path / "db")) as db, db:
        db.execute("CREATE TABLE t (x)")
        db.executemany("INSERT INTO t VALUES (?)", [[f"{n:0400}"] for n in range(300)])
    content = (tmp_path / "db").read_bytes()
    pages = [content[at : at + 4096] for at in range(0, len(content), 4096)]
    pages[9] = pages[20] = b"wreckage" * 512
    (tmp_path / "db").write_bytes(b"".join(pages))
    with salvage.salvaging(tmp_path / "db") as source:
        found = [int(x) for (x,) in source.rows("t", "x")]
    assert found == [n for n in range(300) if b"%0400d" % n in b"".join(pages)]


def test_a_table_with_no_rule_has_a_key_to_merge_by(records):
    for table in merge.unruled_tables(records):
        key = records.rows("SELECT name FROM pragma_table_info(?) WHERE pk", [table])
        assert key and key[0][0] != "n", f"Give {table} a rule in backup/merge.py."


def rollmark(code, *arguments):
    script = f"{code}\nfrom rollmark.cli.main import main\nmain()"
    return subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True
    )


def test_a_restore_on_a_full_disk_says_so_and_changes_nothing(records, file, home):
    door = records.fact("door")
    records.close()
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (99_000, 99_000))"
    assert "is full. A restore needs about" in rollmark(limit, "restore", file).stderr
    assert (records.fact("door"), list(home.glob(".*"))) == (door, [])


@pytest.mark.parametrize("command", ["backup", "restore"])
def test_the_copies_that_a_kill_leaves_are_gone_by_the_next_withdrawal(
    records, file, tmp_path, command
):
    records.close()
    kill = "import os, rollmark.atomic as a; a._flush = lambda _: os.kill(os.getpid(), 9)"
    target = file if command == "restore" else tmp_path / "one.db"
    assert rollmark(kill, command, target).returncode == -signal.SIGKILL
    assert list(tmp_path.rglob(".*"))
    busy = file.with_name(".0badcafe-0123456789ab.part.db")  # another kiosk's, in a shared folder
    busy.touch()
    forget(operator(records), "ben")
    back_up(records, file.parent)
    assert list(tmp_path.rglob(".*")) == [busy]
    os.utime(busy, (0, 0))
    back_up(records, file.parent)
    assert not busy.exists()


@pytest.mark.parametrize("lose", [os.unlink, lambda path: os.truncate(path, 0)])
@pytest.mark.parametrize("sign", ["key", "backups", "a key elsewhere"])
def test_a_lost_database_is_no_new_site(
    records, file, home, cli, tmp_path, monkeypatch, lose, sign
):
    key = home / "rollmark.key"
    if sign == "backups":
        back_up(records)
    if sign != "key":
        key = key.rename(tmp_path / "kept.key")
    if sign == "a key elsewhere":
        monkeypatch.setenv("ROLLMARK_KEY_FILE", str(key))
    records.close()
    lose(records.path)
    for _ in range(2):
        assert "rollmark restore" in cli("course", "list").err
    assert cli("restore", file, "--key", key).code == 0
    assert "CS101" in cli("course", "list").out


def test_a_new_kiosk_may_have_its_key_and_a_shared_folder_first(records, file, home, tmp_path):
    settings = change_settings(tmp_path / "new", {"backup": {"folder": str(file.parent)}})
    with closing(Records(settings.model_copy(update={"key_file": home / "rollmark.key"}))) as new:
        assert new.value("SELECT count(*) FROM students") == 0


def test_a_lost_key_is_named_and_a_new_one_keeps_the_register(records, file, home, cli, tmp_path):
    set_card(operator(records), "ada", "CARD-ADA")
    records.close()
    assert "is not lost" in cli("key", "reset", "--yes").err
    found_later = (home / "rollmark.key").rename(tmp_path / "drawer.key")
    ran = cli("backup")
    assert ran.code and "checked" not in ran.out + ran.err and "rollmark key reset" in ran.err
    assert "--yes" in cli("key", "reset").err
    done = json.loads(cli("key", "reset", "--yes", "--json").out)
    assert "and checked" in cli("backup").out
    assert "must enrol again" in cli("roster", "list", "--course", "CS101").out
    assert list(current_marks(records, "week1")) == ["ada"]
    records.close()
    assert cli("restore", done["backup"], "--key", found_later).code == 0
    assert (stand_in_face(records, "ada"), card_holder(records, "CARD-ADA")) == (b"ada", "ada")


def test_a_backup_whose_key_is_lost_still_gives_the_register(file, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("ROLLMARK_HOME", str(tmp_path / "new"))
    assert "--new-key" in cli("restore", file).err
    assert cli("restore", file, "--new-key").code == cli("student", "pin", "cem").code == 0
    with closing(Records()) as new:
        assert (list(current_marks(new, "week1")), stand_in_face(new, "ada")) == (["ada"], None)


def test_a_cloned_card_takes_a_new_identity_once(records, file, tmp_path, monkeypatch):
    serial = tmp_path / "root/sys/firmware/devicetree/base/serial-number"
    serial.parent.mkdir(parents=True)
    monkeypatch.setattr(identity, "ROOT", tmp_path / "root")

    def booted_on(board):
        serial.write_text(board)
        with closing(Records(records.settings)) as card:
            return card.fact("door"), card.fact("backup_name")

    original, clone = booted_on("10000000aaaa"), booted_on("10000000bbbb")
    assert original[0] == records.value("SELECT door FROM marks")
    assert set(original).isdisjoint(clone) and booted_on("10000000bbbb") == clone
    assert list_backups(records, file.parent) == []  # so it rotates none of the original's
