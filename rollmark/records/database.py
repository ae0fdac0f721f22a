"""A site's database, shared safely by the door's threads and by commands."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from rollmark.atomic import replacing
from rollmark.errors import StorageError
from rollmark.records import home, identity, migrations
from rollmark.records.clock import Clock, SystemClock
from rollmark.records.sealing import Key, create_key, key_path
from rollmark.settings import Settings, load_settings

WAIT_S = 10  # for another writer; a student at the door gives up sooner than this
LOST_KEY = "Put the kept copy back, or if there is none see `rollmark key reset --help`."

Parameters = Sequence[Any] | Mapping[str, Any]

IN_LIST = "IN (SELECT value FROM json_each(?))"  # takes one parameter, made by `as_list`


def as_list(values: Iterable[str]) -> str:
    return json.dumps(list(values))


class Records:
    """Opens, and if need be creates or upgrades, the database in a site's home folder."""

    def __init__(
        self, settings: Settings | None = None, clock: Clock | None = None, *, copy: bool = False
    ) -> None:
        """A `copy` is one that a restore is working on, and keeps the identity that it has."""
        self.settings = settings or load_settings()
        self.clock = clock or SystemClock(self.settings.home)
        self.path: Path = self.settings.home / home.FILE_NAME
        self._threads = threading.local()
        # SQLite before 3.51.3 can corrupt a WAL database when one connection checkpoints while
        # another writes, so everything that does either holds this lock.
        self._writer = FileLock(self.path.with_suffix(".lock"), timeout=WAIT_S, mode=0o600)
        with self._explained():
            self.settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self._is_there():
                self._create()
            if not migrations.is_current(self.connection):
                with self._writer:
                    migrations.migrate(self.connection)
        if not copy:
            home.note_opened(self.settings)
            with suppress(StorageError):  # on a full or read-only disk it must still open
                identity.notice_a_clone(self)

    def _is_there(self) -> bool:
        return self.path.exists() and self.path.stat().st_size > 0

    def _create(self) -> None:
        """It never has its name while it is empty, so an empty one is a damaged one."""
        with self._writer:
            if not self._is_there():
                home.refuse_if_lost(self.settings)
                with (
                    replacing(self.path, private=True) as new,
                    closing(sqlite3.connect(new)) as sql,
                ):
                    sql.execute("PRAGMA journal_mode = WAL")

    @property
    def connection(self) -> sqlite3.Connection:
        """This thread's own. Write only inside `writing`."""
        if not hasattr(self._threads, "connection"):
            opened = sqlite3.connect(f"{self.path.absolute().as_uri()}?mode=rw", WAIT_S, uri=True)
            # FULL, because in WAL mode NORMAL may lose the latest commits in a power cut.
            for pragma in ("synchronous = FULL", "foreign_keys = ON", "secure_delete = ON"):
                opened.execute(f"PRAGMA {pragma}")
            self._threads.connection = opened
        connection: sqlite3.Connection = self._threads.connection
        return connection

    def rows(self, sql: str, parameters: Parameters = ()) -> list[sqlite3.Row]:
        with self._explained():
            cursor = self.connection.cursor()
            cursor.row_factory = sqlite3.Row
            rows: list[sqlite3.Row] = cursor.execute(sql, parameters).fetchall()
            return rows

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, parameters)
        return rows[0][0] if rows else None

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A transaction, committed by the outermost block. No other writer runs meanwhile."""
        with self._explained():
            sql = self.connection
            if not sql.in_transaction:
                with self._writer.acquire(poll_interval=0.002), sql:
                    sql.execute("BEGIN IMMEDIATE")
                    yield sql
                return
            sql.execute("SAVEPOINT nested")
            try:
                yield sql
            except BaseException:
                if sql.in_transaction:  # a full disk has already rolled everything back
                    sql.execute("ROLLBACK TO nested")
                raise
            finally:
                if sql.in_transaction:
                    sql.execute("RELEASE nested")

    def data_version(self) -> int:
        """Changes whenever another thread or program commits."""
        return int(self.value("PRAGMA data_version"))

    def edition(self) -> object:
        """For this thread, it is the same until anybody writes anything."""
        return self.connection, self.connection.total_changes, self.data_version()

    def purge(self) -> None:
        """Empties the write-ahead log, which otherwise keeps copies of deleted rows."""
        with self._explained(), self._writer:
            if self.value("PRAGMA wal_checkpoint(TRUNCATE)"):
                raise StorageError("A long read is holding old copies in the log. Try again.")

    def close(self) -> None:
        """Closes this thread's connection; the next use opens another."""
        if hasattr(self._threads, "connection"):
            self._threads.connection.close()
            del self._threads.connection

    def now(self) -> float:
        return self.clock.stamp().at

    def fact(self, name: str) -> str | None:
        """A value from the `site` table, such as this database's `door` id."""
        value: str | None = self.value("SELECT value FROM site WHERE name = ?", [name])
        return value

    def set_fact(self, name: str, value: str) -> None:
        with self.writing() as sql:
            sql.execute("INSERT OR REPLACE INTO site VALUES (?, ?)", [name, value])

    @cached_property
    def key(self) -> Key:
        """Made at first use, and never again: a new key would leave every template unreadable."""
        path = key_path(self.settings)
        if self.fact("key") is None:
            with self.writing():
                if not path.exists():
                    create_key(path)
                self.set_fact("key", Key(path).fingerprint)
        if problem := self.key_problem():
            raise StorageError(problem)
        return Key(path)

    def key_problem(self) -> str | None:
        """Why the key file, as it is now, does not open what has been sealed."""
        path, fingerprint = key_path(self.settings), self.fact("key")
        try:
            if fingerprint is None or Key(path).fingerprint == fingerprint:
                return None
        except StorageError as error:
            return f"{error} {LOST_KEY}"
        return f"{path} is not the key that this database was sealed with. {LOST_KEY}"

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Timeout as error:
            raise StorageError(f"Another program is keeping {self.path} busy.") from error
        except (sqlite3.Error, OSError) as error:
            raise StorageError(f"{self.path} cannot be used: {error}.") from error


def integrity_problem(connection: sqlite3.Connection) -> str | None:
    (first,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
    return None if first == "ok" else " ".join(first.split())
