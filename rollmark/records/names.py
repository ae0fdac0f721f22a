"""The characters in students' names, read without opening the site."""

import sqlite3
from contextlib import closing
from pathlib import Path

from rollmark.records.home import FILE_NAME


def name_characters(home: Path) -> set[str]:
    """Empty if there is no readable database. It migrates nothing, so root may call it."""
    address = f"{(home / FILE_NAME).absolute().as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(address, uri=True)) as connection:
            return {c for (name,) in connection.execute("SELECT name FROM students") for c in name}
    except sqlite3.Error:
        return set()
