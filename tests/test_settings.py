import pytest

from rollmark.errors import InputError, StorageError
from rollmark.records.database import Records
from rollmark.settings import change_settings, load_settings


@pytest.fixture
def file(home):
    home.mkdir()
    return home / "rollmark.toml"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[door]\nlivenes = false", "door.livenes: no such setting"),
        ("[doors]\ncue = false", "doors: no such setting"),
        ("[door]\nfalse_accept_rate = 5", "door.false_accept_rate"),
        ('[site]\nzone = "Mars/Olympus"', "site.zone"),
        ("[door\n", "line 1"),
    ],
)
def test_a_wrong_setting_is_named(cli, file, text, cause):
    file.write_text(text)
    ran = cli("roster", "list", "--course", "CS101")
    assert (ran.code, ran.err.count("\n")) == (1, 1)
    assert cause in ran.err


def test_a_variable_outranks_the_file(file, monkeypatch):
    file.write_text('\ufeff[door]\nmode = "face"\ncue = false')
    monkeypatch.setenv("ROLLMARK_DOOR__MODE", "signature")
    door = load_settings().door
    assert (door.mode, door.cue) == ("signature", False)


def test_a_change_keeps_comments_and_a_bad_one_changes_nothing(file, home):
    file.write_text("# Agreed with the faculty\n[door]\ncue = false\n")
    change_settings(home, {"door": {"mode": "face"}})
    with pytest.raises(InputError):
        change_settings(home, {"door": {"mode": "voice"}})
    assert file.read_text() == '# Agreed with the faculty\n[door]\ncue = false\nmode = "face"\n'


def test_another_sites_key_is_refused(records, home):
    assert records.key.open(records.key.seal(b"secret", "test"), "test") == b"secret"
    (home / "rollmark.key").write_text("00" * 32)
    with pytest.raises(StorageError, match="is not the key"):
        Records(records.settings).key.seal(b"secret", "test")
