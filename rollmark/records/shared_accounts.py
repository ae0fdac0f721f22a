"""Accounts as they travel between doors."""

import json
from collections import defaultdict

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

from rollmark.records import accounts
from rollmark.records.access_changes import Version, versions
from rollmark.records.accounts import Account, Role, folded
from rollmark.records.course_moves import latest_code
from rollmark.records.courses import find_course
from rollmark.records.database import Records


class SharedAccount(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    role: Role
    # Another door must not be able to make a login here take all the memory.
    password_hash: str = Field(pattern=r"^\$argon2id\$v=19\$m=\d{1,5},t=\d,p=\d\$")
    password_set_at: FiniteFloat
    courses: tuple[str, ...]
    manages_shared_students: bool
    rights_set_at: FiniteFloat


def account_versions(records: Records) -> defaultdict[str, Version]:
    """By folded name, since two doors may spell one name differently."""
    found: defaultdict[str, Version] = defaultdict(Version)
    for name, version in versions(records, "account").items():
        both = found[folded(name)]
        both.changes |= version.changes
        both.at = max(both.at, version.at)
    return found


def shared_account(records: Records, name: str) -> SharedAccount | None:
    for row in records.rows("SELECT * FROM accounts WHERE folded_name = ?", [folded(name)]):
        given = {course.id for course in accounts.given_courses(records, row["name"])}
        courses = sorted(given.union(json.loads(row["courses_elsewhere"])))
        return SharedAccount(**dict(row), courses=tuple(courses))
    return None


def put_account(
    records: Records, name: str, wanted: SharedAccount | None, *, from_office: bool
) -> bool:
    """Logs no change to it, as this is another door's. Returns whether it differs for it."""
    with records.writing() as sql:
        last = records.value("SELECT coalesce(max(rowid), 0) FROM access_changes")
        old = shared_account(records, name)
        if wanted:
            _save(records, old, wanted, from_office)
        elif old:
            accounts.delete_account(records, old.name)
        sql.execute("DELETE FROM access_changes WHERE rowid > ? AND kind = 'account'", [last])
        return shared_account(records, name) != old


def _save(
    records: Records, old: SharedAccount | None, new: SharedAccount, from_office: bool
) -> None:
    name = (old or new).name
    if old is None:
        accounts.insert_account(records, Account(name, new.role), new.password_hash)
    elif (old.password_hash, old.role) != (new.password_hash, new.role):
        accounts.replace_password(records, name, new.password_hash)
    codes = {latest_code(records, code) for code in new.courses}
    here = {code for code in codes if find_course(records, code)}
    accounts.save_given_courses(records, name, here)
    records.connection.execute(
        """UPDATE accounts SET role = :role, manages_shared_students = :manages_shared_students,
            password_set_at = :password_set_at, rights_set_at = :rights_set_at,
            from_office = :from_office, courses_elsewhere = :elsewhere WHERE name = :name""",
        new.model_dump()
        | {"name": name, "from_office": from_office, "elsewhere": json.dumps(sorted(codes - here))},
    )
