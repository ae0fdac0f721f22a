import json
import shutil
import subprocess

import psycopg
import pytest

from rollmark.errors import SyncError
from rollmark.records.marks import record_attendance
from rollmark.settings import change_settings
from rollmark.sync.postgresql.connection import connect, parameters, value
from tests.sync.campus import add_lecture, error, import_class, synced

pytestmark = pytest.mark.sync


def test_an_owner_sets_up_a_campus_and_revokes_a_door(server, cli, records, home):
    with server.connect() as admin:
        admin.execute("CREATE ROLE keeper LOGIN CREATEROLE")
        admin.execute("CREATE DATABASE uni OWNER keeper")
    url, secret = server.url("uni", "keeper"), home / "b201.password"
    assert "central setup" in cli("central", "add-door", url, "b201", "--password-file", secret).err
    assert not secret.exists()
    assert cli("central", "setup", url).out.startswith("Applied")
    assert cli("central", "setup", url).out == "The schema is up to date.\n"
    assert cli("central", "add-door", url, "b201", "--password-file", secret).code == 0
    assert secret.stat().st_mode & 0o077 == 0
    assert cli("central", "add-door", url, "b201", "--password-file", secret).code == 1

    door = {"url": server.door_url("uni", "uni_door_b201"), "password_file": secret.name}
    change_settings(home, {"site": {"room": "B 2.01"}, "sync": {"postgresql": door}})
    import_class(records)
    assert cli("sync").code == 0
    listed = json.loads(cli("central", "doors", url, "--json").out)
    assert (listed["door"], listed["allowed"], listed["place"]) == ("b201", True, "B 2.01")

    assert cli("central", "revoke-door", url, "b201").code == 0
    import_class(records, course="MA200")
    ran = cli("sync")
    assert ran.code == 1 and ran.err.startswith("Error: postgresql:") and ran.err.count("\n") == 1
    assert (home / "exports/MA200/MA200.xlsx").exists()  # the other target went ahead
    password = secret.read_text().strip()
    assert password not in ran.out + ran.err + (server.folder / "log").read_text()


@pytest.mark.parametrize("role", ["doors", "office"])
def test_neither_a_door_nor_the_office_can_rewrite_history(campus, role):
    campus.central.execute(f"SET ROLE {campus.name}_{role}")
    for statement in (
        "UPDATE marks SET status = 'late'",
        "DELETE FROM marks",
        "DELETE FROM students",
    ):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            campus.central.execute(statement)


def test_a_door_that_is_behind_the_schema_keeps_its_marks_until_it_matches(campus):
    door = campus.door("a")
    campus.central.execute("INSERT INTO migrations VALUES ('9999_future')")
    import_class(door), add_lecture(door)
    record_attendance(door, "week1", "ada", "present", "card")
    assert "newer Rollmark" in error(door) and campus.register() == {}
    campus.central.execute("DELETE FROM migrations WHERE name = '9999_future'")
    synced(door)
    assert campus.register()["week1", "ada"] == "present"


@pytest.mark.parametrize(
    ("url", "mode"),
    [
        ("postgresql://door@db.example.edu/uni", "verify-full"),
        ("postgresql://door@localhost,db.example.edu/uni", "verify-full"),
        ("postgresql://door@localhost/uni?hostaddr=192.0.2.1", "verify-full"),
        ("service=campus", "verify-full"),
        ("postgresql://door@db.example.edu/uni?sslmode=require", "require"),
        ("postgresql://door@127.0.0.1/uni", None),
        ("postgresql://door@[::1]/uni", None),
        ("postgresql:///uni", None),
    ],
)
def test_tls_is_verified_off_loopback(url, mode, monkeypatch):
    for name in ("PGHOST", "PGHOSTADDR", "PGSERVICE"):
        monkeypatch.delenv(name, raising=False)
    assert parameters(url).get("sslmode") == mode


def test_only_the_named_authority_is_trusted(campus, server, tmp_path):
    for name in ("server", "other"):
        command = ["openssl", "req", "-x509", "-nodes", "-subj", "/CN=test", "-days", "2"]
        command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
        command += ["-addext", "subjectAltName=IP:127.0.0.1"]
        command += ["-keyout", tmp_path / f"{name}.key", "-out", tmp_path / f"{name}.crt"]
        subprocess.run(command, check=True, capture_output=True)
    door = campus.door("a")
    password = (door.settings.home / "password").read_text()
    url = door.settings.sync.postgresql.url

    def encrypted(authority):
        with connect(url, password, tmp_path / authority) as central:
            return central.pgconn.ssl_in_use

    with pytest.raises(SyncError, match="does not support SSL"):
        encrypted("server.crt")
    for file in tmp_path.glob("server.*"):
        shutil.chown(shutil.copy(file, server.folder / "data"), server.folder.owner())
    campus.central.execute("ALTER SYSTEM SET ssl = on")
    campus.central.execute("SELECT pg_reload_conf()")
    while value(campus.central, "SHOW ssl") != "on":
        pass
    try:
        assert encrypted("server.crt")
        with pytest.raises(SyncError, match="certificate verify failed"):
            encrypted("other.crt")
    finally:
        campus.central.execute("ALTER SYSTEM RESET ssl")
        campus.central.execute("SELECT pg_reload_conf()")


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://door:hunter2@localhost/uni",
        "postgresql://door:hun/ter2@localhost/uni",
        "postgresql://door:a@hunter2@localhost/uni",
        "postgresql://door:hunter2%@localhost/uni",
        "host=localhost password=hunter2",
    ],
)
def test_a_password_in_an_address_is_refused_and_not_repeated(url):
    with pytest.raises(SyncError) as refused:
        parameters(url)
    assert "ter2" not in str(refused.value)
