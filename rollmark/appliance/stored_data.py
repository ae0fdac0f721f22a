"""The doctor's thorough checks of what is stored: the database, its key and the templates."""

import os
import sqlite3
import time
from collections.abc import Iterator

from rollmark.appliance import health
from rollmark.appliance.health import HealthCheck
from rollmark.errors import RollmarkError
from rollmark.records.database import Records, integrity_problem
from rollmark.records.marks import count_marks
from rollmark.records.sealing import key_path


def database(records: Records) -> Iterator[HealthCheck]:
    try:
        if problem := integrity_problem(records.connection):
            raise sqlite3.DatabaseError(problem)
        records.set_fact("examined_at", str(time.time()))  # proves that a write reaches the disk
        marks = count_marks(records)
    except (sqlite3.Error, RollmarkError) as error:
        yield health.storage(str(error))
    else:
        yield HealthCheck(
            "database", "ok", f"{records.path} is sound and writable. Marks: {marks:,}."
        )


def key(records: Records) -> Iterator[HealthCheck]:
    path = key_path(records.settings)
    if records.fact("key") is None:
        yield HealthCheck("key", "ok", "Nothing has been sealed yet.")
        return
    detail = f"{path} ({records.key.fingerprint}) fits the database."
    if os.name == "posix" and path.stat().st_mode & 0o007:
        yield HealthCheck("key", "warning", f"Every account can read {path}.", f"chmod 600 {path}")
    else:
        yield HealthCheck("key", "ok", detail)


def templates(records: Records) -> Iterator[HealthCheck]:
    """How enrolments stand: their weights, their terms, and ids that may be two people's."""
    yield from health.templates(records)
    yield from health.expiry(records)
    yield from health.conflicts(records)
