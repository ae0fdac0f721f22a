import pytest

from rollmark.enrollment.rights import forget
from rollmark.models.versions import DLIB_FACE
from rollmark.records.consents import consented, record_consent
from rollmark.records.sealing import create_key
from rollmark.records.templates import open_template, save_template
from tests.factories import operator
from tests.sync.campus import back_up, error, import_class, restore, synced

pytestmark = pytest.mark.sync
NOW = 4_000_000_000.0  # so that nothing has expired by the database server's clock


def enrol(door, template=b"ada's face", student="ada"):
    record_consent(door, student, ["face", "class-photo"], who="registrar", guardian="Mrs Obi")
    save_template(door, student, "face", DLIB_FACE, template, who="registrar")


def face(door, student="ada"):
    return open_template(door, student, "face", DLIB_FACE)


@pytest.fixture
def doors(campus, tmp_path):
    create_key(tmp_path / "site.key")
    doors = [campus.door(n, at=NOW, site_key_file=str(tmp_path / "site.key")) for n in "abc"]
    import_class(doors[0])
    synced(*doors)
    return doors


def test_one_enrolment_works_at_every_door_and_the_centre_cannot_read_it(campus, doors):
    enrol(doors[0])
    synced(*doors)
    assert [face(door) for door in doors] == [b"ada's face"] * 3
    assert consented(doors[2], "ada") == {"face", "class-photo"}
    assert doors[2].value("SELECT guardian FROM consents") == "Mrs Obi"
    sealed = b"".join(row[0] for row in campus.rows("SELECT sealed FROM shared_enrolments"))
    assert sealed and b"face" not in sealed and b"Obi" not in sealed
    enrol(doors[1], b"with glasses")
    synced(doors[1], *doors)
    assert [face(door) for door in doors] == [b"with glasses"] * 3


def test_withdrawal_reaches_a_door_that_was_offline_and_one_that_is_restored(campus, doors):
    first, second, offline = doors
    enrol(first)
    synced(*doors)
    backup = back_up(first)
    sealed = offline.value("SELECT sealed FROM templates")
    forget(operator(second), "ada")
    synced(second, first)
    assert campus.rows("SELECT * FROM shared_enrolments") == []
    restore(first, backup, new_id=True)
    synced(offline, first, second)
    assert [(face(door), consented(door, "ada")) for door in doors] == [(None, set())] * 3
    assert campus.rows("SELECT * FROM shared_enrolments") == []
    assert not any(sealed in file.read_bytes() for file in offline.path.parent.glob("*.db*"))


def test_withdrawal_at_a_door_that_never_had_the_template_still_erases_it(doors):
    enrol(doors[0])
    forget(operator(doors[1]), "ada")
    synced(*doors, *doors)
    assert [face(door) for door in doors] == [None] * 3


def test_a_student_can_enrol_again_after_withdrawing(campus, doors):
    enrol(doors[0])
    synced(*doors)
    forget(operator(doors[1]), "ada")
    doors[1].clock.at -= 10**6
    enrol(doors[1], b"second thoughts")
    synced(doors[1], *doors, *doors)
    assert [face(door) for door in doors] == [b"second thoughts"] * 3


def test_without_a_site_key_only_withdrawals_travel(campus):
    first, second = doors = [campus.door(name, at=NOW) for name in "ab"]
    import_class(first)
    synced(*doors)
    enrol(first), enrol(first, student="ben"), enrol(second)
    synced(*doors)
    assert campus.rows("SELECT * FROM shared_enrolments") == []
    assert face(second, "ben") is None
    forget(operator(second), "ada")
    synced(second, first)
    assert (face(first), face(first, "ben")) == (None, b"ada's face")


def test_another_site_key_is_refused(campus, doors, tmp_path):
    enrol(doors[0])
    synced(doors[0])
    create_key(tmp_path / "other.key")
    stranger = campus.door("d", at=NOW, site_key_file=str(tmp_path / "other.key"))
    assert "site key is not the one" in error(stranger)


def test_a_template_moved_to_another_student_is_refused(campus, doors):
    enrol(doors[0]), enrol(doors[0], b"cem's face", "cem")
    synced(doors[0])
    campus.central.execute("UPDATE shared_enrolments SET student = 'ben' WHERE student = 'ada'")
    assert "student ben is damaged" in error(doors[1])
    assert (face(doors[1], "ben"), face(doors[1], "cem")) == (None, b"cem's face")


def test_the_centre_drops_an_enrolment_at_its_term(campus, doors):
    enrol(doors[0])
    synced(doors[0])
    campus.central.execute("UPDATE shared_enrolments SET keep_until = now()")
    synced(doors[1])
    assert campus.rows("SELECT * FROM shared_enrolments") == []
