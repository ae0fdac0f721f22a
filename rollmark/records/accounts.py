"""Administrators and lecturers, and which courses each may see."""

import hashlib
import threading
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from rollmark.errors import InputError, NotFoundError
from rollmark.records.audit import audit
from rollmark.records.courses import Course, get_course, list_courses
from rollmark.records.database import Records

if TYPE_CHECKING:
    from argon2 import PasswordHasher

Role = Literal["administrator", "lecturer"]
MAX_NAME = 64
MIN_PASSWORD, MAX_PASSWORD = 10, 256

_one_hash_at_a_time = threading.Lock()  # a burst of logins must not take the door's memory


@dataclass(frozen=True, slots=True)
class Account:
    name: str
    role: Role

    @property
    def is_administrator(self) -> bool:
        return self.role == "administrator"


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


def has_accounts(records: Records) -> bool:
    return bool(records.value("SELECT 1 FROM accounts LIMIT 1"))


def list_accounts(records: Records) -> list[Account]:
    rows = records.rows("SELECT name, role FROM accounts ORDER BY folded_name")
    return [Account(*row) for row in rows]


def get_account(records: Records, name: str) -> Account:
    for row in records.rows(
        "SELECT name, role FROM accounts WHERE folded_name = ?", [folded(name)]
    ):
        return Account(*row)
    raise NotFoundError(f"There is no account {name}.")


def add_account(records: Records, name: str, password: str, role: Role, *, who: str) -> Account:
    name = name.strip()
    if not (0 < len(name) <= MAX_NAME and name.isprintable()):
        raise InputError(f"A user name has 1 to {MAX_NAME} printable characters.")
    if folded(name) == "door":
        raise InputError("Marks made by the kiosk are signed “door”. Choose another user name.")
    hashed = _hash(name, password)
    with records.writing() as sql:
        if records.value("SELECT 1 FROM accounts WHERE folded_name = ?", [folded(name)]):
            raise InputError(f"There is already an account {name}.")
        if role != "administrator" and not has_accounts(records):
            raise InputError("The first account must be an administrator.")
        sql.execute("INSERT INTO accounts VALUES (?, ?, ?, ?)", [name, folded(name), role, hashed])
        audit(records, who, f"added an account ({role})", name)
    return Account(name, role)


def remove_account(records: Records, name: str, *, who: str) -> None:
    """Its logins and tokens end with it. Its marks and audit entries stay."""
    with records.writing() as sql:
        account = get_account(records, name)
        if [other for other in list_accounts(records) if other.is_administrator] == [account]:
            raise InputError(f"{account.name} is the only administrator. Add another first.")
        sql.execute("DELETE FROM accounts WHERE name = ?", [account.name])
        audit(records, who, "removed an account", account.name)


def set_password(records: Records, name: str, password: str, *, who: str) -> None:
    """Also logs the account out everywhere, and lifts any wait after wrong passwords."""
    name = get_account(records, name).name
    hashed = _hash(name, password)
    with records.writing() as sql:
        sql.execute("UPDATE accounts SET password_hash = ? WHERE name = ?", [hashed, name])
        sql.execute("DELETE FROM logins WHERE account = ?", [name])
        sql.execute("DELETE FROM failed_logins WHERE name_digest = ?", [digest(folded(name))])
        audit(records, who, "set a password", name)


def password_is_right(records: Records, name: str, password: str) -> bool:
    """Takes as long for an unknown name, so that timing does not tell which names exist."""
    from argon2.exceptions import VerifyMismatchError

    hashed = records.value(
        "SELECT password_hash FROM accounts WHERE folded_name = ?", [folded(name)]
    )
    typed = unicodedata.normalize("NFKC", password)
    with _one_hash_at_a_time:
        if hashed is None:
            _hasher().hash(typed)
            return False
        try:
            return _hasher().verify(hashed, typed)
        except VerifyMismatchError:
            return False


def courses_of(records: Records, account: Account) -> list[Course]:
    if account.is_administrator:
        return list_courses(records)
    rows = records.rows(
        """SELECT c.* FROM account_courses a JOIN courses c ON c.id = a.course
        WHERE a.account = ? ORDER BY c.id""",
        [account.name],
    )
    return [Course(*row) for row in rows]


def may_see_course(records: Records, account: Account, course: str) -> bool:
    sql = "SELECT 1 FROM account_courses WHERE account = ? AND course = ?"
    return account.is_administrator or bool(records.value(sql, [account.name, course]))


def may_see_student(records: Records, account: Account, student: str) -> bool:
    sql = """SELECT 1 FROM memberships m JOIN account_courses a ON a.course = m.course
        WHERE a.account = ? AND m.student = ? LIMIT 1"""
    return account.is_administrator or bool(records.value(sql, [account.name, student]))


def set_courses(records: Records, name: str, courses: Iterable[str], *, who: str) -> None:
    """Gives a lecturer these courses, and no others."""
    with records.writing() as sql:
        account = get_account(records, name)
        if account.is_administrator:
            raise InputError(f"{account.name} is an administrator, and so sees every course.")
        codes = sorted({get_course(records, course).id for course in courses})
        sql.execute("DELETE FROM account_courses WHERE account = ?", [account.name])
        sql.executemany(
            "INSERT INTO account_courses VALUES (?, ?)", [(account.name, code) for code in codes]
        )
        audit(records, who, "set a lecturer's courses", f"{account.name}: {', '.join(codes)}")


def _hasher() -> "PasswordHasher":
    from argon2 import PasswordHasher

    return PasswordHasher(time_cost=3, memory_cost=19 * 1024, parallelism=1)  # Argon2id


def _hash(name: str, password: str) -> str:
    if not MIN_PASSWORD <= len(password) <= MAX_PASSWORD:
        raise InputError(f"A password has {MIN_PASSWORD} to {MAX_PASSWORD} characters.")
    if folded(password) == folded(name) or len(set(password)) < 4:
        raise InputError("That password is too easy to guess. A few unrelated words work well.")
    with _one_hash_at_a_time:
        return _hasher().hash(unicodedata.normalize("NFKC", password))
