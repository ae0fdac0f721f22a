"""What all of Rollmark's Excel workbooks share: headings, formats, and text that stays text."""

import io
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from rollmark.records.database import Records
from rollmark.records.times import local

_HEADING = {"bold": True, "font_color": "white", "bg_color": "#1F3A5F", "valign": "vcenter"}


class Book:
    def __init__(self, records: Records, title: str, header: str) -> None:
        """The `header` is printed on each page."""
        from xlsxwriter import Workbook

        self._records = records
        self._header = header[:100].replace("&", "&&")
        self._content = io.BytesIO()
        self._book = Workbook(self._content, {"in_memory": True})
        self._book.set_properties({"title": title})
        style = self._book.add_format
        self._heading = style(_HEADING)
        self._dated = style(_HEADING | {"num_format": "yyyy-mm-dd hh:mm", "align": "center"})
        self._text = style({"num_format": "@"})
        self._centred = style({"align": "center"})
        self._share = style({"num_format": "0.0%"})
        self._moment = style({"num_format": "yyyy-mm-dd hh:mm", "align": "left"})

    def finished(self) -> bytes:
        self._book.close()
        return self._content.getvalue()

    def _sheet(self, name: str, headings: Sequence[str | datetime], height: int) -> Any:
        sheet = self._book.add_worksheet(name)
        for column, heading in enumerate(headings):
            if isinstance(heading, str):
                self._write_texts(sheet, 0, column, [heading], self._heading)
            else:
                sheet.write_datetime(0, column, heading, self._dated)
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
        sheet.set_header(f"&L {self._header}&R&A")
        sheet.set_footer("&CPage &P of &N")
        return sheet

    def _write_texts(
        self, sheet: Any, line: int, first: int, texts: Sequence[str | None], style: Any = None
    ) -> None:
        """As text, whatever they look like: 0012345 is no number and =1+1 no formula."""
        style = style or self._text
        for column, text in enumerate(texts, first):
            if text and text.startswith("<r>") and text.endswith("</r>"):
                # XlsxWriter would take it for rich text of its own, and not escape it.
                sheet.write_rich_string(line, column, text[0], text[1], text[2:], style)
            elif text:
                sheet.write_string(line, column, text, style)

    def _local(self, at: float) -> datetime:
        return local(self._records, at).replace(tzinfo=None, second=0, microsecond=0)
