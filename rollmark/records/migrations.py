"""Each file in `schema/` is one migration, applied in name order and recorded by its name."""

import sqlite3
from collections.abc import Collection
from pathlib import Path
from typing import Any

from rollmark.errors import StorageError
from rollmark.records.merging import merge_stored

SCRIPTS = sorted(Path(__file__).with_name("schema").glob("*.sql"))
_AFTERWARDS = {"0020_lectures": merge_stored}  # in the script's own transaction


def is_current(connection: sqlite3.Connection) -> bool:
    """Whether nothing is left to apply. Refuses a database that a newer Rollmark has changed."""
    if not connection.execute("PRAGMA table_info(_sqlite_migrations)").fetchall():
        return False
    applied = {name for (name,) in connection.execute("SELECT name FROM _sqlite_migrations")}
    known = {script.stem for script in SCRIPTS}
    if applied - known:
        raise StorageError(
            "This database was written by a newer version of Rollmark. "
            "Upgrade Rollmark to open it; nothing was changed."
        )
    return applied == known


def migrate(connection: sqlite3.Connection, only: Collection[str] | None = None) -> None:
    """`only` names the migrations to apply, for rebuilding a database as it was."""
    from sqlite_utils import Database, Migrations  # it loads NumPy, which most commands never need

    db = Database(connection, execute_plugins=False)
    db.enable_wal()
    migrations = Migrations("rollmark")
    for script in (each for each in SCRIPTS if only is None or each.stem in only):
        migrations(name=script.stem)(lambda db, script=script: _apply(script, db))
    with db.atomic():  # left to `apply`, a kill could come between this table and its index
        migrations.ensure_migrations_table(db)
    migrations.apply(db)


def _apply(script: Path, db: Any) -> None:
    db.executescript(script.read_text(encoding="utf-8"))
    if script.stem in _AFTERWARDS:
        _AFTERWARDS[script.stem](db.conn)
