"""The action that makes a backup."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import require_administrator
from rollmark.backup.copies import back_up, write_backup
from rollmark.errors import StorageError
from rollmark.records.sealing import key_path


@dataclass(frozen=True, slots=True)
class Backup:
    file: Path
    key: Path | None  # which a restore also needs; None if nothing has been sealed yet


def make_backup(actor: Actor, target: Path | None = None) -> Backup:
    """`target` is a folder, or a file name ending in .db; by default the backup folder.

    With the key lost it still saves the register, and then fails.
    """
    require_administrator(actor)
    records = actor.records
    if target and target.suffix in (".db", ".sqlite") and not target.is_dir():
        write_backup(records, file := target)
    else:
        file = back_up(records, target)
    with suppress(StorageError):  # a database on a full or failing disk is the one to back up
        actor.audit("made a backup", file.name)
    if problem := records.key_problem():
        raise StorageError(
            f"{file} was written, but no restore can open its templates, cards and PINs. {problem}"
        )
    return Backup(file, key_path(records.settings) if records.fact("key") else None)
