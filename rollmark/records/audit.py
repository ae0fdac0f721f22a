"""Who did what, for everything that the mark log does not already say."""

from rollmark.records.database import Records


def audit(records: Records, who: str, action: str, subject: str = "") -> None:
    with records.writing() as sql:
        sql.execute(
            "INSERT INTO audit (at, who, action, subject) VALUES (?, ?, ?, ?)",
            [records.now(), who, action, subject],
        )
