"""A choice of check reaches every door."""

import pytest

from rollmark.teaching.checks import choose_check, show_check
from rollmark.teaching.courses import delete_course, rename_course
from tests.factories import operator
from tests.sync.campus import add_lecture, import_class, synced

pytestmark = pytest.mark.sync


@pytest.fixture
def doors(campus):
    front, back = campus.door("front"), campus.door("back")
    import_class(front)
    add_lecture(front)
    choose_check(operator(front), "CS101", "spot")
    synced(front, back)
    return front, back


def chosen(door, course="CS101"):
    return [show_check(operator(door), course, lecture).chosen for lecture in (None, "week1")]


def test_choices_travel_and_of_two_the_last_to_sync_wins(doors):
    front, back = doors
    assert chosen(back) == ["spot", "usual"]
    choose_check(operator(front), "CS101", "face", "week1")
    choose_check(operator(back), "CS101", "none", "week1")
    choose_check(operator(front), "CS101", "usual")
    synced(front, back, front)
    assert chosen(front) == chosen(back) == ["usual", "none"]


def test_choices_follow_a_renamed_course_and_go_with_a_deleted_one(campus, doors):
    front, back = doors
    choose_check(operator(back), "CS101", "face", "week1")
    rename_course(operator(front), "CS101", "CS102")
    new = campus.door("new")
    synced(front, back, front, new)
    assert [chosen(door, "CS102") for door in (front, back, new)] == [["spot", "face"]] * 3
    delete_course(operator(front), "CS102")
    synced(front, back)
    assert campus.rows("SELECT * FROM checks") == back.rows("SELECT * FROM checks") == []
