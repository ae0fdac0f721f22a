"""The register as an Excel workbook that needs no tidying."""

from collections.abc import Mapping
from typing import Any

from rollmark.errors import InputError
from rollmark.records.database import Records
from rollmark.reports.book import Book
from rollmark.reports.periods import ALL_DATES, Period
from rollmark.reports.register import Register, term_register

WORDS = {
    "present": "Present",
    "late": "Late",
    "absent": "Absent",
    "excused": "Excused",
    "counted elsewhere": "Counted elsewhere",
    "not taken": "Not taken",
    "cancelled": "Cancelled",
}
ONE_OR_ZERO = {"present": 1, "late": 1, "absent": 0}
_FILLS = {"Present": "#DFF3E3", "Late": "#FFF1C7", "Absent": "#FBDDDA", "Excused": "#E1EAFB"}
MAX_COLUMNS = 16_384


def workbook_bytes(records: Records, course: str, period: Period = ALL_DATES) -> bytes:
    register = term_register(records, course, period)
    if len(register.lectures) + 5 > MAX_COLUMNS:
        raise InputError(f"{course} has more lectures than a sheet has columns. Export CSV.")
    book = _RegisterBook(records, register)
    book.register()
    book.ones_and_zeros()
    book.summary()
    book.lectures()
    return book.finished()


class _RegisterBook(Book):
    def __init__(self, records: Records, register: Register) -> None:
        course = register.course
        header = f"{course.id} {course.title} {register.period.term}".strip()
        super().__init__(records, f"{course.id} attendance register", header)
        self._register = register

    def register(self) -> None:
        shown = [at for at, each in enumerate(self._register.lectures) if not each.cancelled]
        sheet = self._grid("Register", shown, WORDS)
        last = len(self._register.rows), len(shown) + 1
        for word, colour in _FILLS.items() if shown and self._register.rows else ():
            fill = self._book.add_format({"bg_color": colour})
            rule = {"type": "cell", "criteria": "==", "value": f'"{word}"', "format": fill}
            sheet.conditional_format(1, 2, *last, rule)

    def ones_and_zeros(self) -> None:
        shown = [at for at, total in enumerate(self._register.totals) if any(total)]
        self._grid("1-0 register", shown, ONE_OR_ZERO)

    def summary(self) -> None:
        headings = ["Student ID", "Name", "Email", "Groups", "Times present", "Times late"]
        headings += ["Times excused", "Times absent", "Rate", "Note"]
        sheet = self._sheet("Summary", headings, len(self._register.rows))
        sheet.set_column(2, 2, 30)
        sheet.set_column(3, 8, 16)
        sheet.set_column(9, 9, 24)
        below = f"Below {self._register.course.required_share * 100:g}%"
        for line, row in enumerate(self._register.rows, 1):
            texts = row.student.id, row.student.name, row.student.email, ", ".join(row.groups)
            self._write_texts(sheet, line, 0, texts)
            sheet.write_row(line, 4, row.tally)
            sheet.write(line, 8, row.tally.rate, self._share)
            self._write_texts(
                sheet, line, 9, ["Left the course" if row.left else below * row.below]
            )

    def lectures(self) -> None:
        headings = ["Starts", "Ends", "Title", "Room", "Group", "On time", "Came late"]
        headings += ["Were excused", "Were absent", "Rate", "Note"]
        lectures, totals = self._register.lectures, self._register.totals
        sheet = self._sheet("Lectures", headings, len(lectures))
        sheet.set_column(0, 1, 17)
        sheet.set_column(2, 2, 32)
        sheet.set_column(3, 10, 15)
        for line, (lecture, total) in enumerate(zip(lectures, totals, strict=True), 1):
            sheet.write_datetime(line, 0, self._local(lecture.starts_at), self._moment)
            sheet.write_datetime(line, 1, self._local(lecture.ends_at), self._moment)
            self._write_texts(sheet, line, 2, (lecture.title, lecture.room, lecture.group))
            if any(total):
                sheet.write_row(line, 5, total)
                sheet.write(line, 9, total.rate, self._share)
            if lecture.cancelled:
                sheet.write_string(line, 10, "Cancelled")
            elif not lecture.taken and lecture.ends_at <= self._records.now():
                sheet.write_string(line, 10, "Not taken")
        if lectures:
            chart = self._book.add_chart({"type": "line"})
            dates, rates = (["Lectures", 1, at, len(lectures), at] for at in (0, 9))
            chart.add_series({"categories": dates, "values": rates, "marker": {"type": "circle"}})
            chart.set_title({"name": "Attendance over the term"})
            chart.set_x_axis({"num_format": "d mmm", "text_axis": True})
            chart.set_y_axis({"min": 0, "max": 1, "num_format": "0%"})
            chart.set_legend({"none": True})
            chart.show_blanks_as("span")
            chart.set_size({"width": 900, "height": 320})
            sheet.insert_chart(len(lectures) + 2, 0, chart)

    def _grid(self, name: str, shown: list[int], values: Mapping[str, str | int]) -> Any:
        """Students by those lectures, with each student's rate."""
        rows = self._register.rows
        dates = [self._local(self._register.lectures[at].starts_at) for at in shown]
        sheet = self._sheet(
            name, ["Student ID", "Name", *dates, "Attended", "Out of", "Rate"], len(rows)
        )
        sheet.set_column(2, len(shown) + 1, 18, self._centred)
        sheet.set_column(len(shown) + 2, len(shown) + 4, 12)
        write = sheet.write_string if values is WORDS else sheet.write_number
        for line, row in enumerate(rows, 1):
            self._write_texts(sheet, line, 0, (row.student.id, row.student.name))
            for column, at in enumerate(shown, 2):
                if (value := values.get(row.statuses[at])) is not None:
                    write(line, column, value)
            sheet.write_row(line, len(shown) + 2, (row.tally.attended, row.tally.counted))
            sheet.write(line, len(shown) + 4, row.tally.rate, self._share)
        return sheet
