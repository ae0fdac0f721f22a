"""Which session each student's mark goes into."""

import pytest

from rollmark.records.courses import list_groups
from rollmark.records.marks import correct, record_attendance
from tests.sync.campus import PAST, add_lecture, error, import_class, synced
from tests.sync.moodle.stand_in import GROUP_FUNCTIONS, NO_GROUPS, SEPARATE, VISIBLE

pytestmark = pytest.mark.sync
MODES = [NO_GROUPS, SEPARATE, VISIBLE]
LAB_1, LAB_2 = {"ada": "P", "ben": "A"}, {"cem": "A"}
EARLIER = PAST - 86400


@pytest.fixture(params=[set(), GROUP_FUNCTIONS], ids=["whole service", "no group functions"])
def either_service(moodle, request):
    moodle.not_in_service = request.param


def sessions(moodle):
    return [(session["groupid"], moodle.marks(id_)) for id_, session in moodle.sessions.items()]


def add_lab(door, group, student, start=EARLIER):
    add_lecture(door, group, start=start, group=group)
    record_attendance(door, group, student, "late", "face")


@pytest.mark.parametrize(("mode", "groups"), [(0, [0, 0]), (1, [1, 2, 2]), (2, [0, 2])])
def test_sessions_follow_the_activitys_group_mode(door, moodle, either_service, mode, groups):
    moodle.groupmode = mode
    add_lab(door, "Lab 2", "cem", PAST + 3600)
    assert f"CS101: Sessions to add: {len(groups)}." in synced(door, dry_run=True)
    synced(door)
    synced(door, again=True)
    assert [group for group, _ in sessions(moodle)] == groups
    marks = [mark for _, marks in sessions(moodle) for mark in marks.items()]
    assert marks == [("ada", "P"), ("ben", "A"), ("cem", "A"), ("cem", "L")]


@pytest.mark.parametrize("own", MODES)
@pytest.mark.parametrize(
    ("forced", "expected"),
    [
        (NO_GROUPS, [(0, {"cem": "L"}), (0, LAB_1 | LAB_2)]),
        (SEPARATE, [(2, {"cem": "L"}), (1, LAB_1), (2, LAB_2)]),
    ],
)
def test_a_mode_that_the_course_forces_wins(door, moodle, either_service, own, forced, expected):
    moodle.groupmode, moodle.forced_groupmode = own, forced
    add_lab(door, "Lab 2", "cem")
    synced(door)
    synced(door, again=True)
    assert sessions(moodle) == expected


def test_a_dry_run_counts_by_the_forced_mode(door, moodle):
    moodle.forced_groupmode = SEPARATE
    assert "CS101: Sessions to add: 2." in synced(door, dry_run=True)


def test_only_the_activitys_grouping_gets_sessions(door, moodle, either_service):
    moodle.groupmode, moodle.grouping = SEPARATE, {2, 3}
    for user, groups in zip(moodle.users, ([1, 3], [1], [1, 2]), strict=False):
        user["groups"] = groups
    notes = synced(door)
    assert sessions(moodle) == [(2, LAB_2), (3, {"ada": "P"})]
    assert "CS101: Marks left out, as Moodle does not list the student there: 1." in notes


def test_groups_outside_the_courses_default_grouping_are_found(door, moodle):
    moodle.groupmode, moodle.grouping, moodle.default_grouping = SEPARATE, {1, 2}, {9}
    synced(door)
    assert sessions(moodle) == [(1, LAB_1), (2, LAB_2)]


@pytest.mark.parametrize(
    ("group", "words"), [("Lab 2", "takes no session for group Lab 2"), ("Lb 2", "no group Lb 2")]
)
def test_a_lecture_that_can_have_no_session_fails_alone(door, moodle, either_service, group, words):
    moodle.groupmode, moodle.grouping = SEPARATE, {1}
    add_lab(door, group, "cem")
    assert words in error(door)
    assert sessions(moodle) == [(1, LAB_1)]


def test_an_activity_that_takes_no_session_at_all_is_an_error(door, moodle, either_service):
    moodle.groupmode, moodle.grouping = SEPARATE, {9}
    assert "grouping" in error(door)


def test_a_groups_name_is_text_and_not_html(door, moodle):
    import_class(door, groups={"ada": ("Lab 1",), "cem": ("Mon &amp; Wed",)})  # as once pulled
    moodle.groupmode, moodle.group_names = VISIBLE, {1: "Lab 1", 2: "Mon & Wed"}
    add_lab(door, "Mon & Wed", "cem")
    synced(door)
    assert list_groups(door, "CS101") == ["Lab 1", "Mon & Wed"]
    assert sessions(moodle)[0] == (2, {"cem": "L"})


def test_a_timetable_that_has_the_escaped_name_keeps_its_students(door, moodle):
    moodle.groupmode, moodle.group_names = VISIBLE, {2: "Mon & Wed"}
    add_lab(door, "Mon &amp; Wed", "cem")
    synced(door)
    assert "Mon &amp; Wed" in list_groups(door, "CS101")
    assert sessions(moodle)[0] == (2, {"cem": "L"})


@pytest.mark.parametrize("mode", MODES)
def test_the_lecturers_sessions_for_each_group_take_a_whole_lecture(door, moodle, mode):
    moodle.groupmode = mode
    moodle.enrol("dee", "In No Group")
    for group in (1, 2):
        moodle.new_session(PAST, group=group)
    synced(door)
    assert sessions(moodle) == [(1, LAB_1), (2, LAB_2)]


def test_a_group_that_the_lecturer_left_out_gets_a_session_like_the_others(door, moodle):
    moodle.groupmode = VISIBLE
    moodle.new_session(PAST, group=2)
    door.clock.at = PAST + 60  # nobody of that group has come yet
    synced(door)
    door.clock.at = PAST + 7200
    synced(door)
    assert sessions(moodle) == [(2, LAB_2), (1, LAB_1)]


@pytest.mark.parametrize("mode", MODES)
def test_the_lecturers_common_session_takes_every_group(door, moodle, mode):
    moodle.groupmode = mode
    moodle.new_session(PAST)
    moodle.new_session(EARLIER)
    add_lab(door, "Lab 1", "ada")
    synced(door)
    add_lab(door, "Lab 2", "cem")
    synced(door)
    assert sessions(moodle) == [(0, LAB_1 | LAB_2), (0, {"ada": "L", "ben": "A", "cem": "L"})]


def test_where_both_kinds_exist_each_lecture_takes_its_own_kind(door, moodle):
    moodle.groupmode = VISIBLE
    moodle.new_session(PAST, group=2)
    moodle.new_session(PAST + 60)
    moodle.new_session(EARLIER)
    moodle.new_session(EARLIER + 60, group=2)
    moodle.new_session(EARLIER, group=1)
    add_lab(door, "Lab 2", "cem")
    synced(door)
    assert [marks for _, marks in sessions(moodle)] == [{}, LAB_1 | LAB_2, {}, {"cem": "L"}, {}]


def test_a_student_in_two_groups_is_marked_once_and_corrected_there(door, moodle):
    moodle.groupmode = SEPARATE
    moodle.users[0]["groups"] = [2]
    synced(door)
    moodle.users[0]["groups"] = [1, 2]
    correct(door, "week1", "ada", "late", who="Dr X")
    synced(door)
    assert sessions(moodle) == [(1, {"ben": "A"}), (2, {"ada": "L", "cem": "A"})]


def test_deleting_rollmarks_session_hands_the_lecture_to_the_lecturers_own(door, moodle):
    moodle.groupmode = VISIBLE
    synced(door)
    (added,) = moodle.sessions
    for group in (1, 2):
        moodle.new_session(PAST, group=group)
    synced(door, again=True)
    assert sessions(moodle) == [(0, LAB_1 | LAB_2), (1, {}), (2, {})]
    del moodle.sessions[added]
    assert synced(door, again=True) == ["CS101: Marks sent: 3."]
    assert sessions(moodle) == [(1, LAB_1), (2, LAB_2)]
