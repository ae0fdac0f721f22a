"""Logins, and the wrong passwords of the last while."""

from dataclasses import dataclass

from rollmark.records.accounts import Account, digest, folded, get_account
from rollmark.records.database import Records


@dataclass(frozen=True, slots=True)
class Login:
    digest: str
    account: Account
    csrf: str
    idle_s: float
    seen_at: float
    started_at: float


@dataclass(frozen=True, slots=True)
class Failure:
    same_name: bool
    address: str
    at: float


def insert_login(records: Records, login: Login, lifetime_s: float) -> None:
    """Also deletes the logins that are past their lifetime."""
    now = login.started_at
    with records.writing() as sql:
        sql.execute("DELETE FROM logins WHERE abs(? - started_at) > ?", [now, lifetime_s])
        sql.execute(
            "INSERT INTO logins VALUES (?, ?, ?, ?, ?, ?)",
            [login.digest, login.account.name, login.csrf, login.idle_s, now, login.seen_at],
        )


def stored_login(records: Records, secret: str) -> Login | None:
    sql = "SELECT digest, account, csrf, idle_s, seen_at, started_at FROM logins WHERE digest = ?"
    for row in records.rows(sql, [digest(secret)]):
        return Login(row[0], get_account(records, row[1]), *row[2:])
    return None


def save_activity(records: Records, login: Login, at: float) -> None:
    with records.writing() as sql:
        sql.execute("UPDATE logins SET seen_at = ? WHERE digest = ?", [at, login.digest])


def delete_login(records: Records, login: Login) -> None:
    with records.writing() as sql:
        sql.execute("DELETE FROM logins WHERE digest = ?", [login.digest])


def recent_failures(
    records: Records, name: str, address: str, now: float, window_s: float
) -> list[Failure]:
    """Those for this name or from this address, oldest first. Older ones are deleted."""
    with records.writing() as sql:
        sql.execute("DELETE FROM failed_logins WHERE abs(? - at) > ?", [now, window_s])
        rows = records.rows(
            """SELECT name_digest = :name, address, at FROM failed_logins
            WHERE name_digest = :name OR address = :address ORDER BY at""",
            {"name": digest(folded(name)), "address": address},
        )
    return [Failure(*row) for row in rows]


def insert_failure(records: Records, name: str, address: str, at: float) -> None:
    with records.writing() as sql:
        sql.execute(
            "INSERT INTO failed_logins VALUES (?, ?, ?)", [digest(folded(name)), address, at]
        )


def delete_failures(records: Records, name: str | None = None, address: str | None = None) -> None:
    """Of that name and address; without either, of any."""
    with records.writing() as sql:
        sql.execute(
            """DELETE FROM failed_logins
            WHERE name_digest = coalesce(?, name_digest) AND address = coalesce(?, address)""",
            [None if name is None else digest(folded(name)), address],
        )
