import json
import time

import pytest

from rollmark.appliance import clock_repair
from rollmark.errors import InputError
from rollmark.kiosk.roll import door_lectures
from rollmark.messages import Message
from rollmark.records import clock as clocks
from rollmark.records import held_attempts, reviews
from rollmark.records.clock import SystemClock
from rollmark.records.lectures import Lecture, get_lecture, save_lecture, start_lecture
from rollmark.records.marks import current_marks, record_attendance
from tests.factories import MONDAY_9AM, add_students, operator

HOUR, DAY = 3600, 86400
TIMESYNC, CHIP = "run/systemd/timesync/x", "sys/class/rtc/rtc0/since_epoch"
BOOT = "proc/sys/kernel/random/boot_id"


@pytest.fixture
def machine(tmp_path, monkeypatch):
    monkeypatch.setattr(clocks, "kernel_synchronised", lambda: False)

    def having(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(str(text))
        return SystemClock(tmp_path, root=tmp_path)

    return having


@pytest.mark.parametrize(
    ("files", "trusted"),
    [
        ({}, True),  # a container, or a laptop with no time service
        ({TIMESYNC: ""}, False),
        ({"etc/fake-hwclock.data": ""}, False),
        ({"proc/device-tree/model": "Raspberry Pi 4"}, False),
        ({"run/systemd/timesync/synchronized": ""}, True),
        ({TIMESYNC: "", CHIP: 40}, False),  # a Pi 5 with no battery
    ],
)
def test_only_a_machine_that_may_have_resumed_a_saved_time_is_doubted(machine, files, trusted):
    assert machine(files).stamp().trusted is trusted


def test_an_offline_machine_with_a_battery_clock_knows_the_time(machine):
    assert machine({TIMESYNC: "", CHIP: int(time.time())}).stamp().trusted


def test_chrony_is_heard_through_the_kernel_and_not_forgotten(machine, monkeypatch):
    clock = machine({"proc/device-tree/model": "Pi"})
    for heard in (True, False):
        monkeypatch.setattr(clocks, "kernel_synchronised", lambda heard=heard: heard)
        assert clock.stamp().trusted


def test_a_persons_word_holds_for_all_programs_until_a_reboot_or_a_time_server(machine):
    tomorrow = time.time() + DAY
    machine({TIMESYNC: "", BOOT: "first"}).tell(tomorrow)
    stamp = machine({}).stamp()
    assert stamp.trusted
    assert stamp.at == pytest.approx(tomorrow, abs=HOUR)
    assert not machine({BOOT: "second"}).stamp().trusted
    synchronised = machine({BOOT: "first", "run/systemd/timesync/synchronized": ""})
    assert synchronised.stamp().at == pytest.approx(time.time(), abs=HOUR)


def test_a_mistyped_year_is_refused(machine):
    with pytest.raises(InputError, match="Check the year"):
        machine({TIMESYNC: ""}).tell(time.time() + 365 * DAY)


@pytest.fixture
def tuesday(records, clock):
    """It is Tuesday at nine, and the door believes that it is Monday at nine."""
    add_students(records, ada="Ada Obi", ben="Ben Roy")
    add_students(records, "MA200", cy="Cy Tan")
    for name, course, at in [
        ("monday", "CS101", MONDAY_9AM),
        ("tuesday", "CS101", MONDAY_9AM + DAY),
        ("maths", "MA200", MONDAY_9AM + DAY + 2 * HOUR),
    ]:
        save_lecture(records, Lecture(name, course, "", at, at + HOUR))
    clock.at, clock.behind_s, clock.trusted = MONDAY_9AM + DAY, DAY, False


def statuses(records, lecture):
    return {student: mark.status for student, mark in current_marks(records, lecture).items()}


def test_check_ins_on_yesterdays_time_reach_todays_lecture_at_their_true_time(
    records, clock, tuesday
):
    assert held_attempts.hold(records, "monday", "ada", "face", confidence=0.9)
    assert not held_attempts.hold(records, "monday", "ada", "face")
    clock.at += 20 * 60
    held_attempts.hold(records, "monday", "ben", "face")
    assert clock_repair.repair(records) == 0
    assert records.value("SELECT count(*) FROM marks") == 0

    clock.at += 5 * HOUR
    clock.tell(clock.at)
    assert [clock_repair.repair(records), clock_repair.repair(records)] == [2, 0]
    assert statuses(records, "tuesday") == {"ada": "present", "ben": "late"}
    assert current_marks(records, "tuesday")["ada"].at == MONDAY_9AM + DAY
    assert statuses(records, "monday") == {}
    assert not get_lecture(records, "monday").taken
    assert get_lecture(records, "tuesday").taken


def test_a_real_mark_from_yesterday_neither_moves_nor_stands_in_for_todays(records, clock, tuesday):
    record_attendance(records, "monday", "ada", "late", "face")
    held_attempts.hold(records, "monday", "ada", "face")
    clock_repair.set_time(operator(records), clock.at)
    assert statuses(records, "monday") == {"ada": "late"}
    assert statuses(records, "tuesday") == {"ada": "present"}


def test_a_door_that_thinks_it_is_last_night_opens_for_every_coming_class(records, clock, tuesday):
    clock.behind_s = 14 * HOUR
    assert [lecture.id for lecture in door_lectures(records)] == ["tuesday", "maths"]
    clock.trusted = True
    assert door_lectures(records) == []


def test_failed_tries_and_reviews_follow_to_the_true_lecture(records, clock, tuesday):
    reviews.count_failure(records, "monday", "ada", Message("too-dark"))
    reviews.ask_lecturer(records, "monday", "ada", Message("too-dark"))
    held_attempts.hold_failure(records, "monday", "ada")
    assert clock_repair.set_time(operator(records), clock.at) == 0
    assert [reviews.failed_tries(records, day, "ada") for day in ("monday", "tuesday")] == [0, 1]
    assert [review.at for review in reviews.list_reviews(records, "tuesday")] == [clock.at]


def test_no_lecture_is_started_on_a_guessed_time(records, tuesday):
    with pytest.raises(InputError, match="does not know the time"):
        start_lecture(records, "CS101")


def test_after_a_reboot_check_ins_wait_for_a_person_to_name_the_lecture(
    records, clock, tuesday, cli
):
    held_attempts.hold(records, "monday", "ada", "face")
    held_attempts.hold(records, "monday", "ben", "face")
    clock.at += 2 * HOUR
    held_attempts.hold(records, "maths", "cy", "face")
    clock.boot_id = "the next"
    assert clock_repair.set_time(operator(records), clock.at) == 0
    first, second = clock_repair.unplaced(operator(records))
    assert (first.students, second.students) == (["ada", "ben"], ["cy"])
    with pytest.raises(InputError, match="None of these"):
        clock_repair.place(operator(records), first.id, "maths")

    (records.settings.home / "rollmark.toml").write_text('[site]\nzone = "UTC"')
    assert "Held check-ins: 3" in cli("clock", "show").out
    assert json.loads(cli("clock", "show", "--json").out)["batches"][1]["students"] == ["cy"]
    assert cli("clock", "place", first.id, "2026-10-06 09:30").code == 0
    assert statuses(records, "tuesday") == {"ada": "present", "ben": "present"}
    assert cli("clock", "discard", second.id).code == 0
    assert held_attempts.held_count(records) == 0


def test_a_check_in_when_the_student_had_no_lecture_is_kept_and_marks_nothing(
    records, clock, tuesday
):
    held_attempts.hold(records, "maths", "cy", "face")
    assert clock_repair.set_time(operator(records), clock.at) == 0
    assert [(b.students, b.shown_at) for b in clock_repair.unplaced(operator(records))] == [
        (["cy"], clock.at)
    ]
