"""Lists as people save them: CSV in any dress, XLSX, XLS, ODS, or a web page named .xls."""

from rollmark.importing.tables.files import Table, open_zip, read_file, read_tables
from rollmark.importing.tables.headings import Layout, find_layout, fold, vocabulary, words
from rollmark.importing.tables.text import clean, decode

__all__ = [
    "Layout",
    "Table",
    "clean",
    "decode",
    "find_layout",
    "fold",
    "open_zip",
    "read_file",
    "read_tables",
    "vocabulary",
    "words",
]
