import shutil
import sqlite3
from contextlib import closing

from rollmark.records.migrations import is_current, migrate

SCHEMA = "SELECT name, sql FROM sqlite_schema ORDER BY name"


def test_a_migration_cut_short_before_any_statement_is_finished_later(tmp_path):
    (tmp_path / "site").mkdir()
    cut = []

    def copy_as_it_stands(_):
        cut.append(shutil.copytree(tmp_path / "site", tmp_path / str(len(cut))))

    with closing(sqlite3.connect(tmp_path / "site/db")) as uncut:
        uncut.set_trace_callback(copy_as_it_stands)
        migrate(uncut)
        whole = uncut.execute(SCHEMA).fetchall()
    assert len(cut) > 100
    for folder in cut:
        with closing(sqlite3.connect(folder / "db")) as reopened:
            if not is_current(reopened):
                migrate(reopened)
            assert reopened.execute(SCHEMA).fetchall() == whole, folder.name
