"""Roster import and register export as a pandas script would do them. It checks nothing."""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

import pandas as pd

HEADINGS = ("Student ID", "First name", "Last name", "Email", "Group", "Mark")


def read_roster(file: Path | BinaryIO) -> pd.DataFrame:
    table = pd.read_excel(file, dtype=str, engine="openpyxl")
    table["Name"] = table["First name"] + " " + table["Last name"]
    return table[["Student ID", "Name", "Email", "Group"]]


def store_roster(table: pd.DataFrame, database: Path) -> None:
    with closing(sqlite3.connect(database)) as sql:
        table.to_sql("students", sql, index=False)


def import_roster(file: Path, database: Path) -> None:
    store_roster(read_roster(file), database)


def export(database: Path, file: Path) -> None:
    """The same four sheets as Rollmark's, with no formats and no chart."""
    with closing(sqlite3.connect(database)) as sql:
        marks = pd.read_sql(
            """SELECT s.id, s.name, l.starts_at, m.status FROM marks m
            JOIN students s ON s.id = m.student JOIN lectures l ON l.id = m.lecture ORDER BY m.n""",
            sql,
            parse_dates={"starts_at": "s"},
        )
    marks = marks.drop_duplicates(["id", "starts_at"], keep="last")
    words = marks.pivot(index=["id", "name"], columns="starts_at", values="status").fillna("absent")
    came = words.ne("absent").astype(int)
    with pd.ExcelWriter(file, engine="openpyxl") as book:
        words.reset_index().to_excel(book, sheet_name="Register", index=False)
        came.reset_index().to_excel(book, sheet_name="1-0 register", index=False)
        came.agg(["sum", "mean"], axis=1).to_excel(book, sheet_name="Summary")
        came.agg(["sum", "mean"]).T.to_excel(book, sheet_name="Lectures")


if __name__ == "__main__":
    {"import": import_roster, "export": export}[sys.argv[1]](*map(Path, sys.argv[2:]))
