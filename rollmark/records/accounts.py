"""Accounts, and the courses that each lecturer was given."""

import hashlib
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from rollmark.errors import NotFoundError
from rollmark.records.access_changes import log_change
from rollmark.records.courses import Course
from rollmark.records.database import IN_LIST, Records, as_list

Role = Literal["administrator", "office", "lecturer"]

_HAD_ACCOUNTS = "had accounts"
_SELECT = "SELECT name, role, manages_shared_students FROM accounts"


@dataclass(frozen=True, slots=True)
class Account:
    name: str
    role: Role
    manages_shared_students: bool = False

    @property
    def is_administrator(self) -> bool:
        return self.role == "administrator"

    @property
    def is_office(self) -> bool:
        """Whether it has the office's powers, as an administrator does too."""
        return self.role != "lecturer"

    @property
    def teaches(self) -> bool:
        """Whether it may change the courses that it sees, and see their biometric data."""
        return self.role != "office"


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


def has_accounts(records: Records) -> bool:
    return bool(records.value("SELECT 1 FROM accounts LIMIT 1"))


def has_had_accounts(records: Records) -> bool:
    """Another door may remove the last one, which must not open the first run to a passer-by."""
    return has_accounts(records) or bool(records.fact(_HAD_ACCOUNTS))


def is_from_office(records: Records, name: str) -> bool:
    return bool(records.value("SELECT from_office FROM accounts WHERE name = ?", [name]))


def all_accounts(records: Records) -> list[Account]:
    rows = records.rows(f"{_SELECT} ORDER BY folded_name")
    return [Account(name, role, bool(manages)) for name, role, manages in rows]


def find_account(records: Records, name: str) -> Account | None:
    for found, role, manages in records.rows(f"{_SELECT} WHERE folded_name = ?", [folded(name)]):
        return Account(found, role, bool(manages))
    return None


def get_account(records: Records, name: str) -> Account:
    if account := find_account(records, name):
        return account
    raise NotFoundError(f"There is no account {name}.")


def insert_account(records: Records, account: Account, password_hash: str) -> None:
    with records.writing() as sql:
        sql.execute(
            """INSERT INTO accounts (name, folded_name, role, password_hash, password_set_at,
                rights_set_at) VALUES (?1, ?2, ?3, ?4, ?5, ?5)""",
            [account.name, folded(account.name), account.role, password_hash, records.now()],
        )


def delete_account(records: Records, name: str) -> None:
    with records.writing() as sql:
        sql.execute("DELETE FROM accounts WHERE name = ?", [name])
        log_change(records, "account", name, records.now())
        records.set_fact(_HAD_ACCOUNTS, "yes")


def password_hash(records: Records, name: str) -> str | None:
    sql = "SELECT password_hash FROM accounts WHERE folded_name = ?"
    hashed: str | None = records.value(sql, [folded(name)])
    return hashed


def replace_password(records: Records, name: str, hashed: str) -> None:
    """Also ends the account's logins and tokens, which whoever knew the old one may hold."""
    with records.writing() as sql:
        sql.execute(
            f"UPDATE accounts SET password_hash = ?, {_now('password_set_at')} WHERE name = ?",
            [hashed, records.now(), name],
        )
        sql.execute("DELETE FROM logins WHERE account = ?", [name])
        sql.execute("DELETE FROM api_tokens WHERE account = ?", [name])


def save_permission(records: Records, name: str, manages_shared_students: bool) -> None:
    with records.writing() as sql:
        sql.execute(
            f"""UPDATE accounts SET manages_shared_students = ?, {_now("rights_set_at")}
            WHERE name = ?""",
            [manages_shared_students, records.now(), name],
        )


def _now(column: str) -> str:
    """An assignment in SQL that takes the time. It never goes back, whatever the clock says."""
    return f"{column} = max(?, {column} + 0.001)"


def given_courses(records: Records, name: str) -> list[Course]:
    rows = records.rows(
        """SELECT c.* FROM account_courses a JOIN courses c ON c.id = a.course
        WHERE a.account = ? ORDER BY c.id""",
        [name],
    )
    return [Course(*row) for row in rows]


def was_given(records: Records, name: str, course: str) -> bool:
    sql = "SELECT 1 FROM account_courses WHERE account = ? AND course = ?"
    return bool(records.value(sql, [name, course]))


def save_given_courses(records: Records, name: str, courses: Iterable[str]) -> None:
    with records.writing() as sql:
        old, new = {course.id for course in given_courses(records, name)}, set(courses)
        sql.executemany(
            "DELETE FROM account_courses WHERE account = ? AND course = ?",
            [(name, course) for course in old - new],
        )
        sql.executemany("INSERT INTO account_courses VALUES (?, ?)", [(name, c) for c in new - old])
        if old != new:
            update = f"UPDATE accounts SET {_now('rights_set_at')} WHERE name = ?"
            sql.execute(update, [records.now(), name])


def taught_students(records: Records, name: str, among: Iterable[str] | None) -> dict[str, bool]:
    """Those now in the account's courses, each with whether they were ever in any other course."""
    rows = records.rows(
        f"""SELECT m.student, max(a.course IS NULL) FROM memberships m
        LEFT JOIN account_courses a ON a.course = m.course AND a.account = ?
        {"" if among is None else f"WHERE m.student {IN_LIST}"}
        GROUP BY m.student HAVING max(a.course IS NOT NULL AND m.left_at IS NULL)""",
        [name] if among is None else [name, as_list(among)],
    )
    return {student: bool(shared) for student, shared in rows}
