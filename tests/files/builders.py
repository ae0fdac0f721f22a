"""Files as spreadsheets and calendars save them, and a short term to report on."""

import io
import zipfile
from datetime import UTC, date, time

import xlsxwriter

from rollmark.importing.rosters import ListedStudent, Roster, import_roster
from rollmark.importing.timetables import import_timetable, weekly
from rollmark.records.lectures import list_lectures, note_taken
from tests.factories import operator

WEEK = 7 * 86400


def xlsx(**sheets):
    """A cell may be (value, number format)."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True, "strings_to_urls": False}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for line, row in enumerate(rows):
                for column, cell in enumerate(row):
                    value, code = cell if isinstance(cell, tuple) else (cell, None)
                    sheet.write(line, column, value, code and book.add_format({"num_format": code}))
    return content.getvalue()


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def ods(rows):
    """A cell may be (number, the text shown), or [text, the rows that it is merged over]."""

    def cell(value):
        value, tall = value if isinstance(value, list) else (value, 1)
        number, shown = value if isinstance(value, tuple) else (None, value)
        kind = '"string"' if number is None else f'"float" office:value="{number}"'
        kind += f' table:number-rows-spanned="{tall}"' * (tall > 1)
        text = f"<text:p>{shown}</text:p>"
        return f"<table:table-cell office:value-type={kind}>{text}</table:table-cell>"

    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text", "manifest")
    )
    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": f"<manifest:manifest {spaces}/>",
            "content.xml": f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="List">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        }
    )


def calendar(*events, head=""):
    """Each event is its lines, separated by |."""
    body = "".join(f"BEGIN:VEVENT|{event}|END:VEVENT|" for event in events)
    return f"BEGIN:VCALENDAR|VERSION:2.0|{head}{body}END:VCALENDAR|".replace("|", "\r\n").encode()


def enrol(records, *entries, course="CS101", **options):
    roster = Roster([ListedStudent(*entry) for entry in entries])
    return import_roster(operator(records), course, roster, **options)


def mondays(records, weeks, group="", taken=True):
    """Lectures from 09:00 to 10:00 UTC, the first as the tests' clock starts. Returns their ids."""
    first = date(2026, 10, 5)
    last = date.fromordinal(first.toordinal() + 7 * (weeks - 1))
    slots = weekly([0], time(9), time(10), first, last, UTC, group=group)
    import_timetable(operator(records), "CS101", slots)
    ids = [lecture.id for lecture in list_lectures(records, "CS101") if lecture.group == group]
    for lecture in ids if taken else ():
        note_taken(records, lecture)
    return ids
