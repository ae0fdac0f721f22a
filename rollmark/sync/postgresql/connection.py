"""Reaching the central database, with TLS verified unless it is on this machine."""

import os
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from rollmark.errors import SyncError
from rollmark.sync.target import is_loopback

Central = psycopg.Connection[tuple[Any, ...]]

# A server that has gone quiet is given up within a minute or so; the timer then tries again.
_PATIENCE = {
    "connect_timeout": 10,
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "keepalives_count": 3,
    "tcp_user_timeout": 60_000,
}
_SESSION = """SET search_path = rollmark; SET jit = off; SET lock_timeout = '60s';
    SET statement_timeout = '10min'; SET idle_in_transaction_session_timeout = '60s';
    SET default_transaction_isolation = 'read committed'"""


def parameters(url: str, ca_file: Path | None = None) -> dict[str, Any]:
    try:
        given = conninfo_to_dict(url)
    except psycopg.Error:  # its message would quote the address, with any password in it
        raise SyncError("A database address looks like postgresql://role@host/database.") from None
    # An unescaped / or @ in a password leaves parts of it in other fields.
    if {"password", "sslpassword"} & set(given) or any(
        "@" in str(given.get(name, "")) for name in ("host", "port", "dbname")
    ):
        raise SyncError("Leave the password out of the database address; it belongs in a file.")
    hosts = str(
        given.get("hostaddr") or os.environ.get("PGHOSTADDR")
        or given.get("host") or os.environ.get("PGHOST", "")
    )  # fmt: skip
    local = "service" not in given and "PGSERVICE" not in os.environ
    local &= all(host[:1] in ("", "/") or is_loopback(host) for host in hosts.split(","))
    chosen = {**_PATIENCE, "client_encoding": "utf8", "application_name": "rollmark", **given}
    if ca_file or not local:
        chosen.setdefault("sslmode", "verify-full")
    if str(chosen.get("sslmode")).startswith("verify"):
        system = ssl.get_default_verify_paths().cafile or "system"
        chosen.setdefault("sslrootcert", str(ca_file or system))
    return chosen


@contextmanager
def connect(
    url: str, password: str | None = None, ca_file: Path | None = None
) -> Iterator[Central]:
    """Every statement commits by itself, unless it is inside `transaction()`."""
    try:
        chosen = parameters(url, ca_file)
        with psycopg.connect(autocommit=True, password=password, **chosen) as central:
            central.execute(_SESSION)
            yield central
    except psycopg.Error as error:
        cause = error.diag.message_primary or str(error).partition("\n")[0]
        raise SyncError(f"{cause.rstrip('.')}.") from error


def value(central: Central, query: str, arguments: Any = None) -> Any:
    """The first column of the first row, or None."""
    row = central.execute(query, arguments).fetchone()
    return row[0] if row else None


@contextmanager
def one_door_at_a_time(central: Central) -> Iterator[None]:
    """A transaction for rows that other doors write in another order, which could deadlock."""
    with central.transaction():
        central.execute("SELECT pg_advisory_xact_lock('rollmark.applied_edits'::regclass::int8)")
        central.execute("SET LOCAL rollmark.at_door = on")
        yield
