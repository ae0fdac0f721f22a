"""The files around the database: whether they show that it is lost, and what a kill left there."""

import re
import shutil
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from rollmark.errors import StorageError
from rollmark.records.sealing import KEY_NAME, key_path
from rollmark.settings import Settings

FILE_NAME = "rollmark.db"
REPLACED = "replaced"  # the folder for databases that a restore took the place of
STAGE_PREFIX = ".restore"
_OPENED = "rollmark.opened"  # an empty file: this home has had a database
_ELSEWHERE = "backup.unfinished"  # the paths of scratch copies that may lie in other folders
_SCRATCH = re.compile(r"\.(?:(?P<kiosk>[0-9a-f]{8})-)?[0-9a-f]{12}\.part\.(db|sqlite)(-\w+)?")
_ABANDONED_S = 86_400


def backup_folder(settings: Settings) -> Path:
    return settings.home / (settings.backup.folder or "backups")


def note_opened(settings: Settings) -> None:
    with suppress(OSError):  # on a full or read-only disk the database must still open
        (settings.home / _OPENED).touch(mode=0o600, exist_ok=False)


def refuse_if_lost(settings: Settings) -> None:
    """For an empty or missing database: an error, unless nothing shows that there was a site.

    A key or backups outside the home folder are no sign by themselves: an installation makes its
    key first, and kiosks may share a folder.
    """
    home, path = settings.home, settings.home / FILE_NAME
    keys, folders = [home / KEY_NAME], [home / "backups"]
    if path.exists() or (home / _OPENED).exists():
        keys.append(key_path(settings))
        folders.append(backup_folder(settings))
    signs = [f"its key {key}" for key in keys if key.exists()][:1]
    signs += [f"backups in {each}" for each in folders if any(each.glob("rollmark-*.db"))][:1]
    if signs:
        raise StorageError(
            f"{path} is {'empty' if path.exists() else 'missing'}, but this site has "
            f"{' and '.join(signs)}. Put the newest backup back with `rollmark restore FILE`. "
            "To start a new site instead, move those away first."
        )


def copying_lock(settings: Settings, wait_s: float) -> FileLock:
    """Held by a backup or a restore, so that its scratch copies are not taken for leftovers."""
    return FileLock(settings.home / "backup.lock", timeout=wait_s, mode=0o600)


def note_scratch_folder(settings: Settings, folder: Path) -> None:
    """Lets a later sweep find what a kill leaves in a folder that it would not look in."""
    with suppress(OSError), (settings.home / _ELSEWHERE).open("a", encoding="utf-8") as listed:
        listed.write(f"{folder.resolve()}\n")


def sweep(settings: Settings, kiosk: str | None, *folders: Path) -> None:
    """Deletes the copies of the database that a killed backup or restore left. Hold the lock.

    In a shared folder, those of another `kiosk` are left for a day, as it may be at work.
    """
    home, listed = settings.home, settings.home / _ELSEWHERE
    noted = listed.read_text("utf-8", "replace").splitlines() if listed.exists() else []
    for stage in home.glob(f"{STAGE_PREFIX}*"):
        shutil.rmtree(stage, ignore_errors=True)
    for folder in {home, home / REPLACED, backup_folder(settings), *folders, *map(Path, noted)}:
        for file in folder.glob(".*.part.*"):
            with suppress(OSError):
                name = _SCRATCH.fullmatch(file.name)
                ours = name and (name["kiosk"] in (None, kiosk) or folder.is_relative_to(home))
                if ours or (name and time.time() - file.stat().st_mtime > _ABANDONED_S):
                    file.unlink()
    with suppress(OSError):  # a folder that is missing may be on a drive that comes back
        listed.unlink(missing_ok=True)
        for missing in {*map(Path, noted)}:
            if not missing.is_dir():
                note_scratch_folder(settings, missing)


def sweep_if_idle(settings: Settings, kiosk: str | None) -> None:
    with suppress(Timeout, OSError), copying_lock(settings, wait_s=0):
        sweep(settings, kiosk)
