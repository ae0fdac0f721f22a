"""The department report as an Excel workbook."""

from collections.abc import Sequence

from rollmark.records.database import Records
from rollmark.records.lectures import Lecture
from rollmark.reports.book import Book
from rollmark.reports.department import Department, DepartmentRow


def department_bytes(
    records: Records, report: Department, not_taken: Sequence[Lecture], filters: Sequence[str]
) -> bytes:
    """`filters` names the course and the tags that it is limited to."""
    covers = "; ".join([str(report.period), *filters])
    book = _DepartmentBook(records, f"Department attendance: {covers}", covers)
    book.students(report.rows)
    book.not_taken(not_taken)
    return book.finished()


class _DepartmentBook(Book):
    def students(self, rows: Sequence[DepartmentRow]) -> None:
        tags = sorted({name for row in rows for name in row.tags})
        headings = ["Student ID", "Name", "Email", "Rate", "Missed in a row", "Last seen"]
        headings += ["Times present", "Times late", "Times excused", "Times absent", "Note"]
        headings += ["Crossed on", "Courses", *tags]
        sheet = self._sheet("Students", headings, len(rows))
        sheet.set_column(3, len(headings) - 1, 17)
        for column in (2, 10, 12):
            sheet.set_column(column, column, 32)
        day = self._book.add_format({"num_format": "yyyy-mm-dd", "align": "left"})
        for line, row in enumerate(rows, 1):
            self._write_texts(sheet, line, 0, (row.student.id, row.student.name, row.student.email))
            sheet.write(line, 3, row.tally.rate, self._share)
            sheet.write_number(line, 4, row.missed_in_a_row)
            if row.last_seen is not None:
                sheet.write_datetime(line, 5, self._local(row.last_seen), self._moment)
            sheet.write_row(line, 6, row.tally)
            self._write_texts(sheet, line, 10, [row.note.capitalize()])
            if row.crossed_on:
                sheet.write_datetime(line, 11, row.crossed_on, day)
            self._write_texts(sheet, line, 12, [", ".join(row.courses), *map(row.tags.get, tags)])

    def not_taken(self, lectures: Sequence[Lecture]) -> None:
        headings = ["Course", "Title", "Room", "Group", "Starts", "Ends", "Note"]
        sheet = self._sheet("Not taken", headings, len(lectures))
        sheet.set_column(2, 5, 17)
        sheet.set_column(6, 6, 36)
        now = self._records.now()
        for line, each in enumerate(lectures, 1):
            self._write_texts(sheet, line, 0, (each.course, each.title, each.room, each.group))
            sheet.write_datetime(line, 4, self._local(each.starts_at), self._moment)
            sheet.write_datetime(line, 5, self._local(each.ends_at), self._moment)
            if each.is_in_question(now):
                sheet.write_string(line, 6, "The door worked, and nobody came")
