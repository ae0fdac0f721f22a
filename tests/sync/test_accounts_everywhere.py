"""Accounts reach every door, and only an office makes administrators."""

import itertools
import os
import random

import psycopg
import pytest

from rollmark.accounts import logins, management
from rollmark.accounts.tokens import create_token
from rollmark.errors import InputError
from rollmark.records import accounts
from rollmark.records.accounts import all_accounts, given_courses
from rollmark.records.sealing import Key
from rollmark.records.shared_accounts import shared_account
from rollmark.sync.postgresql.accounts import KIND, SHAPE
from rollmark.sync.postgresql.sealed_items import Heading, Item, SealedItems
from rollmark.teaching.courses import rename_course
from tests.factories import operator
from tests.sync.campus import back_up, import_class, restore, synced
from tests.web.site import PASSWORD

pytestmark = pytest.mark.sync
OTHER_PASSWORD = "moss violin ladder"


def add(door, name, role="lecturer", courses=(), password=PASSWORD):
    management.add_account(operator(door), name, password, role, courses)


def roles(door):
    return {account.name: account.role for account in all_accounts(door)}


def courses(door, name="okafor"):
    return [course.id for course in given_courses(door, name)]


def can_log_in(door, name, password=PASSWORD):
    try:
        return bool(logins.authenticate(door, name, password, "192.0.2.1"))
    except logins.WrongPasswordError:
        return False


@pytest.fixture
def doors(campus):
    """An office and two doors, with an administrator and a lecturer from the office."""
    office, a, b = campus.keyed("records", office=True), campus.keyed("a"), campus.keyed("b")
    import_class(office), import_class(office, course="MA201")
    add(office, "grace", "administrator"), add(office, "okafor", courses=["CS101"])
    synced(office, a, b)
    return office, a, b


def test_the_office_s_accounts_work_at_every_door_and_the_centre_has_no_hash(campus, doors):
    office, a, b = doors
    add(office, "olu", "office")
    synced(*doors)
    assert roles(a) == {"grace": "administrator", "okafor": "lecturer", "olu": "office"}
    assert can_log_in(b, "Grace") and courses(b) == ["CS101"]
    assert b"argon2" not in b"".join(
        row[0] for row in campus.rows("SELECT sealed FROM sealed_items")
    )
    assert synced(*doors, *doors) == []


def test_a_removal_ends_logins_and_tokens_and_outlasts_edits_and_restores(doors):
    office, a, b = doors
    copy, token = back_up(office), create_token(operator(b), "okafor", "dashboard")
    cookie = logins.start_login(b, all_accounts(b)[1], "kiosk", 600)
    management.remove_account(operator(a), "okafor")
    b.clock.at += 999
    management.set_courses(operator(b), "okafor", ["MA201"])
    synced(b, a, b, office)
    restore(office, copy, new_id=True)
    synced(*doors, *doors)
    assert [roles(door) for door in doors] == [{"grace": "administrator"}] * 3
    assert not logins.token_account(b, token) and not logins.find_login(b, cookie)
    add(b, "okafor", password=OTHER_PASSWORD)
    synced(b, a)
    assert can_log_in(a, "okafor", OTHER_PASSWORD) and courses(a) == []


def test_a_new_password_at_one_door_and_new_courses_at_another_both_stand(doors):
    office, a, b = doors
    management.set_courses(operator(office), "okafor", ["MA201"])
    a.clock.at -= 10**6
    management.reset_password(operator(a), "okafor", OTHER_PASSWORD)
    synced(*doors, *doors)
    assert [courses(door) for door in doors] == [["MA201"]] * 3
    assert can_log_in(b, "okafor", OTHER_PASSWORD) and not can_log_in(office, "okafor")


def test_a_lecturer_who_was_added_at_two_doors_keeps_the_courses_of_both(doors):
    _, a, b = doors
    add(a, "silva", courses=["CS101"])
    a.clock.at -= 60
    b.clock.at += 60
    add(b, "Silva", courses=["MA201"], password=OTHER_PASSWORD)
    assert any("also added elsewhere" in note for note in synced(b, a, b))
    assert courses(a, "silva") == courses(b, "Silva") == ["CS101", "MA201"]
    assert can_log_in(a, "silva", OTHER_PASSWORD)


def test_a_door_that_follows_one_course_takes_no_other_from_a_lecturer(campus, doors):
    office, narrow = doors[0], campus.keyed("c", courses=["MA201"])
    synced(narrow)
    assert courses(narrow) == []
    management.change_courses(operator(narrow), "okafor", ["MA201"], [])
    rename_course(operator(office), "CS101", "CS102")
    synced(office, narrow, office)
    assert courses(office) == ["CS102", "MA201"]


def test_a_door_s_administrator_stays_there_and_is_not_replaced_by_a_namesake(doors):
    office, a, b = doors
    add(a, "tech", "administrator"), add(a, "clerk", "office")
    add(b, "Tech", password=OTHER_PASSWORD)
    synced(*doors, *doors)
    assert "clerk" not in roles(b) and roles(office)["Tech"] == "lecturer"
    assert roles(a)["tech"] == "administrator" and can_log_in(a, "tech")


def test_the_office_s_administrator_takes_the_place_of_a_lecturer_with_its_own_password(doors):
    office, a, b = doors
    add(office, "boss", "administrator")
    a.clock.at += 999
    add(a, "boss", password=OTHER_PASSWORD)
    synced(a, b, office, a, b)
    for door in doors:
        assert roles(door)["boss"] == "administrator" and can_log_in(door, "boss")


def test_only_the_office_changes_its_administrators(doors):
    office, a, _ = doors
    for change in (
        lambda: management.reset_password(operator(a), "grace", OTHER_PASSWORD),
        lambda: management.remove_account(operator(a), "grace"),
    ):
        with pytest.raises(InputError, match="comes from the office"):
            change()
    add(office, "hana", "administrator")
    management.remove_account(operator(office), "grace")
    synced(office, a)
    assert "grace" not in roles(a)
    add(a, "grace")
    assert any("only the office may reuse" in note for note in synced(a))


def test_a_door_s_password_and_the_site_key_make_no_administrator(campus, doors):
    office, a, b = doors
    forged = shared_account(a, "okafor").model_copy(update={"role": "administrator"})
    with campus.as_door("a") as central:
        items = SealedItems(central, Key(campus.site_key()))
        known = items.headings(KIND)

        def send(name, guarded):
            heading = Heading(known.get(name, Heading()).changes | {"forged"}, guarded)
            items.send(
                KIND, {name: Item(heading, 0, forged.model_copy(update={"name": name}))}, SHAPE
            )

        for name, guarded in (("mallory", True), ("okafor", True), ("grace", False)):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                send(name, guarded)
        assert central.execute("UPDATE sealed_items SET sealed = '' WHERE guarded").rowcount == 0
        assert central.execute("DELETE FROM sealed_items WHERE guarded").rowcount == 0
        for statement in ("UPDATE sealed_items SET guarded = true", "SELECT shut_out('b')"):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                central.execute(statement)
        send("okafor", False)
    assert "The shared account of okafor was damaged or forged, and is left out." in synced(b)
    fresh = campus.keyed("c")
    assert not any("forged" in note for note in synced(office, fresh))
    assert roles(b) == roles(fresh) == {"grace": "administrator", "okafor": "lecturer"}


def test_the_database_s_owner_makes_no_administrator_either(campus, doors):
    office, a, _ = doors
    campus.central.execute("UPDATE sealed_items SET guarded = true, changes = changes || '{x}'")
    fresh = campus.keyed("c")
    assert sum("forged" in note for note in synced(fresh)) == 2 and roles(fresh) == {}
    synced(office, a, fresh)
    assert roles(a) == roles(fresh) == {"grace": "administrator", "okafor": "lecturer"}


def test_whatever_doors_do_they_agree_on_lecturers_and_hold_only_the_office_s_administrators(doors):
    """Each password names the machine that set it, and whether for an administrator."""
    chance, office = random.Random(int(os.environ.get("ACCOUNT_SEED", 0))), doors[0]
    for step in range(240):
        door, name = chance.choice(doors), chance.choice(["kim", "lee"])
        door.clock.at += chance.uniform(-100, 100)
        old, act = accounts.find_account(door, name), chance.randrange(6)
        role = old.role if old else chance.choice(["lecturer", "lecturer", "administrator"])
        hashed = f"$argon2id$v=19$m=8,t=1,p=1${doors.index(door)} {role} {step}"
        if act < 3 or accounts.is_from_office(door, name):
            synced(door)
        elif not old:
            accounts.insert_account(door, accounts.Account(name, role), hashed)
        elif act == 3:
            accounts.delete_account(door, name)
        elif act == 4 or old.is_administrator:
            accounts.replace_password(door, name, hashed)
        else:
            accounts.save_given_courses(door, name, chance.sample(["CS101", "MA201"], 1))
        if (now := shared_account(door, name)) and now.role == "administrator":
            setter, set_for, _ = now.password_hash.rpartition("$")[2].split()
            assert doors[int(setter)] in (door, office) and set_for == "administrator", step
        if step % 30 == 29:
            synced(*doors, *doors, *doors)
            for name, other in itertools.product(["kim", "lee"], doors[1:]):
                ours, theirs = shared_account(office, name), shared_account(other, name)
                is_local = (
                    theirs and theirs.role != "lecturer" and "$0 " not in theirs.password_hash
                )
                is_kept = any("may reuse" in note for note in synced(other, again=True))
                assert ours == theirs or is_local or is_kept, (step, name)


def test_losing_its_last_account_does_not_open_a_door_s_first_run(campus):
    a, b = campus.keyed("a"), campus.keyed("b")
    add(a, "tech", "administrator"), add(a, "okafor")
    assert any("no administrator" in note for note in synced(a, b))
    management.remove_account(operator(a), "okafor")
    synced(a, b)
    assert roles(b) == {} and logins.is_set_up(b)
