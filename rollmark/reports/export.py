"""The register as files: a workbook for the records office, and CSV for programs."""

from pathlib import Path

from rollmark.atomic import replacing
from rollmark.errors import InputError
from rollmark.records.database import Records
from rollmark.reports.long_form import csv_bytes
from rollmark.reports.workbook import workbook_bytes


def export(records: Records, course: str, path: Path) -> None:
    """Writes what the name's ending asks for. A failure leaves any earlier file as it was."""
    write = {".xlsx": workbook_bytes, ".csv": csv_bytes}.get(path.suffix.lower())
    if write is None:
        raise InputError(f"{path.name}: the name must end in .xlsx or .csv.")
    content = write(records, course)
    with replacing(path) as scratch:
        scratch.write_bytes(content)
