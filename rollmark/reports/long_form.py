"""The register as CSV, one row for each student and lecture."""

import csv
import io

from rollmark.records.database import Records
from rollmark.records.times import iso_utc
from rollmark.reports.periods import ALL_DATES, Period
from rollmark.reports.register import term_register

HEADINGS = (
    "course",
    "student_id",
    "name",
    "email",
    "lecture_id",
    "start",
    "end",
    "title",
    "group",
    "status",
)


def csv_bytes(records: Records, course: str, period: Period = ALL_DATES) -> bytes:
    """UTF-8. A cancelled lecture's rows all say so, and a student who has no row was not due."""
    register = term_register(records, course, period)
    lectures = [
        (
            each.id,
            iso_utc(each.starts_at),
            iso_utc(each.ends_at),
            *map(text_cell, (each.title, each.group)),
        )
        for each in register.lectures
    ]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(HEADINGS)
    for row in register.rows:
        student = [
            text_cell(cell)
            for cell in (
                register.course.id,
                row.student.id,
                row.student.name,
                row.student.email or "",
            )
        ]
        writer.writerows(
            (*student, *about, status)
            for about, status in zip(lectures, row.statuses, strict=True)
            if status != "not expected"
        )
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles names


def text_cell(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula, unless it follows a quote."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
