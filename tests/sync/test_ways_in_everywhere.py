"""Cards, PINs and exemptions are set up once, and hold at every door."""

import random

import pytest
from argon2 import PasswordHasher

from rollmark.enrollment.conflicts import renumber
from rollmark.enrollment.ways_in import (
    choose_no_biometrics,
    set_card,
    set_cue_exempt,
    take_back_pin,
)
from rollmark.importing.rosters import ListedStudent, Roster, import_roster
from rollmark.importing.rosters.extras import Extras
from rollmark.records.access_changes import log_change
from rollmark.records.sealed import drop_sealed
from rollmark.records.ways_in import WayIn, card_holder, pin_is_right, way_in
from rollmark.settings import change_settings
from rollmark.simulation.doorway import Doorway
from tests.factories import operator
from tests.stand_ins import enrol_stand_in, stand_in_face
from tests.sync.campus import (
    NAMES,
    PAST,
    add_lecture,
    back_up,
    import_class,
    register,
    restore,
    synced,
)

pytestmark = pytest.mark.sync


@pytest.fixture
def doors(campus):
    doors = [campus.keyed(name) for name in "abc"]
    import_class(doors[0])
    synced(*doors)
    return doors


def give_as_0_1_0_did(door, student, card):
    digest = door.key.digest(f"card {card}")
    with door.writing() as sql:
        sql.execute("INSERT INTO ways_in (student, card_digest) VALUES (?, ?)", [student, digest])
        log_change(door, "card", student, door.now() - 1000)


def test_a_student_who_declined_biometrics_checks_in_next_door(campus, doors):
    a, b, _ = doors
    add_lecture(a)
    set_card(operator(a), "ada", "04:A1:B2:C3", alone=True)
    pin = choose_no_biometrics(operator(a), "ben")
    set_cue_exempt(operator(a), "cem", True)
    synced(a, b)
    doorway = Doorway(b, fps=10)
    doorway.kiosk.typed("04a1b2c3")
    assert doorway.result().outcome == "present"
    doorway.wait(5)
    doorway.kiosk.typed("ben")
    doorway.kiosk.typed(pin)
    assert doorway.result().outcome == "present"
    assert set(register(b)) == {("week1", "ada"), ("week1", "ben")}
    assert way_in(b, "cem") == WayIn(cue_exempt=True)
    stored = repr(campus.rows("SELECT * FROM sealed_items")) + repr([*b.connection.iterdump()])
    assert "04a1b2c3" not in stored and "argon2" not in stored


def test_a_lost_card_stops_everywhere_whatever_the_clocks_and_restores(doors):
    a, b, c = doors
    set_card(operator(a), "ada", "LOST-CARD")
    pin = choose_no_biometrics(operator(a), "ada")
    synced(*doors)
    copy = back_up(c)
    b.clock.at -= 10**6
    set_card(operator(b), "ada", "NEW-CARD")
    take_back_pin(operator(b), "ada")
    synced(b, c)
    restore(c, copy, new_id=True)
    synced(c, a, b)
    for door in doors:
        assert [card_holder(door, card) for card in ("LOST-CARD", "NEW-CARD")] == [None, "ada"]
        assert not pin_is_right(door, "ada", pin)


def test_two_students_swap_cards(doors):
    a, b, _ = doors
    set_card(operator(a), "ada", "CARD-1"), set_card(operator(a), "ben", "CARD-2")
    synced(a, b)
    set_card(operator(a), "ada", None), set_card(operator(a), "ben", "CARD-1")
    set_card(operator(a), "ada", "CARD-2")
    synced(a, b, a)
    for door in (a, b):
        assert [card_holder(door, card) for card in ("CARD-1", "CARD-2")] == ["ben", "ada"]


def test_one_card_given_to_two_students_stays_with_the_later(doors):
    a, b, _ = doors
    set_card(operator(a), "ben", "CARD-1")
    b.clock.at += 60
    set_card(operator(b), "ada", "CARD-1")
    assert any("ada keeps it, and ben has none" in note for note in synced(*doors, *doors))
    assert [(card_holder(d, "CARD-1"), way_in(d, "ben").has_card) for d in doors] == [
        ("ada", False)
    ] * 3


def test_a_card_from_0_1_0_keeps_working_and_travels_once_it_is_used(doors):
    a, b, c = doors
    give_as_0_1_0_did(a, "ada", "card-1"), give_as_0_1_0_did(b, "ada", "card-1")
    give_as_0_1_0_did(a, "ben", "card-2")
    synced(*doors, *doors)
    assert way_in(b, "ada").has_card and not way_in(c, "ada").has_card
    assert card_holder(a, "CARD-1") == "ada"
    set_card(operator(c), "ben", None)
    synced(*doors, *doors)
    assert [(card_holder(d, "CARD-1"), card_holder(d, "CARD-2")) for d in doors] == [
        ("ada", None)
    ] * 3


def test_a_pin_from_0_1_0_travels_once_it_is_used(doors):
    a, b, _ = doors
    hashed = PasswordHasher(1, 8, 1).hash(a.key.digest("123456"))
    with a.writing() as sql:
        sql.execute("INSERT INTO ways_in VALUES ('ada', NULL, ?, 1, 0, NULL, NULL)", [hashed])
        log_change(a, "pin", "ada", PAST)
    assert not pin_is_right(a, "ada", "654321")
    synced(a, b)
    assert not way_in(b, "ada").has_pin and pin_is_right(a, "ada", "123456")
    synced(a, b)
    assert [pin_is_right(b, "ada", pin) for pin in ("123456", "654321")] == [True, False]


def test_importing_the_numbers_again_shares_cards_from_0_1_0(doors):
    a, b, _ = doors
    give_as_0_1_0_did(a, "ada", "04a1b2c3")
    listed = Roster([ListedStudent("ada", "Ada Obi")], extras=Extras(cards={"ada": "04A1B2C3"}))
    import_roster(operator(a), "CS101", listed)
    synced(a, b)
    assert card_holder(b, "04a1b2c3") == "ada"


def test_a_door_that_lost_its_key_gets_them_back(doors):
    a, b, _ = doors
    set_card(operator(a), "ada", "CARD-1")
    pin = choose_no_biometrics(operator(a), "ben")
    synced(a, b)
    drop_sealed(b)
    (b.settings.home / "rollmark.key").unlink()
    del b.key
    synced(b, a)
    assert [(card_holder(d, "CARD-1"), pin_is_right(d, "ben", pin)) for d in (a, b)] == [
        ("ada", True)
    ] * 2


def test_an_enrolment_ends_a_pin_except_where_there_are_no_biometrics(doors):
    a, b, c = doors
    c.settings = change_settings(c.settings.home, {"door": {"mode": "none"}})
    pin = choose_no_biometrics(operator(a), "ada")
    synced(*doors)
    enrol_stand_in(b, "ada", b"face")
    synced(b, a, c, *doors)
    assert [pin_is_right(door, "ada", pin) for door in doors] == [False, False, True]


def test_a_pin_issued_after_an_enrolment_survives_a_door_that_heard_of_that_late(doors):
    a, b, _ = doors
    choose_no_biometrics(operator(a), "ada")
    synced(*doors)
    enrol_stand_in(a, "ada", b"face")
    synced(a)
    a.clock.at += 10
    pin = choose_no_biometrics(operator(a), "ada")
    b.clock.at += 999
    synced(b, *doors, *doors)
    assert [(pin_is_right(d, "ada", pin), stand_in_face(d, "ada")) for d in doors] == [
        (True, None)
    ] * 3


def test_a_namesake_s_card_is_held_back_and_moves_with_their_new_number(campus, doors):
    a, other = doors[0], campus.keyed("d", at=PAST + 999)
    set_card(operator(a), "ada", "CARD-OBI")
    import_roster(operator(other), "BI300", Roster([ListedStudent("ada", "Zed Quill", None, ())]))
    set_card(operator(other), "ada", "CARD-QUILL")
    synced(a, other, a)
    assert (card_holder(a, "CARD-QUILL"), card_holder(other, "CARD-OBI")) == (None, None)
    renumber(operator(other), "ada", "zed")
    synced(other, a, other)
    for door in (a, other):
        assert [card_holder(door, card) for card in ("CARD-OBI", "CARD-QUILL")] == ["ada", "zed"]


def test_cards_travel_where_templates_must_not(campus):
    a, b = (campus.keyed(name, at=4e9, share_templates=False) for name in "ab")
    import_class(a)
    enrol_stand_in(a, "ada", b"face")
    set_card(operator(a), "ada", "CARD-1")
    synced(a, b)
    assert (card_holder(b, "CARD-1"), stand_in_face(b, "ada")) == ("ada", None)


def test_doors_agree_after_any_changes_and_a_card_that_was_seen_replaced_never_returns(doors):
    chance, replaced, cards = random.Random(1), set(), []
    for step in range(120):
        door, student = chance.choice(doors), chance.choice(["ada", "ben"])
        door.clock.at += chance.uniform(-100, 100)
        if chance.random() < 0.4:
            synced(door)
            continue
        replaced |= {card for card in cards if card_holder(door, card) == student}
        cards.append(f"CARD-{step}")
        set_card(operator(door), student, chance.choice([cards[-1], cards[-1], None]))
        if step % 12 == 0:
            synced(*doors, *doors)
            working = [{c for c in cards if card_holder(each, c)} for each in doors]
            assert working[0] == working[1] == working[2] and not working[0] & replaced
    assert len(replaced) > 10


def import_cards(door, **cards):
    listed = [ListedStudent(s, NAMES[s], None) for s in ("ada", "ben", "cem")]
    import_roster(operator(door), "CS101", Roster(listed, extras=Extras(cards=cards)))


@pytest.mark.parametrize("syncs_first", [True, False])
def test_an_old_list_revives_no_lost_card_at_a_replacement_door(campus, doors, syncs_first):
    a, b, _ = doors
    import_cards(a, ada="04A1B2C3", ben="04B1B2C3")
    synced(a, b)
    set_card(operator(a), "ada", None), set_card(operator(b), "ben", "04FFFFFF")
    synced(a, b)
    new = campus.keyed("new", at=PAST + 10**6)
    synced(*[new] * syncs_first)
    import_cards(new, ada="04:A1:B2:C3", ben="04B1B2C3", cem="04C1B2C3")
    synced(new, a)
    for door in (new, a):
        cards = ("04A1B2C3", "04B1B2C3", "04FFFFFF", "04C1B2C3")
        assert [card_holder(door, card) for card in cards] == [None, None, "ben", "cem"]
    assert "04a1b2c3" not in repr([*new.connection.iterdump()])
    set_card(operator(new), "ada", "04A1B2C3")  # it has turned up
    synced(new, a)
    assert card_holder(a, "04A1B2C3") == "ada"
