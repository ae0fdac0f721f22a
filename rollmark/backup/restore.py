"""Puts a backup in place of the database, without undoing an erasure or losing a later mark."""

import json
import secrets
import sqlite3
import tempfile
import tomllib
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rollmark.atomic import replacing
from rollmark.backup.copies import back_up, backup_folder, reading, verify_backup
from rollmark.errors import InputError, StorageError
from rollmark.records import consents
from rollmark.records.audit import audit
from rollmark.records.database import FILE_NAME, Records
from rollmark.records.marks import COLUMNS, Mark, store_marks
from rollmark.records.sealing import Key, key_path
from rollmark.settings import FILE_NAME as SETTINGS_FILE
from rollmark.settings import Settings, change_settings

REPLACED = "replaced"  # the folder for databases that a restore took the place of


@dataclass(slots=True)
class Restored:
    marks: int  # in the backup
    later_marks: int = 0  # kept from the database that it replaced
    erased: int = 0  # templates left out
    damaged: bool = False  # the database that it replaced could not be read in full
    set_aside: list[Path] = field(default_factory=list)


def restore(settings: Settings, file: Path, *, key: Path | None = None, who: str) -> Restored:
    """Nothing changes until the backup and the key have passed their checks."""
    restored = Restored(marks=verify_backup(file))
    live = settings.home / FILE_NAME
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".restore", dir=settings.home) as folder:
        with reading(file) as backup, closing(sqlite3.connect(Path(folder, FILE_NAME))) as copy:
            backup.backup(copy)
            copy.executescript("PRAGMA user_version = 0; PRAGMA journal_mode = WAL")
        with closing(Records(settings.model_copy(update={"home": Path(folder)}))) as staged:
            secret = _checked_key(staged, key or key_path(settings), given=key is not None)
            _refuse_if_open(live)
            folders = [file.parent, backup_folder(settings), settings.home / REPLACED]
            _catch_up(staged, live, folders, restored)
            saved_settings = json.loads(staged.fact("settings") or "{}")
            with staged.writing() as sql:
                sql.execute("DELETE FROM site WHERE name = 'settings'")
                # Under its old id the door would number new marks as it numbered lost ones.
                staged.set_fact("door", secrets.token_hex(8))
                audit(staged, who, "restored a backup", file.name)
        _set_aside(settings, live, restored)
        _refuse_if_open(live)
        if secret:
            restored.set_aside += _install_key(key_path(settings), secret)
        with replacing(live, private=True) as scratch:
            staged.path.chmod(0o600)
            staged.path.replace(scratch)
            for leftover in ("-wal", "-shm"):
                Path(f"{live}{leftover}").unlink(missing_ok=True)
    _add_settings(settings.home, saved_settings)
    return restored


def _checked_key(staged: Records, path: Path, *, given: bool) -> bytes | None:
    fingerprint = staged.fact("key")
    if fingerprint is None:  # nothing had been sealed yet
        return None
    if not (path.exists() and Key(path).fingerprint == fingerprint):
        problem = f"{path} is not" if given else "This machine does not have"
        raise InputError(
            f"{problem} the key that this backup was sealed with. "
            "Give the kept rollmark.key with --key. Nothing was changed."
        )
    return path.read_bytes()


def _refuse_if_open(live: Path) -> None:
    """A program that has the database open would go on writing to the replaced file."""
    if not live.exists():
        return
    try:
        with closing(sqlite3.connect(live, timeout=1)) as probe:
            probe.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
    except sqlite3.DatabaseError as error:  # any other means damage, which a restore is for
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise StorageError(
                "The database is in use. Stop the door first (on an installed kiosk: "
                "sudo systemctl stop rollmark). Nothing was changed."
            ) from None


def _catch_up(staged: Records, live: Path, folders: list[Path], restored: Restored) -> None:
    """Applies later erasures, withdrawals and marks from the old database and other backups."""
    others = {file for folder in folders for file in folder.glob("*.db")} - {live}
    own = f"rollmark-{staged.fact('backup_name')}-"
    ordered = sorted(others, key=lambda file: (file.name.startswith(own), file.name), reverse=True)
    withdrawals_known = False
    for source in (live, *ordered):
        with suppress(sqlite3.DatabaseError), reading(source) as other:
            restored.erased += _apply_erasures(staged, other)
            name = _salvaged(other, "SELECT value FROM site WHERE name = 'backup_name'")
            if name == [(staged.fact("backup_name"),)]:
                if source == live:
                    restored.later_marks = _keep_later_marks(staged, other)
                if not withdrawals_known:
                    _apply_withdrawals(staged, other)
                    withdrawals_known = True


def _salvaged(other: sqlite3.Connection, query: str, *parameters: object) -> list[tuple[Any, ...]]:
    """The rows that come before any damage."""
    rows: list[tuple[Any, ...]] = []
    with suppress(sqlite3.DatabaseError):
        rows.extend(other.execute(query, parameters))
    return rows


def _apply_erasures(staged: Records, other: sqlite3.Connection) -> int:
    """An erasure names one enrolment, so it is right to apply it whichever door logged it."""
    erasures = _salvaged(other, "SELECT enrolment, student, kind, reason, who, at FROM erasures")
    with staged.writing() as sql:
        sql.executemany(
            """INSERT OR IGNORE INTO erasures (enrolment, student, kind, reason, who, at)
            SELECT ?1, ?2, ?3, ?4, ?5, ?6 WHERE ?2 IN (SELECT id FROM students)""",
            erasures,
        )
        erased = "DELETE FROM templates WHERE enrolment IN (SELECT enrolment FROM erasures)"
        return sql.execute(erased).rowcount


def _apply_withdrawals(staged: Records, other: sqlite3.Connection) -> None:
    """Replays withdrawals too, since one from class photos erases no template."""
    withdrawals = other.execute(f"{consents.IN_FORCE} AND NOT given").fetchall()
    shared = "SELECT id, student, purpose FROM sync_withdrawals"
    known = [*staged.connection.execute(shared), *other.execute(shared)]
    with staged.writing() as sql:
        sql.executemany(
            f"""INSERT INTO consents ({consents.COLUMNS}) SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7
            WHERE ?1 IN (SELECT id FROM students) AND NOT EXISTS (SELECT 1 FROM consents
                WHERE student = ?1 AND purpose = ?2 AND NOT given AND at = ?7)""",
            withdrawals,
        )
        # Under the new id that a trigger gave it, a withdrawal would reach other doors a second
        # time, and erase what the student has enrolled there since.
        sql.execute("DELETE FROM sync_withdrawals")
        sql.executemany("INSERT OR IGNORE INTO sync_withdrawals VALUES (?, ?, ?)", known)


def _keep_later_marks(staged: Records, other: sqlite3.Connection) -> int:
    known = {row[0] for row in staged.rows("SELECT id FROM marks")}
    # Newest first, so that damage to what the backup already has hides none of them.
    rows = _salvaged(other, f"SELECT {COLUMNS} FROM marks ORDER BY n DESC")
    marks = [Mark(*row) for row in reversed(rows) if row[0] not in known]
    lectures = json.dumps(list({mark.lecture for mark in marks}))
    students = json.dumps(list({mark.student for mark in marks}))
    listed = "IN (SELECT value FROM json_each(?1))"
    merged = f"lectures WHERE counts_as IN (SELECT counts_as FROM lectures WHERE id {listed})"
    with staged.writing() as sql:
        for table, chosen, ids in (
            ("courses", f"courses WHERE id IN (SELECT course FROM {merged})", lectures),
            ("lectures", merged, lectures),
            ("students", f"students WHERE id {listed}", students),
        ):
            for row in _salvaged(other, f"SELECT * FROM {chosen}", ids):
                with suppress(sqlite3.IntegrityError):  # it is here already, or its course is lost
                    sql.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
        taken = _salvaged(other, f"SELECT id FROM lectures WHERE taken AND id {listed}", lectures)
        sql.executemany("UPDATE lectures SET taken = 1 WHERE id = ?", taken)
        # A mark whose lecture or student lay in a damaged part has nowhere to go.
        found = {row[0] for row in sql.execute("SELECT id FROM lectures")}
        named = {row[0] for row in sql.execute("SELECT id FROM students")}
        return store_marks(staged, (m for m in marks if m.lecture in found and m.student in named))


def _set_aside(settings: Settings, live: Path, restored: Restored) -> None:
    """Keeps the replaced database as a backup or, if it cannot be read, as the file that it is."""
    if not live.exists():
        return
    try:
        with closing(Records(settings)) as replaced:
            if replaced.value("SELECT 1 FROM students"):
                restored.set_aside.append(back_up(replaced, settings.home / REPLACED))
    except StorageError:
        kept = settings.home / REPLACED / f"unreadable-{secrets.token_hex(4)}.db"
        kept.parent.mkdir(mode=0o700, exist_ok=True)
        kept.hardlink_to(live)
        with suppress(FileNotFoundError):
            Path(f"{kept}-wal").hardlink_to(f"{live}-wal")
        restored.set_aside.append(kept)
        restored.damaged = True


def _install_key(path: Path, secret: bytes) -> list[Path]:
    kept = []
    if path.exists():
        if path.read_bytes().split() == secret.split():
            return []
        kept.append(path.with_name(f"{path.name}.replaced-{secrets.token_hex(4)}"))
        kept[0].hardlink_to(path)
    with replacing(path, private=True) as scratch:
        scratch.write_bytes(secret)
    return kept


def _add_settings(home: Path, saved: dict[str, dict[str, Any]]) -> None:
    """Whatever is already set on this machine stays."""
    file = home / SETTINGS_FILE
    present = tomllib.loads(file.read_text(encoding="utf-8-sig")) if file.exists() else {}
    missing = {
        table: {name: value for name, value in values.items() if name not in present.get(table, {})}
        for table, values in saved.items()
    }
    if any(missing.values()):
        change_settings(home, missing)
