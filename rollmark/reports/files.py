"""The register as a file: a workbook for the records office, or CSV for programs."""

from pathlib import Path
from typing import Literal

from rollmark.atomic import replacing
from rollmark.errors import InputError
from rollmark.records.database import Records
from rollmark.reports.long_form import csv_bytes
from rollmark.reports.periods import ALL_DATES, Period
from rollmark.reports.workbook import workbook_bytes

FileKind = Literal["xlsx", "csv"]
_KINDS: dict[str, FileKind] = {".xlsx": "xlsx", ".csv": "csv"}


def register_bytes(
    records: Records, course: str, kind: FileKind, period: Period = ALL_DATES
) -> bytes:
    return {"xlsx": workbook_bytes, "csv": csv_bytes}[kind](records, course, period)


def write_register(
    records: Records, course: str, path: Path, period: Period = ALL_DATES
) -> FileKind:
    """Writes what the name's ending asks for. A failure leaves any earlier file as it was."""
    if (kind := _KINDS.get(path.suffix.lower())) is None:
        raise InputError(f"{path.name}: the name must end in .xlsx or .csv.")
    content = register_bytes(records, course, kind, period)
    with replacing(path) as scratch:
        scratch.write_bytes(content)
    return kind
