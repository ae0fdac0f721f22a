"""From a file to its sheets of text, whatever its name says that it is."""

import io
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from rollmark.errors import InputError
from rollmark.importing.tables.limits import MAX_FILE_MB, MAX_UNPACKED_MB, check_size, check_width
from rollmark.importing.tables.text import decode, text_rows

ZIP = b"PK\x03\x04"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_NOT_TABLES = (b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"\x1f\x8b")


@dataclass(frozen=True, slots=True)
class Table:
    file: str
    sheet: str  # empty for a text file
    rows: list[list[str]]  # all of one width, starting at cell A1

    @property
    def place(self) -> str:
        return f"{self.file}, sheet {self.sheet}" if self.sheet else self.file


def read_file(source: Path | bytes, name: str | None) -> tuple[bytes, str]:
    """The content, and what to call the file in messages."""
    if isinstance(source, Path):
        name = name or source.name
        with source.open("rb") as file:
            source = file.read(MAX_FILE_MB * 2**20 + 1)
    name = name or "The file"
    if len(source) > MAX_FILE_MB * 2**20:
        raise InputError(f"{name} is larger than {MAX_FILE_MB} MB.")
    if not source.strip():
        raise InputError(f"{name} is empty.")
    return source, name


def open_zip(content: bytes, name: str) -> dict[str, bytes]:
    """A zip file's members. The sizes it declares are safe to trust: zipfile reads no further."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = archive.infolist()
            if sum(member.file_size for member in members) > MAX_UNPACKED_MB * 2**20:
                raise InputError(f"{name} unpacks to more than {MAX_UNPACKED_MB} MB.")
            return {
                member.filename: archive.open(member).read(member.file_size + 1)
                for member in members
            }
    except (zipfile.BadZipFile, zlib.error, RuntimeError, ValueError, EOFError, OSError) as error:
        raise InputError(f"{name} is damaged or has a password: {error}.") from error


def read_tables(
    content: bytes,
    name: str,
    encoding: str | None = None,
    is_heading: Callable[[str], object] = lambda _: False,
) -> list[Table]:
    """Each visible sheet, its cells as the spreadsheet shows them and its dates as 2026-10-05."""
    if content.startswith((ZIP, _OLD_EXCEL)):
        from rollmark.importing.tables.workbooks import workbook_rows

        members = open_zip(content, name) if content.startswith(ZIP) else {}
        sheets = workbook_rows(content, members, name)
        return [Table(name, sheet, rows) for sheet, rows in sheets.items()]
    if content.startswith(_NOT_TABLES):
        raise InputError(f"{name} is not a spreadsheet. Save the list as XLSX, ODS or CSV.")
    rows = text_rows(decode(content, name, encoding, is_heading), name)
    width = max(map(len, rows), default=0)
    check_size(name, len(rows), width)
    check_width(name, width)
    return [Table(name, "", [row + [""] * (width - len(row)) for row in rows])]
