"""Reads a database that may be damaged, older or newer, without changing it."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rollmark.backup.copies import reading
from rollmark.records import migrations
from rollmark.records.database import Records, integrity_problem
from rollmark.records.home import FILE_NAME
from rollmark.settings import Settings

_NO_ROOM = {"SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE"}
_LAST_ROWID = 2**63 - 1


def is_out_of_room(error: BaseException) -> bool:
    return getattr(error, "sqlite_errorname", None) in _NO_ROOM


@contextmanager
def _past_damage() -> Iterator[None]:
    """A full disk is no damage, and must not pass for it: what it hid would be lost."""
    try:
        yield
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        if is_out_of_room(error):
            raise


@dataclass(slots=True)
class Salvage:
    connection: sqlite3.Connection
    damaged: set[str] = field(default_factory=set)  # tables of which rows may be missing

    def query(self, sql: str, *parameters: object) -> list[tuple[Any, ...]] | None:
        """None if it meets damage."""
        with _past_damage():
            return self.connection.execute(sql, parameters).fetchall()
        return None

    def tables(self) -> set[str]:
        return {
            row[0]
            for row in self.query("SELECT name FROM sqlite_schema WHERE type = 'table'") or ()
        }

    def rows(self, table: str, columns: str) -> Iterator[tuple[Any, ...]]:
        """In order, all that can be reached from either side of each damaged page."""
        select, reached = f"SELECT rowid, {columns} FROM {table} NOT INDEXED", 0
        while True:
            with _past_damage():
                for row in self.connection.execute(f"{select} WHERE rowid > ?", [reached]):
                    reached = row[0]
                    yield row[1:]
                return
            self.damaged.add(table)
            if not (beyond := self._next_readable(select, reached)):
                return
            reached = beyond[0]
            yield beyond[1:]

    def _next_readable(self, select: str, after: int) -> tuple[Any, ...] | None:
        """Leaps ever further until it is past the damage, then halves its way back."""
        first = f"{select} WHERE rowid >= ? LIMIT 1"
        low, leap = after, 1
        while (found := self.query(first, low + leap)) is None:
            low, leap = low + leap, 2 * leap
            if low + leap > _LAST_ROWID:
                return None
        while leap > 1:
            half = leap // 2
            if (nearer := self.query(first, low + half)) is None:
                low, leap = low + half, leap - half
            else:
                found, leap = nearer, half
        return found[0] if found and found[0][0] > after else None


@contextmanager
def salvaging(file: Path) -> Iterator[Salvage]:
    with reading(file) as connection:
        found = Salvage(connection)
        found.query("PRAGMA writable_schema = ON")  # so that a file cut short still opens
        yield found


@dataclass(frozen=True, slots=True)
class WorkingCopy:
    records: Records
    damaged: set[str]
    whole: bool  # the original is sound, and of no later release


def working_copy(file: Path, settings: Settings, home: Path) -> WorkingCopy:
    """All that can be read of the file, as a database of today's schema in a new folder."""
    home.mkdir()
    with salvaging(file) as source, closing(sqlite3.connect(home / FILE_NAME)) as copy:
        copy.execute("PRAGMA synchronous = OFF")
        if whole := _is_whole(source):
            source.connection.backup(copy)
        else:
            _rebuild(source, copy)
        copy.executescript("PRAGMA user_version = 0; PRAGMA journal_mode = WAL")
    records = Records(settings.model_copy(update={"home": home}), copy=True)
    return WorkingCopy(records, source.damaged, whole)


def _is_whole(source: Salvage) -> bool:
    applied = {name for (name,) in source.query("SELECT name FROM _sqlite_migrations") or ()}
    with _past_damage():
        known = applied and applied <= {script.stem for script in migrations.SCRIPTS}
        return bool(known) and integrity_problem(source.connection) is None
    return False


def _rebuild(source: Salvage, copy: sqlite3.Connection) -> None:
    """In the schema that it had, so that the later migrations see its rows as they expect them."""
    migrations.migrate(copy, only=_applied(source))
    triggers = copy.execute("SELECT name, sql FROM sqlite_schema WHERE type = 'trigger'").fetchall()
    with copy:
        for name, _ in triggers:
            copy.execute(f"DROP TRIGGER {name}")
        for table in Salvage(copy).tables() - {"_sqlite_migrations", "sqlite_sequence"}:
            info = f"SELECT name FROM pragma_table_info('{table}')"
            columns = [row[0] for row in copy.execute(info) if row in (source.query(info) or ())]
            if not columns:
                source.damaged.add(table)
                continue
            names, slots = ", ".join(columns), ", ".join("?" * len(columns))
            for row in source.rows(table, names):
                with suppress(sqlite3.IntegrityError):  # garbage that looked like a row
                    copy.execute(f"INSERT OR REPLACE INTO {table} ({names}) VALUES ({slots})", row)
        for _, definition in triggers:
            copy.execute(definition)


def _applied(source: Salvage) -> set[str]:
    """Where their list is damaged, the migrations up to the last whose tables are there."""
    listed = {name for (name,) in source.rows("_sqlite_migrations", "name")}
    if listed and "_sqlite_migrations" not in source.damaged:
        return listed
    tables, last = source.tables(), 0
    for place, script in enumerate(migrations.SCRIPTS):
        if tables & set(re.findall(r"CREATE TABLE (\w+)", script.read_text(encoding="utf-8"))):
            last = place
    return {script.stem for script in migrations.SCRIPTS[: last + 1]}
