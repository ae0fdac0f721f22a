"""The key files that a restore can use, and starting again when the key is lost."""

import secrets
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import require_administrator
from rollmark.backup.copies import add_to_folder, copying
from rollmark.errors import InputError, StorageError
from rollmark.records.home import REPLACED
from rollmark.records.sealed import drop_sealed
from rollmark.records.sealing import Key, key_path, write_key
from rollmark.settings import Settings


@dataclass(frozen=True, slots=True)
class KeyReset:
    key: Path
    backup: Path  # as things were, in case the old key turns up
    students: int  # who had a template
    cards_and_pins: int


def read_key(path: Path) -> Key | None:
    with suppress(StorageError):
        return Key(path)
    return None


def keys_at_hand(settings: Settings, given: Path | None) -> dict[str, Key]:
    """By fingerprint: the machine's, those that restores have set aside, and the one given."""
    own = key_path(settings)
    files = [own, *own.parent.glob(f"{own.name}.replaced-*"), *filter(None, [given])]
    return {key.fingerprint: key for key in map(read_key, files) if key}


def install_key(path: Path, key: Key | None) -> list[Path]:
    """Returns where another file that was there has gone. With None, first use makes a key."""
    present, kept = read_key(path), []
    if key and present and present.fingerprint == key.fingerprint:
        return []
    if path.exists():
        kept.append(path.with_name(f"{path.name}.replaced-{secrets.token_hex(4)}"))
        kept[0].hardlink_to(path)
    if key is None:
        path.unlink(missing_ok=True)
    else:
        write_key(path, key.secret)
    return kept


def refuse_if_open(live: Path) -> None:
    """A program that has the database open would go on with the old file, or the old key."""
    if not live.exists() or not live.stat().st_size:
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


def reset_key(actor: Actor) -> KeyReset:
    """Keeps the register, consents and accounts, and drops what only the lost key could open.

    A key file that is there, such as one that an installation has just made, becomes the new key.
    """
    require_administrator(actor)
    records, path = actor.records, key_path(actor.records.settings)
    if not records.key_problem():
        raise InputError(f"The key {path} is not lost, so nothing was changed.")
    records.close()
    refuse_if_open(records.path)
    with copying(records.settings):
        backup = add_to_folder(records, records.settings.home / REPLACED)
    install_key(path, read_key(path))
    with records.writing():
        students = records.value("SELECT count(DISTINCT student) FROM templates")
        issued = records.value(
            "SELECT count(card_digest) + count(coalesce(sealed_pin, pin_hash)) FROM ways_in"
        )
        drop_sealed(records)
        actor.audit("started a new key")
    vars(records).pop("key", None)
    records.key  # noqa: B018 - makes it
    records.purge()
    return KeyReset(path, backup, students, issued)
