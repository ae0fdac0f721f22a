"""One run of sync, over every target that is set up."""

import sqlite3
import traceback
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass

from filelock import FileLock, Timeout

from rollmark.errors import InputError, RollmarkError, SyncError
from rollmark.records.database import Records
from rollmark.sync.campus import Faults
from rollmark.sync.cursors import Cursor, forget_sent_edits, load_cursor
from rollmark.sync.status import backlog, target_names
from rollmark.sync.target import Target, explain

WAIT_S = 5  # for a run that is already under way


@dataclass(frozen=True, slots=True)
class SyncOutcome:
    target: str
    marks: int  # that were waiting for it
    notes: list[str]
    error: str | None


def sync(
    records: Records,
    *,
    only: str | None = None,
    again: bool = False,
    dry_run: bool = False,
    faults: Faults = tuple,
) -> Iterator[SyncOutcome]:
    """Visits each target in turn, whatever became of the others. `again` ignores the cursors."""
    names = target_names(records.settings)
    if only and only not in names:
        raise InputError(
            f"No target {only} is set up. This door has: {', '.join(names) or 'none'}."
        )
    with only_sync(records):
        for name in [only] if only else names:
            yield _visit(records, name, again, dry_run, faults)
        if not dry_run:
            forget_sent_edits(records, names)


def only_sync(records: Records) -> AbstractContextManager[object]:
    try:
        return FileLock(records.settings.home / "sync.lock", mode=0o600).acquire(WAIT_S)
    except Timeout:
        raise SyncError("Another sync is still running.") from None


def _visit(records: Records, name: str, again: bool, dry_run: bool, faults: Faults) -> SyncOutcome:
    waiting, problem = backlog(records, name), None
    notes: list[str] = []
    cursor = Cursor(notes={"again": True}) if again else load_cursor(records, name)
    try:
        _target(records, name, faults).sync(records, cursor, notes.append, dry_run=dry_run)
    except (RollmarkError, OSError, sqlite3.Error) as error:
        problem = explain(error)
    except Exception as error:  # noqa: BLE001 - a fault in one target must not hold up the rest
        # Only its kind and place: a library's message may quote a password or a token.
        place = traceback.extract_tb(error.__traceback__)[-1]
        problem = f"Unexpected {type(error).__name__} in {place.name}, line {place.lineno}."
    if not dry_run:
        with records.writing() as sql:
            sql.execute(
                """INSERT INTO sync_targets (name, succeeded_at, error) VALUES (?, ?, ?)
                ON CONFLICT DO UPDATE SET error = excluded.error,
                    succeeded_at = coalesce(excluded.succeeded_at, succeeded_at)""",
                [name, None if problem else records.now(), problem],
            )
    return SyncOutcome(name, waiting, notes, problem)


def _target(records: Records, name: str, faults: Faults) -> Target:
    """Imported here, so that a door loads only the libraries of the targets that it has."""
    settings = records.settings.sync
    if name == "postgresql" and settings.postgresql:
        from rollmark.sync.postgresql.target import PostgresqlTarget

        return PostgresqlTarget(settings.postgresql, faults)
    if name == "moodle" and settings.moodle:
        from rollmark.sync.moodle.target import MoodleTarget

        return MoodleTarget(settings.moodle)
    from rollmark.sync.folder import FolderTarget

    return FolderTarget(settings.folder)
