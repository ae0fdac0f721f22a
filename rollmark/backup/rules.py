"""The general ways in which a table of another copy joins the database that is being restored."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from rollmark.records.database import Records


@dataclass(frozen=True, slots=True)
class Merge:
    """In SQL the restored database is `main`, and the other copy `other`."""

    records: Records
    damaged: set[str]  # the other's tables of which rows may be missing
    replaced: bool  # the other is the database that the restore takes the place of
    follows: bool  # the other went on from the backup, so what it lacks has been deleted since
    same_kiosk: bool
    backup_marks: int  # the last number in the backup's log

    @property
    def is_later(self) -> bool:
        return self.replaced or self.follows

    def run(self, sql: str, *parameters: object) -> int:
        return self.records.connection.execute(sql, parameters).rowcount

    def columns(self, table: str) -> list[str]:
        """Without an `n`, which gives the order of arrival in one database."""
        rows = self.records.rows("SELECT name FROM pragma_table_info(?, 'main')", [table])
        return [name for (name,) in rows if name != "n"]

    def copy(
        self, table: str, where: str = "1", *, over: bool = False, numbered: bool = False
    ) -> int:
        """Copies the other's rows, `o`, whose parents are here. With `over`, they win a clash."""
        names = ", ".join(["n"] * numbered + self.columns(table))
        parents = "".join(
            f""" AND (o.{row["from"]} IS NULL OR o.{row["from"]} IN (
                SELECT {row["to"] or self._key_of(row["table"])} FROM main.{row["table"]}))"""
            for row in self.records.rows(f"PRAGMA main.foreign_key_list({table})")
        )
        return self.run(
            f"""INSERT OR {"REPLACE" if over else "IGNORE"} INTO main.{table} ({names})
            SELECT {names} FROM other.{table} o WHERE ({where}){parents} ORDER BY o.rowid"""
        )

    def _key_of(self, table: str) -> str:
        return str(
            self.records.value("SELECT name FROM pragma_table_info(?, 'main') WHERE pk", [table])
        )


class Rule(Protocol):
    @property
    def tables(self) -> tuple[str, ...]: ...

    def apply(self, merge: Merge) -> None: ...


@dataclass(frozen=True, slots=True)
class _OneTable:
    table: str

    @property
    def tables(self) -> tuple[str, ...]:
        return (self.table,)


@dataclass(frozen=True, slots=True)
class Missing(_OneTable):
    """Adds the rows that the backup lacks. Where both have one, the backup's stands."""

    def apply(self, merge: Merge) -> None:
        merge.copy(self.table)


@dataclass(frozen=True, slots=True)
class Later(_OneTable):
    """Like `Missing`, but a later copy's row takes the place of the backup's."""

    def apply(self, merge: Merge) -> None:
        merge.copy(self.table, over=merge.is_later)


@dataclass(frozen=True, slots=True)
class Log(_OneTable):
    """For rows with no key of their own: adds those that differ from every row here."""

    def apply(self, merge: Merge) -> None:
        row = f"json_array({', '.join(merge.columns(self.table))})"
        merge.copy(self.table, f"{row} NOT IN (SELECT {row} FROM main.{self.table})")


@dataclass(frozen=True, slots=True)
class Pending(_OneTable):
    """For rows that wait and are then deleted: a later copy knows which still wait."""

    key: str
    kept: str = "0"  # the backup's rows that stay although a later copy has none

    def apply(self, merge: Merge) -> None:
        if not merge.is_later:
            return
        settled = f"NOT ({self.kept})" if merge.follows and self.table not in merge.damaged else "0"
        theirs = f"({self.key}) IN (SELECT {self.key} FROM other.{self.table})"
        merge.run(f"DELETE FROM main.{self.table} WHERE {settled} OR {theirs}")
        merge.copy(self.table)


@dataclass(frozen=True, slots=True)
class Whole:
    """For one thing that spans rows or tables: it is added whole, or not at all."""

    keys: Mapping[str, str]  # each table's columns that name it

    @property
    def tables(self) -> tuple[str, ...]:
        return tuple(self.keys)

    def apply(self, merge: Merge) -> None:
        first, key = next(iter(self.keys.items()))
        merge.run(
            f"""CREATE TEMP TABLE added AS
            SELECT {key} FROM other.{first} EXCEPT SELECT {key} FROM main.{first}"""
        )
        for table, key in self.keys.items():
            merge.copy(table, f"({key}) IN (SELECT * FROM temp.added)")
        merge.run("DROP TABLE temp.added")
