import csv
import io
from datetime import date, datetime

import openpyxl
import pytest

from rollmark.errors import InputError
from rollmark.importing.filling import fill_workbook
from rollmark.importing.rosters import read_roster
from rollmark.records.lectures import cancel_lecture
from rollmark.records.marks import correct
from rollmark.reports.files import write_register
from rollmark.reports.long_form import csv_bytes
from rollmark.reports.workbook import workbook_bytes
from tests.factories import operator
from tests.files.builders import WEEK, enrol, mondays, xlsx

STUDENTS = [("0012", "=1+1"), ("21E104", "<r><script></r>")]


@pytest.fixture(autouse=True)
def term(monkeypatch, request):
    monkeypatch.setenv("ROLLMARK_SITE__ZONE", "Europe/London")
    records = request.getfixturevalue("records")
    enrol(records, *STUDENTS)
    first, second, third = mondays(records, 3)
    correct(records, first, "0012", "present", who="test")
    correct(records, second, "0012", "late", who="test")
    correct(records, second, "21E104", "excused", who="test")
    cancel_lecture(records, third)
    records.clock.at += 3 * WEEK


def test_the_workbook_has_words_ones_and_zeros_real_dates_and_a_summary(records):
    book = openpyxl.load_workbook(io.BytesIO(workbook_bytes(records, "CS101")))
    dates = [datetime.fromisoformat(day) for day in ("2026-10-05 10:00", "2026-10-12 10:00")]
    assert list(book["Register"].values) == [
        ("Student ID", "Name", *dates, "Attended", "Out of", "Rate"),
        (*STUDENTS[0], "Present", "Late", 2, 2, 1),
        (*STUDENTS[1], "Absent", "Excused", 0, 1, 0),
    ]
    assert [row[2:4] for row in book["1-0 register"].values][1:] == [(1, 1), (0, None)]
    assert [row[-1] for row in book["Summary"].values][1:] == [None, "Below 80%"]
    assert [row[-2:] for row in book["Lectures"].values][1:] == [
        (0.5, None),
        (1, None),
        (None, "Cancelled"),
    ]
    assert all(sheet.freeze_panes == "C2" for sheet in book)
    assert not any(cell.data_type == "f" for sheet in book for row in sheet for cell in row)


def test_the_workbook_reads_back_as_the_same_students(records):
    assert [
        entry[:2] for entry in read_roster(workbook_bytes(records, "CS101")).entries
    ] == STUDENTS


def test_csv_has_a_row_for_each_student_and_lecture_and_no_formula(records):
    rows = list(csv.DictReader(io.StringIO(csv_bytes(records, "CS101").decode("utf-8-sig"))))
    assert [row["status"] for row in rows] == [
        *("present", "late", "cancelled"),
        *("absent", "excused", "cancelled"),
    ]
    first = rows[0]["student_id"], rows[0]["name"], rows[0]["start"]
    assert first == ("0012", "'=1+1", "2026-10-05T09:00:00Z")


def test_a_failed_export_leaves_the_old_file(records, tmp_path):
    (tmp_path / "old.xlsx").write_text("old")
    with pytest.raises(InputError, match="no course"):
        write_register(records, "NOPE", tmp_path / "old.xlsx")
    with pytest.raises(InputError, match=r"must end in \.xlsx or \.csv"):
        write_register(records, "CS101", tmp_path / "new.pdf")
    assert [path.read_text() for path in tmp_path.glob("*.*")] == ["old"]


def test_a_lecturer_s_workbook_is_filled_in_and_nothing_in_it_is_overwritten(records):
    own = xlsx(
        Marks=[
            ["My class"],
            ["Index No", "Name", (date(2026, 10, 5), "d mmm"), "Total"],
            ["21E104", "Bo", "sick", "=SUM(C3)"],
            [12, "Al", None, "=SUM(C4)"],
            ["999", "Cy"],
        ]
    )
    filled = fill_workbook(operator(records), "CS101", own)
    assert list(openpyxl.load_workbook(io.BytesIO(filled.content))["Marks"].values)[1:] == [
        (
            "Index No",
            "Name",
            *(datetime.fromisoformat("2026-10-05"), "Total"),
            datetime.fromisoformat("2026-10-12"),
        ),
        ("21E104", "Bo", "sick", "=SUM(C3)", None),
        (12, "Al", 1, "=SUM(C4)", 1),
        ("999", "Cy", None, None, None),
    ]
    assert filled.notes == [
        "Row 5: 999 is not in CS101.",
        "C3 was left as sick; the register has 0.",
    ]
