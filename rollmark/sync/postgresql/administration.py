"""What the database's owner does: migrate the schema, and give and take away doors' roles."""

import re
import secrets
from pathlib import Path

from psycopg import sql

from rollmark.errors import InputError, NotFoundError, SyncError
from rollmark.sync.postgresql.connection import Central, value

SCRIPTS = sorted(Path(__file__).with_name("schema").glob("*.sql"))
MAX_ROLE_BYTES = 63  # PostgreSQL would silently cut a longer name


def _unapplied(central: Central) -> list[Path]:
    if not value(central, "SELECT to_regclass('rollmark.migrations')"):
        return SCRIPTS
    applied = {name for (name,) in central.execute("SELECT name FROM migrations")}
    if applied - {script.stem for script in SCRIPTS}:
        raise SyncError("The central database was set up by a newer Rollmark. Upgrade this one.")
    return [script for script in SCRIPTS if script.stem not in applied]


def require_current(central: Central) -> None:
    if _unapplied(central):
        raise SyncError("The central schema is missing or old. Run `rollmark central setup`.")


def migrate(central: Central) -> list[str]:
    """Applies what is missing, all or nothing, and returns its names."""
    if value(central, "SHOW server_encoding") != "UTF8":
        raise SyncError("The central database must be created with the encoding UTF8.")
    with central.transaction():
        central.execute(
            """SET LOCAL statement_timeout = 0;
            CREATE SCHEMA IF NOT EXISTS rollmark;
            CREATE TABLE IF NOT EXISTS migrations (
                name text PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now());
            LOCK TABLE migrations"""
        )
        scripts = _unapplied(central)
        for script in scripts:
            central.execute(script.read_bytes())
            central.execute("INSERT INTO migrations VALUES (%s)", [script.stem])
    return [script.stem for script in scripts]


def door_role(central: Central, door: str) -> str:
    role = f"{central.info.dbname}_door_{door}"
    if not re.fullmatch("[a-z0-9_]+", door) or len(role.encode()) > MAX_ROLE_BYTES:
        raise InputError("A door's name is short, of small letters, digits and _, such as b201.")
    return role


def door_name(central: Central, role: str) -> str:
    return role.removeprefix(f"{central.info.dbname}_door_")


def add_door(central: Central, door: str, *, office: bool = False) -> str:
    """Makes the door's role, or renews it, and returns its new password."""
    require_current(central)
    role, password = door_role(central, door), secrets.token_urlsafe(32)
    # Hashed here, so that the password cannot reach the server's log.
    hashed = central.pgconn.encrypt_password(password.encode(), role.encode(), b"scram-sha-256")
    verb = "ALTER" if _exists(central, role) else "CREATE"
    keeping = "GRANT {keepers} TO {role}" if office else "REVOKE {keepers} FROM {role}"
    central.execute(
        sql.SQL(
            "{verb} ROLE {role} LOGIN PASSWORD {hashed}; GRANT {doors} TO {role};" + keeping
        ).format(
            verb=sql.SQL(verb),
            role=sql.Identifier(role),
            hashed=hashed.decode(),
            doors=sql.Identifier(f"{central.info.dbname}_doors"),
            keepers=sql.Identifier(f"{central.info.dbname}_keepers"),
        )
    )
    return password


def require_door(central: Central, door: str) -> str:
    """Returns its role."""
    role = door_role(central, door)
    if not _exists(central, role):
        raise NotFoundError(f"There is no door {door}.")
    return role


def revoke_door(central: Central, door: str) -> None:
    """Its marks stay. A connection that it has open loses its rights too."""
    require_current(central)
    central.execute("SELECT shut_out(%s)", [require_door(central, door)])


def _exists(central: Central, role: str) -> bool:
    return bool(value(central, "SELECT 1 FROM pg_roles WHERE rolname = %s", [role]))
