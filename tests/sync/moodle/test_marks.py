from datetime import date

import pytest

from rollmark.errors import SyncError
from rollmark.records.courses import list_students
from rollmark.records.days import Days
from rollmark.records.leave import add_leave, remove_leave
from rollmark.records.marks import correct, record_attendance
from rollmark.records.times import local
from rollmark.settings import change_settings
from rollmark.sync.moodle import client
from rollmark.sync.run import sync
from rollmark.sync.status import target_statuses
from tests.sync.campus import (
    PAST,
    add_lecture,
    back_up,
    error,
    import_class,
    restore,
    synced,
)
from tests.sync.moodle.stand_in import MODULE, TOKEN

pytestmark = pytest.mark.sync
UPDATE = "mod_attendance_update_user_status"


def configure(door, **tables):
    door.settings = change_settings(door.settings.home, {"sync": tables})


def roster(door, group=""):
    return [student.id for student in list_students(door, "CS101", group)]


def test_a_lecture_becomes_one_session_with_its_marks(door, moodle):
    add_lecture(door, "never taken", start=PAST - 86400)
    assert synced(door, dry_run=True) == ["CS101: Sessions to add: 1.", "CS101: Marks to send: 3."]
    assert not moodle.sessions and target_statuses(door)[0].backlog == 1
    synced(door)
    assert moodle.marks() == {"ada": "P", "ben": "A", "cem": "A"}
    assert "<b>" not in next(iter(moodle.sessions.values()))["description"]
    assert target_statuses(door)[0].backlog == 0
    moodle.calls.clear()
    synced(door)
    assert moodle.calls == []
    synced(door, again=True)
    assert UPDATE not in moodle.calls and moodle.calls.count("mod_attendance_get_sessions") == 1
    correct(door, "week1", "ben", "excused", who="Dr X")
    synced(door)
    assert moodle.marks() == {"ada": "P", "ben": "E", "cem": "A"}


def test_leave_is_excused_where_it_takes_the_place_of_an_absence(door, moodle):
    add_lecture(door, "never taken", start=PAST - 86400)
    add_lecture(door, "to come", start=PAST + 86400)
    synced(door)
    week = Days(date(2023, 11, 13), date(2023, 11, 17))
    notes = [add_leave(door, each, None, week, "Influenza", who="olu") for each in ("ada", "ben")]
    synced(door)
    assert len(moodle.sessions) == 1 and moodle.marks() == {"ada": "P", "ben": "E", "cem": "A"}
    assert "Influenza" not in repr(moodle.sessions)
    remove_leave(door, notes[1].id)
    synced(door)
    assert moodle.marks()["ben"] == "A"


def test_the_lecturers_own_session_is_used_and_kept_when_the_lecture_moves(door, moodle):
    moodle.new_session(PAST - 3600)
    session = moodle.new_session(PAST + 300)
    synced(door)
    add_lecture(door, start=PAST - 3600)
    correct(door, "week1", "ben", "late", who="Dr X")
    synced(door)
    assert [len(each["log"]) for each in moodle.sessions.values()] == [0, 3]
    assert moodle.marks(session)["ben"] == "L"
    del moodle.sessions[session]
    assert "deleted in Moodle" in synced(door, again=True)[0] and len(moodle.sessions) == 1


def test_what_a_lecturer_set_in_moodle_is_never_overwritten(door, moodle):
    session = moodle.new_session(PAST)
    moodle.mark_by_hand(session, "ben", "A")
    moodle.before["mod_attendance_get_session"] = lambda: moodle.mark_by_hand(session, "cem", "E")
    synced(door)
    moodle.mark_by_hand(session, "ada", "L")
    for student in ("ada", "ben", "cem"):
        correct(door, "week1", student, "present", who="Dr X")
    assert synced(door) == ["CS101: Different in Moodle, and left as they are: 3."]
    assert moodle.marks() == {"ada": "L", "ben": "A", "cem": "E"}
    moodle.mark_by_hand(session, "ada", "P")  # what Rollmark once sent, but now the lecturer's word
    correct(door, "week1", "ada", "absent", who="Dr X")
    synced(door)
    assert moodle.marks()["ada"] == "P"


def test_moodles_automatic_absent_gives_way_once(door, moodle):
    session = moodle.new_session(PAST)
    moodle.mark_by_hand(session, "ada", "A", "system auto recorded")
    synced(door)
    assert moodle.marks()["ada"] == "P"
    moodle.mark_by_hand(session, "ada", "A", "system auto recorded")  # a remark outlives changes
    synced(door, door, again=True)
    assert moodle.marks()["ada"] == "A"


@pytest.mark.parametrize("function", ["mod_attendance_add_session", UPDATE])
def test_a_lost_reply_doubles_nothing(door, moodle, function):
    moodle.lose_reply_to = function
    assert "did not answer" in error(door)
    assert target_statuses(door)[0].backlog == 1
    add_lecture(door, start=PAST - 86400)
    correct(door, "week1", "ada", "late", who="Dr X")
    synced(door)
    assert moodle.marks() == {"ada": "L", "ben": "A", "cem": "A"}


def test_a_restored_door_adds_no_session_and_takes_no_mark_away(door, moodle):
    backup = back_up(door)
    record_attendance(door, "week1", "ben", "present", "face")
    synced(door)
    restore(door, backup, new_id=True)
    synced(door)
    assert moodle.marks() == {"ada": "P", "ben": "P", "cem": "A"}


def test_the_roster_follows_moodle_past_short_pages(door, moodle, monkeypatch):
    assert (roster(door), roster(door, "Lab 2")) == (["ada", "ben", "cem"], ["cem"])
    import_class(door, ["ada", "ben", "cem", "dee"])  # a guest, whom Moodle does not know
    record_attendance(door, "week1", "dee", "present", "face")
    monkeypatch.setattr(client, "PAGE", 3)
    moodle.users[1]["active"] = False
    moodle.enrol("hidden", "Hidden User", visible=False)
    for number, name in (("", "No Number"), ("7", "One Twin"), ("7", "Other Twin"), ("007", "Zoë")):
        moodle.enrol(number, name)
    notes = synced(door)
    assert roster(door) == ["ada", "cem", "dee", "007"]
    assert "CS101: Left out, as their ID number in Moodle is missing or shared: 3." in notes
    assert set(moodle.marks()) == {"ada", "cem"}


def test_a_roster_that_cannot_be_seen_is_a_permission_problem(door, moodle):
    moodle.shows_id_numbers = False
    assert "viewalldetails" in error(door)
    moodle.users.clear()
    assert "lists no students" in error(door)
    assert roster(door) == ["ada", "ben", "cem"]


def test_a_session_is_marked_from_its_own_set_of_statuses(door, moodle):
    moodle.new_session(PAST, statusset=1)
    synced(door)
    assert moodle.marks() == {"ada": "P", "ben": "A", "cem": "A"}


def test_a_remark_with_no_status_is_no_decision_and_is_kept(door, moodle):
    session = moodle.new_session(PAST)
    moodle.mark_by_hand(session, "ada", None, "bring the form")
    assert synced(door) == ["CS101: Marks sent: 3."]
    moodle.mark_by_hand(session, "ben", None, "saved from a page that was opened earlier")
    synced(door, again=True)
    assert moodle.marks() == {"ada": "P", "ben": "A", "cem": "A"}
    assert [25, "bring the form"] in moodle.sessions[session]["log"].values()


def test_a_refused_mark_is_not_lost_to_the_automatic_absent_that_follows(door, moodle):
    session = moodle.new_session(PAST)
    moodle.refusals = {UPDATE: "sitemaintenance"}
    assert "maintenance" in error(door)
    moodle.refusals = {}
    moodle.mark_by_hand(session, "ada", "A", "system auto recorded")
    moodle.mark_by_hand(session, "ben", "E")
    synced(door)
    assert moodle.marks() == {"ada": "P", "ben": "E", "cem": "A"}


def test_a_remark_that_spoils_the_list_holds_up_only_what_it_must(door, moodle):
    spoilt, known, deleted = (moodle.new_session(PAST - day * 86400) for day in (0, 1, 2))
    synced(door)
    del moodle.sessions[deleted]
    unseen = moodle.new_session(PAST - 3 * 86400)
    moodle.mark_by_hand(spoilt, "ben", "L", "late <5 min")
    correct(door, "week1", "cem", "excused", who="Dr X")
    for day in (1, 3):
        add_lecture(door, f"{day} before", start=PAST - day * 86400)
        record_attendance(door, f"{day} before", "ben", "present", "face")
    problem = error(door)
    assert "remark has a <" in problem and f"{local(door, PAST):%Y-%m-%d %H:%M}" in problem
    assert moodle.marks(known) == {"ada": "A", "ben": "P", "cem": "A"}
    assert list(moodle.sessions) == [spoilt, known, unseen] and moodle.marks(unseen) == {}

    correct(door, "1 before", "ada", "late", who="Dr X")
    (forgetful,) = sync(door, again=True)
    assert forgetful.error == problem and moodle.marks(known)["ada"] == "L"

    moodle.mark_by_hand(spoilt, "ben", "L", "late by 5 min")
    synced(door)
    assert moodle.marks(spoilt) == {"ada": "P", "ben": "L", "cem": "E"}
    assert moodle.marks(unseen)["ben"] == "P" and len(moodle.sessions) == 3


def test_translated_acronyms_are_asked_for_and_used(door, moodle):
    moodle.statuses = {"A": 61, "V": 62, "E": 63, "F": 64}  # here A is anwesend: present
    assert "Set [sync.acronyms]" in error(door)
    assert moodle.marks() == {}
    configure(door, acronyms={"present": "A", "late": "V", "absent": "F"})
    synced(door)
    assert moodle.marks() == {"ada": "A", "ben": "F", "cem": "F"}


def test_a_wrong_acronym_cannot_mark_the_absent_present(door, moodle):
    moodle.statuses = {"A": 61, "V": 62, "E": 63, "F": 64}
    correct(door, "week1", "ada", "absent", who="Dr X")
    assert "Set [sync.acronyms]" in error(door)
    assert moodle.marks() == {}


def test_an_account_that_may_not_add_sessions_still_marks_those_there_are(door, moodle):
    add_lecture(door, "week0", start=PAST - 86400, taken=True)
    moodle.new_session(PAST)
    moodle.refusals = {"mod_attendance_add_session": "nopermissions"}
    assert "editing teacher" in error(door)
    assert moodle.marks() == {"ada": "P", "ben": "A", "cem": "A"}


def test_marks_are_read_back(door, moodle):
    moodle.keeps_marks = False
    assert "did not keep 3" in error(door)
    moodle.keeps_marks = True
    synced(door)
    assert len(moodle.marks()) == 3


def test_each_kind_of_failure_is_named_and_retried(door, moodle, home):
    for moodle.raw_reply, expected in [
        ((403, ""), "web services"),
        ((303, ""), "redirects"),
        ((502, "<html>Bad gateway</html>"), "HTTP 502"),
        ((200, "<html>Log in</html>"), "not Moodle's"),
        ((200, "[1]"), "unknown form"),
        ((200, f'{{"exception": "", "errorcode": "odd", "message": "{TOKEN}"}}'), "[token]"),
    ]:
        assert expected in error(door)
    moodle.raw_reply = None
    moodle.refusals = {"mod_attendance_get_sessions": "invalidparameter"}
    assert "lacks a permission" in error(door)
    moodle.refusals = {UPDATE: "sitemaintenance"}
    assert "maintenance" in error(door)
    moodle.refusals = {}
    (home / "token").write_text("another")
    assert "token is wrong" in error(door)
    (home / "token").write_text(TOKEN)
    synced(door)
    assert len(moodle.marks()) == 3


def test_an_expired_token_is_named_before_and_after_moodle_deletes_it(door, moodle):
    moodle.token_expired = True
    first, second = error(door), error(door)
    assert "(accessexception): the token has expired; a token lasts 30 days" in first
    assert "(invalidtoken)" in second and "expired" in second and "30 days" in second


@pytest.mark.parametrize(
    ("fault", "hint"),
    [
        ({"may_use_rest": False}, "the account lacks webservice/rest:use"),
        ({"not_in_service": {UPDATE}}, "in order, but the service lacks this function"),
        ({"policy_accepted": False}, "has not accepted the site policy"),
        ({"refusals": {UPDATE: "unheardof"}}, "(unheardof): Ungültig."),
    ],
)
def test_a_fault_in_the_set_up_gets_its_own_hint(door, moodle, fault, hint):
    vars(moodle).update(fault)
    assert hint in error(door)


def test_a_wrong_activity_id_says_where_the_right_one_is(door, moodle):
    table = {"url": moodle.url, "token_file": "token", "activities": {"CS101": MODULE + 1}}
    configure(door, moodle=table)
    assert "the id= in the attendance activity's address" in error(door)


@pytest.mark.parametrize("url", ["http://moodle.example.edu", "moodle", "https://a:b@example.edu"])
def test_a_token_is_only_ever_sent_over_tls(url):
    with pytest.raises(SyncError, match="https://"):
        client.Moodle(url, TOKEN)
