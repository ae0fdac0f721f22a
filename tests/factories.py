from datetime import UTC, datetime

from rollmark.accounts.actor import Actor
from rollmark.records.courses import ensure_course

MONDAY_9AM = datetime(2026, 10, 5, 9, tzinfo=UTC).timestamp()


def operator(records, name="test"):
    """Someone who may do everything, as whoever runs a command may."""
    return Actor(records, name)


def add_students(records, course="CS101", **names):
    """add_students(records, ada="Ada Obi") puts the student with the id "ada" in CS101."""
    with records.writing() as sql:
        ensure_course(records, course)
        for student, name in names.items():
            sql.execute("INSERT OR IGNORE INTO students VALUES (?, ?, NULL)", [student, name])
            sql.execute("INSERT INTO memberships VALUES (?, ?, 0, NULL)", [course, student])
