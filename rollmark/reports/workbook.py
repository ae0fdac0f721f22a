"""The register as an Excel workbook that needs no tidying."""

import io
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from rollmark.errors import InputError
from rollmark.records.database import Records
from rollmark.records.times import local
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
_HEADING = {"bold": True, "font_color": "white", "bg_color": "#1F3A5F", "valign": "vcenter"}
MAX_COLUMNS = 16_384


def workbook_bytes(records: Records, course: str) -> bytes:
    register = term_register(records, course)
    if len(register.lectures) + 5 > MAX_COLUMNS:
        raise InputError(f"{course} has more lectures than a sheet has columns. Export CSV.")
    content = io.BytesIO()
    book = _Book(content, records, register)
    book.register()
    book.ones_and_zeros()
    book.summary()
    book.lectures()
    book.close()
    return content.getvalue()


class _Book:
    def __init__(self, content: io.BytesIO, records: Records, register: Register) -> None:
        from xlsxwriter import Workbook

        self._records = records
        self._register = register
        self._book = Workbook(content, {"in_memory": True})
        self._book.set_properties({"title": f"{register.course.id} attendance register"})
        style = self._book.add_format
        self._heading = style(_HEADING)
        self._dated = style(_HEADING | {"num_format": "yyyy-mm-dd hh:mm", "align": "center"})
        self._text = style({"num_format": "@"})
        self._centred = style({"align": "center"})
        self._share = style({"num_format": "0.0%"})
        self._moment = style({"num_format": "yyyy-mm-dd hh:mm", "align": "left"})

    def close(self) -> None:
        self._book.close()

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

    def _sheet(self, name: str, headings: Sequence[str | datetime], height: int) -> Any:
        sheet = self._book.add_worksheet(name)
        for column, heading in enumerate(headings):
            sheet.write(
                0, column, heading, self._heading if isinstance(heading, str) else self._dated
            )
        sheet.set_row(0, 22)
        sheet.set_column(0, 0, 16)
        sheet.set_column(1, 1, 30)
        sheet.freeze_panes(1, 2)
        sheet.autofilter(0, 0, height, len(headings) - 1)
        sheet.ignore_errors({"number_stored_as_text": "A:E"})
        sheet.set_landscape()
        sheet.set_paper(9)  # A4
        sheet.repeat_rows(0)
        sheet.repeat_columns(0, 1)
        course = self._register.course
        title = f"{course.id} {course.title}"[:100].replace("&", "&&")
        sheet.set_header(f"&L {title}&R&A")
        sheet.set_footer("&CPage &P of &N")
        return sheet

    def _write_texts(self, sheet: Any, line: int, first: int, texts: Sequence[str | None]) -> None:
        """As text, whatever they look like: 0012345 is no number and =1+1 no formula."""
        for column, text in enumerate(texts, first):
            if text and text.startswith("<r>") and text.endswith("</r>"):
                # XlsxWriter would take it for rich text of its own, and not escape it.
                sheet.write_rich_string(line, column, text[0], text[1], text[2:], self._text)
            elif text:
                sheet.write_string(line, column, text, self._text)

    def _local(self, at: float) -> datetime:
        return local(self._records, at).replace(tzinfo=None, second=0, microsecond=0)
