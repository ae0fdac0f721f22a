"""One procedure revokes a stolen door and replaces the site key. Nobody enrols again."""

import json
import shutil

import pytest

from rollmark.accounts.management import add_account
from rollmark.enrollment.ways_in import choose_no_biometrics, set_card
from rollmark.errors import InputError
from rollmark.records.accounts import all_accounts
from rollmark.records.marks import record_attendance
from rollmark.records.sealing import Key, create_key
from rollmark.records.ways_in import card_holder, pin_is_right
from rollmark.sync.office import shut_out_stolen
from rollmark.sync.postgresql.site_key import replace_site_key
from tests.factories import operator
from tests.stand_ins import enrol_stand_in, stand_in_face
from tests.sync.campus import add_lecture, error, import_class, register, synced
from tests.web.site import PASSWORD

pytestmark = pytest.mark.sync
NOW = 4_000_000_000.0  # so that nothing has expired by the database server's clock


def key_of(door):
    return Key(door.settings.home / "site.key").fingerprint


@pytest.fixture
def doors(campus):
    """The first is to be stolen, and is the only one at which Ada enrolled."""
    stolen, other = campus.keyed("b201", at=NOW), campus.keyed("b202", at=NOW, courses=["MA201"])
    office = campus.keyed("records", at=NOW, office=True, courses=["MA201"])
    import_class(stolen), add_lecture(stolen), import_class(other, ["dee"], "MA201")
    add_account(operator(office), "grace", PASSWORD, "administrator")
    enrol_stand_in(stolen, "ada", b"ada's face")
    set_card(operator(stolen), "ada", "CARD-1")
    record_attendance(stolen, "week1", "ada", "present", "card")
    synced(other, office, stolen)
    return stolen, other, office


def replace(cli, campus, *options, new="new.key"):
    url = campus.server.url(campus.name)
    return cli("central", "replace-key", url, "--new", campus.folder / new, *options)


def test_the_replacement_gets_everything_and_the_thief_nothing(campus, doors, cli):
    stolen, other, _ = doors
    pin = choose_no_biometrics(operator(stolen), "ben")
    add_account(operator(stolen), "mallory", PASSWORD, "lecturer")
    synced(stolen)
    campus.door("spare")
    ran = replace(cli, campus, "--old", campus.site_key(), "--revoke", "b201", "--json")
    done, new = json.loads(ran.out), Key(campus.folder / "new.key")
    assert (done["handed_to"], done["by_hand"]) == (["b202", "records"], ["spare"])
    assert (done["dropped"], done["accounts_to_check"]) == (0, ["mallory"])
    assert "b201" in error(stolen) and key_of(stolen) != new.fingerprint
    assert any("site key was replaced" in note for note in synced(other))
    assert key_of(other) == new.fingerprint
    dump = repr([campus.rows(f"SELECT * FROM {table}") for table in ("mailboxes", "site")])
    assert repr(new.secret)[2:-1] not in dump

    shutil.copy(campus.folder / "new.key", campus.site_key())
    fresh = campus.keyed("b201_new", at=NOW)
    synced(fresh)
    assert stand_in_face(fresh, "ada") == b"ada's face"
    assert card_holder(fresh, "CARD-1") == "ada" and pin_is_right(fresh, "ben", pin)
    assert register(fresh) == register(stolen) != {}
    assert [account.name for account in all_accounts(fresh)] == ["grace", "mallory"]


def test_a_door_that_was_off_during_two_replacements_catches_up(campus, doors, cli):
    _, other, office = doors
    set_card(operator(other), "dee", "CARD-2")
    assert replace(cli, campus, "--old", campus.site_key()).code == 0
    shut_out_stolen(operator(office), "b201")
    synced(other, office)
    assert key_of(other) == key_of(office) != Key(campus.folder / "new.key").fingerprint
    assert card_holder(office, "CARD-2") == "dee"


def test_a_wrong_key_or_name_changes_nothing(campus, doors, cli):
    create_key(wrong := campus.folder / "wrong.key")
    for options, said in (
        (["--old", wrong, "--revoke", "b201"], "is not the one"),
        (["--old", campus.site_key(), "--revoke", "b201", "--revoke", "b210"], "no door b210"),
        (["--revoke", "b201"], "--old-is-lost"),
    ):
        assert said in replace(cli, campus, *options).err
        assert not (campus.folder / "new.key").exists()
    same = replace(cli, campus, "--old", campus.site_key(), new=campus.site_key().name)
    assert "used before" in same.err
    with pytest.raises(InputError, match="Only an office"):
        shut_out_stolen(operator(doors[0]), "b202")
    with pytest.raises(InputError, match="itself"):
        shut_out_stolen(operator(doors[2]), "records")
    assert not any("site key" in note for note in synced(*doors))


def test_a_mailbox_or_a_key_made_without_the_site_key_is_refused(campus, doors):
    _, _, office = doors
    campus.central.execute(
        "UPDATE mailboxes SET public_key = sha256('mine') WHERE role LIKE '%b202'"
    )
    new = Key(bytes(range(32)))
    assert replace_site_key(campus.central, Key(campus.site_key()), new).by_hand == ["b202"]
    campus.central.execute("UPDATE site SET key_fingerprint = 'the owner''s'")
    before = key_of(office)
    assert "site key is not the one" in error(office) and key_of(office) == before


def test_with_the_old_key_lost_marks_flow_and_doors_send_everything_again(campus, doors, cli):
    first = doors[0]
    assert "by hand: b201, b202, records" in replace(cli, campus, "--old-is-lost").out
    record_attendance(first, "week1", "ben", "present", "card")
    assert "site key is not the one" in error(first)
    assert campus.rows("SELECT count(*) FROM marks") == [(2,)]
    for file in (first.settings.home / "site.key", campus.site_key()):
        shutil.copy(campus.folder / "new.key", file)
    synced(first, fresh := campus.keyed("fresh", at=NOW))
    assert (stand_in_face(fresh, "ada"), card_holder(fresh, "CARD-1")) == (b"ada's face", "ada")
