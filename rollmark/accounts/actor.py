"""Who is acting.

An action is a function whose first parameter is an `Actor`. It checks that they may, does the work
in one transaction and writes the audit entry. Commands, pages and the Python API only call actions.
"""

from dataclasses import dataclass
from typing import Self

from rollmark.records.accounts import Account
from rollmark.records.audit import audit
from rollmark.records.database import Records


@dataclass(frozen=True, slots=True)
class Actor:
    records: Records  # the site that they act on
    name: str  # as the audit trail and the marks give it
    # None for a command, a Python program or Rollmark itself, which can all read the database file.
    account: Account | None = None

    @classmethod
    def of(cls, records: Records, account: Account) -> Self:
        return cls(records, account.name, account)

    @property
    def is_administrator(self) -> bool:
        return self.account is None or self.account.is_administrator

    @property
    def is_office(self) -> bool:
        """Reads every course, records leave, and sees tags and the reasons for leave."""
        return self.account is None or self.account.is_office

    @property
    def teaches(self) -> bool:
        return self.account is None or self.account.teaches

    def audit(
        self, action: str, subject: str = "", *, student: str | None = None, detail: str = ""
    ) -> None:
        audit(self.records, self.name, action, subject, student=student, detail=detail)
