"""Who is logged in, and how often a password may be tried.

Times here are the system's own, not the register's clock, which the demo winds forward.
"""

import math
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass

from rollmark.errors import InputError, StorageError
from rollmark.records.accounts import Account, digest, folded, get_account, password_is_right
from rollmark.records.audit import audit
from rollmark.records.database import Records

LIFETIME_S = 12 * 3600
SEEN_EVERY_S = 15  # activity is written no oftener than this
WINDOW_S = 15 * 60
# Wrong passwords allowed within the window. The first is for one address, so that a prankster
# at the kiosk does not lock the lecturer's phone out.
TRIES_AT_ONE_NAME = 5
TRIES_FROM_ONE_ADDRESS = 20
TRIES_FROM_ANYWHERE = 50


class WrongPasswordError(InputError):
    """The name and the password do not belong together."""


class ThrottledError(InputError):
    """Too many wrong passwords lately; this one was not looked at."""


@dataclass(frozen=True, slots=True)
class Login:
    digest: str
    account: Account
    csrf: str
    idle_s: float
    seen_at: float


def authenticate(records: Records, name: str, password: str, address: str) -> Account:
    values = {"name": digest(folded(name)), "address": address, "now": time.time()}
    # Counted before it is checked, so that tries sent all at once cannot outrun the count.
    with records.writing() as sql:
        sql.execute(f"DELETE FROM failed_logins WHERE abs(:now - at) > {WINDOW_S}", values)
        for chosen, allowed in (
            ("name_digest = :name AND address = :address", TRIES_AT_ONE_NAME),
            ("address = :address", TRIES_FROM_ONE_ADDRESS),
            ("name_digest = :name", TRIES_FROM_ANYWHERE),
        ):
            counted = f"SELECT count(*), min(at) + {WINDOW_S} - :now FROM failed_logins"
            tries, wait_s = records.rows(f"{counted} WHERE {chosen}", values)[0]
            if tries >= allowed:
                raise ThrottledError(
                    f"Too many wrong passwords. Try again in {math.ceil(wait_s / 60)} min."
                )
        sql.execute("INSERT INTO failed_logins VALUES (:name, :address, :now)", values)
    if not password_is_right(records, name, password):
        known = records.value("SELECT name FROM accounts WHERE folded_name = ?", [folded(name)])
        audit(records, known or "(unknown name)", "gave a wrong password", address)
        raise WrongPasswordError("The user name or the password is wrong.")
    with records.writing() as sql:
        sql.execute(
            "DELETE FROM failed_logins WHERE name_digest = :name AND address = :address", values
        )
    return get_account(records, name)


def start_login(records: Records, account: Account, address: str, idle_s: float) -> str:
    """Returns the secret for the browser's cookie."""
    secret, now = secrets.token_urlsafe(32), time.time()
    with records.writing() as sql:
        sql.execute("DELETE FROM logins WHERE abs(? - started_at) > ?", [now, LIFETIME_S])
        sql.execute(
            "INSERT INTO logins VALUES (?, ?, ?, ?, ?, ?)",
            [digest(secret), account.name, secrets.token_urlsafe(24), idle_s, now, now],
        )
        audit(records, account.name, "logged in", address)
    return secret


def find_login(records: Records, secret: str) -> Login | None:
    rows = records.rows(
        """SELECT l.*, a.role FROM logins l JOIN accounts a ON a.name = l.account
        WHERE digest = :digest AND abs(:now - seen_at) < idle_s
            AND abs(:now - started_at) < :lifetime""",
        {"digest": digest(secret), "now": time.time(), "lifetime": LIFETIME_S},
    )
    for row in rows:
        account = Account(row["account"], row["role"])
        return Login(row["digest"], account, row["csrf"], row["idle_s"], row["seen_at"])
    return None


def note_activity(records: Records, login: Login) -> None:
    if abs(time.time() - login.seen_at) > SEEN_EVERY_S:
        # On a full disk the lecturer must still reach the page that says so.
        with suppress(StorageError), records.writing() as sql:
            sql.execute(
                "UPDATE logins SET seen_at = ? WHERE digest = ?", [time.time(), login.digest]
            )


def end_login(records: Records, login: Login) -> None:
    with records.writing() as sql:
        sql.execute("DELETE FROM logins WHERE digest = ?", [login.digest])
