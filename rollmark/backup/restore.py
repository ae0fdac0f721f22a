"""Puts a backup in place of the database, merged with all that has happened since."""

import errno
import secrets
import sqlite3
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from rollmark.atomic import replacing
from rollmark.backup.copies import add_to_folder, copying, reading, verify_backup
from rollmark.backup.keys import install_key, keys_at_hand, read_key, refuse_if_open
from rollmark.backup.salvage import is_out_of_room
from rollmark.backup.staging import Restored, Staging
from rollmark.enrollment.withdrawals import keep_ledger
from rollmark.errors import InputError, StorageError
from rollmark.records import migrations
from rollmark.records.database import Records
from rollmark.records.home import FILE_NAME, REPLACED, STAGE_PREFIX, sweep
from rollmark.records.sealing import Key, key_path
from rollmark.settings import FILE_NAME as SETTINGS_FILE
from rollmark.settings import Settings, change_settings

COPIES_AT_ONCE = 3  # the backup, the database being merged, and the log of the merge
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def restore(
    settings: Settings, file: Path, *, key: Path | None = None, new_key: bool = False, who: str
) -> Restored:
    """Nothing changes until the backup and the key have passed their checks.

    With `new_key`, a backup whose key is lost is restored without what that key sealed.
    """
    restored, live = Restored(marks=verify_backup(file)), settings.home / FILE_NAME
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    keys = keys_at_hand(settings, key)
    chosen = _chosen_key(settings, file, keys, key, new_key)
    with _explaining_a_full_disk(file, live), copying(settings):
        refuse_if_open(live)
        sweep(settings, None, file.parent)
        with tempfile.TemporaryDirectory(prefix=STAGE_PREFIX, dir=settings.home) as folder:
            with closing(Staging(settings, Path(folder), file, keys, chosen, who)) as staging:
                saved_settings = staging.merge_all(restored)
            refuse_if_open(live)
            _set_aside(settings, restored)
            restored.set_aside += install_key(key_path(settings), chosen)
            with replacing(live, private=True) as scratch:
                staging.records.path.chmod(0o600)
                staging.records.path.replace(scratch)
                for leftover in ("-wal", "-shm"):
                    Path(f"{live}{leftover}").unlink(missing_ok=True)
    _add_settings(settings.home, saved_settings)
    with closing(Records(settings)) as records:
        keep_ledger(records)
    return restored


def _chosen_key(
    settings: Settings, file: Path, keys: dict[str, Key], given: Path | None, new_key: bool
) -> Key | None:
    """The backup's own; or the machine's, if it has none or that is lost."""
    with reading(file) as backup:
        migrations.is_current(backup)  # refuses one from a later release
        fingerprint = dict(backup.execute("SELECT name, value FROM site")).get("key")
    if fingerprint in keys:
        return keys[fingerprint]
    if fingerprint and not new_key:
        problem = f"{given} is not" if given else "This machine does not have"
        raise InputError(
            f"{problem} the key that this backup was sealed with. Give the kept rollmark.key with "
            "--key. If it is lost, --new-key restores all but templates, cards and PINs. "
            "Nothing was changed."
        )
    return read_key(key_path(settings))


@contextmanager
def _explaining_a_full_disk(file: Path, live: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError, StorageError) as error:
        cause = error.__cause__ or error
        if is_out_of_room(cause) or getattr(cause, "errno", None) in _NO_ROOM:
            largest = max(each.stat().st_size for each in (file, live) if each.exists())
            raise StorageError(
                f"The disk that holds {live.parent} is full. A restore needs about "
                f"{COPIES_AT_ONCE * largest // 10**6 + 1:,} MB free there. Nothing was changed."
            ) from error
        if isinstance(error, sqlite3.Error):
            raise StorageError(f"The restore failed: {error}. Nothing was changed.") from error
        raise


def _set_aside(settings: Settings, restored: Restored) -> None:
    """Keeps the replaced database as a backup or, if it is damaged, as the file that it is."""
    live, folder = settings.home / FILE_NAME, settings.home / REPLACED
    if restored.damaged:
        kept = folder / f"unreadable-{secrets.token_hex(4)}.db"
        folder.mkdir(mode=0o700, exist_ok=True)
        kept.hardlink_to(live)
        with suppress(FileNotFoundError):
            Path(f"{kept}-wal").hardlink_to(f"{live}-wal")
        restored.set_aside.append(kept)
    elif live.exists():
        with closing(Records(settings, copy=True)) as replaced:
            if replaced.value("SELECT 1 FROM students"):
                restored.set_aside.append(add_to_folder(replaced, folder))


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
