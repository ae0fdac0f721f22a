import pytest

from tests.devices.disks import answers_on_a_bad_disk, flushed_before_green


def test_the_flush_comes_before_the_green_screen(home):
    assert flushed_before_green(home, 3) == [True] * 3


@pytest.mark.parametrize("fault", ["full", "failing to flush", "read-only file"])
def test_on_a_bad_disk_the_door_says_not_recorded_and_never_turns_green(home, fault):
    answers, health, marks = answers_on_a_bad_disk(home, fault, 2)
    assert answers == [("ask-lecturer", "not recorded")] * 2
    assert (health.status_code, health.json()["storage"]) == (503, "Marks cannot be saved.")
    assert marks == 0
