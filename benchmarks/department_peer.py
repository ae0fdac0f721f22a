"""The department report as a pandas script would make it. It knows no groups, leave or terms."""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd


def report(database: Path) -> pd.DataFrame:
    with closing(sqlite3.connect(database)) as sql:
        students = pd.read_sql("SELECT id, name, email FROM students", sql)
        # Whole numbers in place of ids, which pandas joins sooner and in less memory.
        lectures = pd.read_sql("SELECT rowid AS lecture, course, starts_at FROM lectures", sql)
        members = pd.read_sql("SELECT course, student FROM memberships", sql)
        marks = pd.read_sql(
            """SELECT student, l.rowid AS lecture, status
            FROM marks CROSS JOIN lectures l ON l.id = lecture ORDER BY n""",
            sql,
        )
    ids = pd.Index(students["id"])
    for table in (members, marks):
        table["student"] = ids.get_indexer(table["student"])
    marks["status"] = marks["status"].astype("category")
    marks = marks.drop_duplicates(["student", "lecture"], keep="last")
    cells = members.merge(lectures, on="course").drop(columns="course")
    cells = cells.merge(marks, how="left", on=["student", "lecture"])
    cells["came"] = cells["status"].isin(["present", "late"])
    cells["absent"] = cells["status"].isna() | cells["status"].eq("absent")
    cells["seen"] = cells["starts_at"].where(cells["came"])
    last_seen = cells.groupby("student")["seen"].transform("max")
    cells["missed"] = cells["absent"] & ~(cells["starts_at"] <= last_seen)
    found = students.join(
        cells.groupby("student").agg(
            came=("came", "sum"),
            absent=("absent", "sum"),
            missed_in_a_row=("missed", "sum"),
            last_seen=("seen", "max"),
        )
    )
    found["rate"] = found["came"] / (found["came"] + found["absent"])
    found["last_seen"] = pd.to_datetime(found["last_seen"], unit="s")
    return found.sort_values(["missed_in_a_row", "rate"], ascending=[False, True])


if __name__ == "__main__":
    table = report(Path(sys.argv[1]))
    if sys.argv[2:]:
        table.to_excel(sys.argv[2], index=False, engine="xlsxwriter")
    else:
        table.to_json(sys.stdout, orient="records", lines=True, date_format="iso", date_unit="s")
