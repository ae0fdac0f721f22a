"""PINs, expiry, other weights and namesakes, between doors."""

import json
import shutil
from contextlib import closing

import pytest

from rollmark.appliance.expiry import expire
from rollmark.appliance.health import decisions_waiting
from rollmark.enrollment import conflicts, terms
from rollmark.enrollment.choices import declined
from rollmark.enrollment.rights import forget
from rollmark.enrollment.ways_in import choose_no_biometrics
from rollmark.errors import InputError
from rollmark.importing.rosters import ListedStudent, Roster, import_roster
from rollmark.records.consents import consents_of
from rollmark.records.courses import Student, get_student
from rollmark.records.database import Records
from rollmark.records.marks import record_attendance
from rollmark.records.sealing import create_key
from rollmark.records.ways_in import pin_is_right
from rollmark.records.witness import DAY_S
from rollmark.settings import load_settings
from tests.factories import add_students, operator
from tests.stand_ins import enrol_stand_in, stand_in_face
from tests.sync.campus import add_lecture, import_class, register, synced

pytestmark = pytest.mark.sync
NOW = 4_000_000_000.0  # so that nothing has expired by the database server's clock


@pytest.fixture
def pair(campus, tmp_path):
    def pair(sharing=True):
        create_key(tmp_path / "site.key")
        key = {"site_key_file": str(tmp_path / "site.key")} if sharing else {}
        doors = [campus.door(name, at=NOW, **key) for name in "ab"]
        import_class(doors[0])
        synced(*doors)
        return doors

    return pair


def days_pass(days, *doors):
    for door in doors:
        door.clock.at += days * DAY_S


@pytest.mark.parametrize("heard", [True, False])
def test_enrolling_at_another_door_ends_a_pin_there_too(pair, heard):
    a, b = pair(sharing=False)
    pin = choose_no_biometrics(operator(b), "ada")
    assert consents_of(b, "ada") == {}
    if heard:  # then no clock has a say
        synced(b, a)
        assert "face" in declined(a, ["ada"])["ada"]
    days_pass(-200 if heard else 1, a)
    enrol_stand_in(a, "ada")
    synced(a, b, a)
    assert stand_in_face(a, "ada") and not pin_is_right(b, "ada", pin)


@pytest.mark.parametrize("heard", [True, False])
def test_a_pin_ends_an_enrolment_that_only_another_door_holds(pair, heard):
    a, b = pair(sharing=False)
    enrol_stand_in(a, "ada")
    if heard:
        synced(a, b)
    days_pass(-200 if heard else 1, b)
    pin = choose_no_biometrics(operator(b), "ada")
    synced(b, a, b)
    assert stand_in_face(a, "ada") is None and pin_is_right(b, "ada", pin)


def test_a_withdrawal_heard_before_the_student_was_known_still_bars_a_folder(campus):
    a, b = campus.door("a"), campus.door("b", courses=["MA200"])
    import_class(a)
    forget(operator(a), "ada")
    synced(a, b)
    import_class(b, course="MA200")
    assert "face" in declined(b, ["ada"])["ada"]


def test_doors_with_other_weights_keep_their_own_templates(pair, campus):
    a, b = pair()
    enrol_stand_in(a, "ada", b"old weights")
    synced(a, b)
    enrol_stand_in(a, "ada", b"new weights", "face-of-a-later-release")
    enrol_stand_in(a, "ben", b"new weights", "face-of-a-later-release")
    assert "a model that this door lacks: 1" in " ".join(synced(a, b))
    assert [stand_in_face(door, "ada") for door in (a, b)] == [b"new weights", b"old weights"]
    enrol_stand_in(b, "ben", b"old weights")
    synced(b)
    assert campus.rows("SELECT count(*) FROM shared_enrolments WHERE student = 'ben'") == [(2,)]
    forget(operator(a), "ada")
    synced(a, b)
    assert stand_in_face(b, "ada") is None


def test_a_door_that_was_off_all_summer_erases_nobody_anywhere(pair):
    a, b = pair()
    enrol_stand_in(a, "ada")
    synced(a, b)
    days_pass(150, a, b)
    b.clock.boot_id = "after the summer"
    add_lecture(a, "autumn", start=a.clock.at)
    assert expire(operator(b)).templates == 0
    assert expire(operator(b), at_once=True).templates == 1  # even if a person insists
    synced(a, b, a)
    assert [stand_in_face(door, "ada") for door in (a, b)] == [b"a face"] * 2


def test_a_finished_student_leaves_every_door_and_the_centre_unless_extended(pair, campus):
    doors = a, _ = pair()
    add_students(a, "MA200", dee="Dee Lin")
    enrol_stand_in(a, "ada"), enrol_stand_in(a, "ben")
    terms.extend(operator(a), 365, ["ben"])
    for week in range(7):
        add_lecture(a, f"ma{week}", "MA200", a.clock.at - DAY_S)
        synced(*doors)
        for door in doors:
            expire(operator(door))
        days_pass(25, *doors)
    synced(*doors, *doors)
    for door in doors:
        assert (stand_in_face(door, "ada"), stand_in_face(door, "ben")) == (None, b"a face")
    assert campus.rows("SELECT student FROM shared_enrolments") == [("ben",)]


@pytest.fixture
def namesakes(campus, tmp_path):
    """Door a has Ada as 7. Door b, before its first sync, has Bob as 7, and he has checked in."""
    create_key(tmp_path / "site.key")
    a, b = (campus.door(n, at=NOW, site_key_file=str(tmp_path / "site.key")) for n in "ab")
    for door, course, name in ((a, "CS101", "Ada Obi"), (b, "MA200", "Bob Ray")):
        add_students(door, course, **{"7": name})
        add_lecture(door, course, course)
        record_attendance(door, course, "7", "present", "face")
    enrol_stand_in(a, "7", b"Ada")
    assert "7 is Bob Ray here, but Ada Obi" in " ".join(synced(a, b, a, b))
    assert (get_student(b, "7").name, stand_in_face(b, "7")) == ("Bob Ray", None)
    assert (register(b), campus.register("MA200")) == ({}, {})
    assert [check.check for check in decisions_waiting(operator(b))] == ["conflict"]
    return a, b


def test_one_id_under_two_names_waits_until_one_gets_an_id_of_their_own(namesakes, campus):
    a, b = namesakes
    enrol_stand_in(b, "7", b"Bob")
    with pytest.raises(InputError, match="the number stays"):
        conflicts.renumber(operator(a), "7", "8")
    conflicts.renumber(operator(b), "7", "8")
    synced(b, a, b)
    for door in namesakes:
        assert (stand_in_face(door, "7"), stand_in_face(door, "8")) == (b"Ada", b"Bob")
        assert register(door) == {("CS101", "7"): "present"}
        assert register(door, "MA200") == campus.register("MA200") == {("MA200", "8"): "present"}


def test_or_until_they_are_confirmed_to_be_one_person(namesakes, campus, cli, monkeypatch):
    a, b = namesakes
    monkeypatch.setenv("ROLLMARK_HOME", str(b.settings.home))
    listed = json.loads(cli("student", "conflicts", "--json").out)
    assert listed == {"id": "7", "name": "Bob Ray", "other_name": "Ada Obi"}
    assert cli("student", "conflicts", "--same-person", "7").code == 0
    synced(b, a)
    assert (get_student(b, "7").name, stand_in_face(b, "7")) == ("Ada Obi", b"Ada")
    assert register(a, "MA200") == {("MA200", "7"): "present"}


def test_an_unasked_renaming_does_not_take_over_a_student_enrolled_elsewhere(pair):
    a, b = pair(sharing=False)
    enrol_stand_in(a, "ada")
    synced(a)
    renamed = [ListedStudent("ada", "Zed Quinn"), ListedStudent("ben", "Yan Po")]
    import_roster(operator(b), "CS101", Roster(renamed), add=True)
    synced(b, a)
    assert [get_student(a, s).name for s in ("ada", "ben")] == ["Ada Obi", "Yan Po"]
    assert [each.student.id for each in conflicts.list_conflicts(operator(b))] == ["ada"]


@pytest.mark.parametrize(
    ("other", "two"),
    [
        ("OBI, Adá", False),
        ("A. Obi", False),
        ("Ada N. Obi", False),
        ("Ada Lin", True),
        ("Ben Obi", True),
    ],
)
def test_what_counts_as_another_name(other, two):
    assert conflicts.may_be_two_people(Student("7", "Ada Obi"), Student("7", other)) == two


def test_a_cloned_card_is_another_door_to_the_centre(campus, tmp_path):
    a = campus.door("a")
    import_class(a), add_lecture(a)
    synced(a)
    a.close()
    with closing(
        Records(load_settings(shutil.copytree(a.settings.home, tmp_path / "c")), a.clock)
    ) as clone:
        for door, student in ((a, "ada"), (clone, "ben")):
            record_attendance(door, "week1", student, "present", "card")
        synced(a, clone)
    assert campus.rows("SELECT count(DISTINCT door) FROM marks") == [(2,)]
