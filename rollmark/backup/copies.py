"""Backups: single SQLite files, made while the door works, checked, and rotated."""

import json
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import Timeout

from rollmark.atomic import replacing
from rollmark.enrollment.withdrawals import keep_ledger
from rollmark.errors import InputError, StorageError
from rollmark.records.database import Records, integrity_problem
from rollmark.records.home import backup_folder, copying_lock, note_scratch_folder, sweep
from rollmark.records.identity import former_backup_names
from rollmark.records.times import iso_utc
from rollmark.settings import Settings

# The others describe one machine, and a camera's address may hold a password.
PORTABLE_SETTINGS = {"site", "door", "face", "privacy", "sync", "backup"}

_HEADER_BYTES = 100
_CHECKSUM_AT = 60  # the header's user_version, which SQLite leaves to the application


def list_backups(records: Records, folder: Path | None = None) -> list[Path]:
    """This kiosk's, oldest first. They are numbered, because its clock may have been wrong."""
    folder = folder or backup_folder(records.settings)
    return _named(folder, str(records.fact("backup_name")))


def _named(folder: Path, name: str) -> list[Path]:
    return sorted(folder.glob(f"rollmark-{name}-{'[0-9]' * 6}-*.db"))


@contextmanager
def copying(settings: Settings) -> Iterator[None]:
    """One backup or restore at a time."""
    try:
        lock = copying_lock(settings, wait_s=60).acquire()
    except Timeout:
        raise StorageError("Another backup or restore is still running.") from None
    with lock:
        yield


def back_up(records: Records, folder: Path | None = None) -> Path:
    """Adds a backup to the folder and, once it has passed its checks, drops the oldest."""
    if folder is None:
        folder = backup_folder(records.settings)
        if records.settings.backup.folder and not folder.is_dir():
            raise InputError(f"The backup folder {folder} does not exist. Is its disk mounted?")
    with _backing_up(records, folder):
        return add_to_folder(records, folder)


def add_to_folder(records: Records, folder: Path) -> Path:
    """The caller is `copying`."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    earlier = list_backups(records, folder)
    number = int(earlier[-1].name.split("-")[2]) + 1 if earlier else 1
    day = iso_utc(records.now())[:10]
    file = folder / f"rollmark-{records.fact('backup_name')}-{number:06}-{day}.db"
    _write(records, file)
    # Anywhere else, those under a former name may be the work of the kiosk that this is a copy of.
    if folder.resolve().is_relative_to(records.settings.home.resolve()):
        earlier[:0] = (old for name in former_backup_names(records) for old in _named(folder, name))
    for old in [*earlier, file][: -records.settings.backup.keep]:
        old.unlink()
    return file


def write_backup(records: Records, file: Path) -> None:
    if file.resolve() == records.path.resolve():
        raise InputError(f"{file} is the database itself.")
    with _backing_up(records, file.parent):
        _write(records, file)


@contextmanager
def _backing_up(records: Records, folder: Path) -> Iterator[None]:
    """Clears away what a killed run left, and sees to it that the next one can do the same."""
    settings, kiosk = records.settings, records.fact("backup_name")
    with copying(settings):
        sweep(settings, kiosk, folder)
        keep_ledger(records)
        note_scratch_folder(settings, folder)
        try:
            yield
        finally:
            sweep(settings, kiosk)


def _write(records: Records, file: Path) -> None:
    """Leaves out pictures, all that awaits review, logins and stations. The key was never in it."""
    settings = records.settings.model_dump(
        mode="json", include=PORTABLE_SETTINGS, exclude_unset=True, exclude_none=True
    )
    kiosk = records.fact("backup_name")
    try:
        # The stage has no name on disk, so pictures reach neither the target nor a leftover file.
        with closing(sqlite3.connect("", isolation_level=None)) as stage:
            records.connection.backup(stage)
            stage.execute("UPDATE reviews SET sealed_face = NULL, sealed_signature = NULL")
            short_lived = ("sheet_review_pictures", "sheet_reviews", "waiting_enrolments")
            for table in ("logins", "stations", *short_lived):
                stage.execute(f"DELETE FROM {table}")
            stage.execute("INSERT INTO site VALUES ('settings', ?)", [json.dumps(settings)])
            with replacing(file, private=True, tag=f"{kiosk}-") as scratch:
                stage.execute("VACUUM INTO ?", [str(scratch)])
                with reading(scratch) as written:
                    _check(written)
                with scratch.open("r+b") as opened:
                    opened.seek(_CHECKSUM_AT)
                    opened.write(_checksum(scratch))
    except sqlite3.Error as error:
        raise StorageError(f"{file} was not written: {error}.") from error


def verify_backup(file: Path) -> int:
    """Returns how many marks it holds. A plain Rollmark database passes too, with no checksum."""
    with file.open("rb") as opened:
        header = opened.read(_HEADER_BYTES)
    if not header.startswith(b"SQLite format 3\0"):
        raise InputError(f"{file} is not a Rollmark backup.")
    if header[_CHECKSUM_AT : _CHECKSUM_AT + 4] not in (bytes(4), _checksum(file)):
        raise InputError(f"{file} has been damaged or changed since it was made.")
    try:
        with reading(file) as backup:
            _check(backup)
            marks: int = backup.execute("SELECT count(*) FROM marks").fetchone()[0]
            return marks
    except sqlite3.Error as error:
        raise InputError(f"{file} is damaged, or is not a Rollmark backup: {error}.") from error


@contextmanager
def reading(file: Path) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)) as connection:
        yield connection


def _check(connection: sqlite3.Connection) -> None:
    if problem := integrity_problem(connection):
        raise sqlite3.DatabaseError(problem)


def _checksum(file: Path) -> bytes:
    """SQLite's own check covers its structure, and would miss a flipped bit in a name or status."""
    crc = 0
    with file.open("rb") as opened:
        opened.seek(_HEADER_BYTES)
        while chunk := opened.read(1 << 20):
            crc = zlib.crc32(chunk, crc)
    return crc.to_bytes(4, "big")
