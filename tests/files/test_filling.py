import io
import re
import zipfile
from datetime import UTC, date, datetime

import openpyxl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

import rollmark
from rollmark.errors import InputError
from rollmark.importing.filling import fill_workbook
from rollmark.importing.questions import Question
from rollmark.importing.timetables import import_timetable, read_timetable
from rollmark.records.lectures import cancel_lecture, list_lectures
from rollmark.records.marks import correct
from rollmark.web.app import create_app
from rollmark.web.pages.login import login_link
from tests.factories import operator
from tests.files.builders import WEEK, enrol, ods, xlsx, zipped
from tests.web.site import PICTURE, administrator, assert_accessible, browsing, running

SHEET = "xl/worksheets/sheet1.xml"
ADA, BEN = "0012", "21E104"
MONDAYS = ["2026-10-05,9-10,,", "2026-10-12,9-10,,"]
LABS = ["2026-10-05,9-10,Lab A,", "2026-10-05,11-12,Lab B,"]

pytestmark = pytest.mark.filterwarnings("ignore:Sparkline")  # openpyxl, reading them back


@pytest.fixture(autouse=True)
def site_in_utc(monkeypatch):
    monkeypatch.setenv("ROLLMARK_SITE__ZONE", "UTC")


def teach(records, rows=MONDAYS):
    """Ada, of Lab A, comes to everything. Ben, of Lab B, misses only the first that he owes."""
    enrol(records, (ADA, "Ada Obi", None, ("Lab A",)), (BEN, "Ben Wu", None, ("Lab B",)))
    content = "\n".join(["Date,Time,Group,Title", *rows]).encode()
    import_timetable(operator(records), "CS101", read_timetable(content, UTC))
    lectures = list_lectures(records, "CS101")
    for student, group in ((ADA, "Lab A"), (BEN, "Lab B")):
        for at, lecture in enumerate(each for each in lectures if each.group in ("", group)):
            status = "absent" if student == BEN and not at else "present"
            correct(records, lecture.id, student, status, who="test")
    records.clock.at += 10 * WEEK
    return lectures


def own(*headings, above=(), below=(), **sheets):
    rows = [["", "", *above]] * bool(above) + [["Index No", "Name", *headings]]
    rows += [["", "", *below]] * bool(below)
    return xlsx(Register=[*rows, [12, "Ada"], [BEN, "Ben"]], **sheets)


def fill(records, content, **options):
    """Every filling is also held to adding nothing the second time."""
    filled = fill_workbook(operator(records), "CS101", content, **options)
    again = fill_workbook(operator(records), "CS101", filled.content, **options)
    assert (again.cells, again.content) == (0, filled.content)
    assert [each.column for each in again.placements] == [each.column for each in filled.placements]
    return filled


def columns(records, content, **options):
    """Each lecture's column, with a + if it is new."""
    placements = fill(records, content, **options).placements
    return " ".join(each.column + "+" * each.is_new or "-" for each in placements)


def cells(filled):
    return [row[2:] for row in openpyxl.load_workbook(io.BytesIO(filled.content)).active.values]


def parts(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rich(macros=False):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        box, day = book.add_format({"border": 1}), book.add_format({"num_format": "d mmm"})
        sheet.write_row(0, 0, ["Index No", "Name", "", "", "Total"])
        sheet.write_row(0, 2, [date(2026, 10, 5), date(2026, 10, 12)], day)
        for line, student in enumerate([ADA, BEN], 1):
            sheet.write_string(line, 0, student)
            sheet.write_blank(line, 2, None, box)
            sheet.write_formula(line, 4, f"=SUM(C{line + 1}:D{line + 1})", None, 7)
            sheet.add_sparkline(line, 5, {"range": f"Sheet1!C{line + 1}:D{line + 1}"})
        sheet.insert_textbox("B6", "Room changes in week 4")
        sheet.write_comment("C2", "Came late")
        sheet.set_header("&L&G", {"image_left": "logo.png", "image_data_left": io.BytesIO(PICTURE)})
        sheet.data_validation("C2:D3", {"validate": "list", "source": [0, 1]})
        if macros:
            book.add_vba_project(io.BytesIO(b"\xd0\xcf not run here"), is_stream=True)
    return content.getvalue()


def test_every_byte_outside_the_attendance_cells_stays(records):
    teach(records)
    original = rich(macros=True)
    filled = fill(records, original)
    before, after = parts(original), parts(filled.content)
    written = rb'<c r="[CD][23]"[^>]*?(/>|><v>[01]</v></c>)'
    assert re.sub(written, b"", after.pop(SHEET)) == re.sub(written, b"", before.pop(SHEET))
    assert list(after.items()) == list(before.items())
    assert "xl/vbaProject.bin" in after and filled.suffix == ".xlsm"
    assert [row[:2] for row in cells(filled)[1:]] == [(1, 1), (0, 1)]
    assert openpyxl.load_workbook(io.BytesIO(filled.content)).active["C3"].border.left.style


def test_a_sheet_whose_totals_are_now_stale_asks_to_be_calculated(records):
    teach(records)
    saved = parts(rich())
    saved["xl/workbook.xml"] = saved["xl/workbook.xml"].replace(b' fullCalcOnLoad="1"', b"")
    filled = fill(records, zipped(saved))
    after = parts(filled.content)
    assert "recalculate" in filled.advice
    assert b'</sheetData><sheetCalcPr fullCalcOnLoad="1"/>' in after.pop(SHEET)
    assert after.items() <= saved.items()


def test_a_new_column_is_like_the_others_and_clear_of_the_sparklines(records):
    teach(records, [*MONDAYS, "2026-10-19,9-10,,"])
    filled = fill(records, rich())
    for read_only in (True, False):  # the first trusts the sheet's own word on its size
        sheet = openpyxl.load_workbook(io.BytesIO(filled.content), read_only=read_only).active
        assert [row[6] for row in sheet.values] == [datetime.fromisoformat("2026-10-19"), 1, 1]
    assert (sheet["G1"].number_format, sheet.column_dimensions["G"].width) == ("d mmm", 12)


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda xml: re.sub(rb"<(/?)(?=\w)", rb"<\1x:", xml).replace(b'xmlns="', b'xmlns:x="'),
        lambda xml: re.sub(rb' r="\w+"', b"", xml),
        lambda xml: xml.replace(b'"', b"'").replace(b"><c", b">\n  <c"),
    ],
    ids=["prefixed", "no references", "indented"],
)
def test_a_sheet_is_filled_however_its_program_writes_xml(records, rewrite):
    teach(records)
    saved = parts(own("5 Oct"))
    filled = fill(records, zipped(saved | {SHEET: rewrite(saved[SHEET])}))
    assert cells(filled) == [("5 Oct", "2026-10-12 09:00"), (1, 1), (0, 1)]


def test_a_workbook_that_counts_days_from_1904_gets_the_right_date(records):
    teach(records)
    book = openpyxl.load_workbook(io.BytesIO(own()))
    book.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904
    book.active["C1"] = date(2026, 10, 5)
    book.save(saved := io.BytesIO())
    assert cells(fill(records, saved.getvalue()))[0][1].date() == date(2026, 10, 12)


def test_nothing_that_a_cell_holds_is_overwritten(records):
    teach(records, [*MONDAYS, "2026-10-19,9-10,,"])
    rows = [["ID", "Name", "L1", "L2", "L3"], [12, "", "P", '=""'], [BEN, "", "sick"], ["999", ""]]
    book = openpyxl.load_workbook(io.BytesIO(xlsx(Register=rows)))
    book.active.merge_cells("E2:E3")
    book.save(saved := io.BytesIO())
    filled = fill(records, saved.getvalue())
    assert cells(filled)[1:3] == [("P", '=""', None), ("sick", 1, None)]
    assert filled.notes[:3] == [
        "Row 4: 999 is not in CS101.",
        "C3 was left as sick; the register has 0.",
        "D2 was left as it is; the register has 1.",
    ]


@pytest.mark.parametrize(
    "headings",
    [
        *(("Week 1", "Week 2"), ("L1", "L2"), (1, 2), ("5 Oct", "12 Oct"), ("05/10", "12/10")),
        *(("10/5", "10/12"), ("5.10.", "12.10."), ("Mon 5th Oct", "Mon 12th Oct")),
        *(("Week 1 (5 Oct)", "Week 2 (12 Oct)"), ("Wk 7 - 05/10", "Wk 8 - 12/10")),
        *(
            ("Lecture 5 Oct", "Lecture 12 Oct"),
            ("L1\n5-Oct", "L2\n12-Oct"),
            ("W1 5/10", "W2 12/10"),
        ),
        *(("5 Oct (Week 1)", "Week 2"), ("Week 40 (5 Oct)", "Week 41"), ("5-9 Oct", "12-16 Oct")),
        *(("w/c 4 Oct", "w/c 11 Oct"), ("Attendance 5 Oct", "Attendance 12 Oct")),
        *(("5 Oct 9:00-10:00", "12 Oct 9am"), ("Woche 1 (5. Okt.)", "Woche 2 (12. Okt.)")),
        ("Session 1: Oct 5, 2026", "Session 2: Oct 12, 2026"),
    ],
)
def test_headings_may_be_dates_numbers_or_both(records, headings):
    teach(records)
    assert cells(fill(records, own(*headings)))[1:] == [(1, 1), (0, 1)]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (own("Quiz 12/10/2026", "05/10/2026", "12/10/2026"), "D E"),
        (own("5 Oct", "Essay due 12 Oct", "Viva 12/10/2026"), "C F+"),
        (own("12 Oct", "5 Oct", "12 Oct", above=("Quiz", "Lecture", "Lecture")), "D E"),
        (own("5 Oct", 1, 2), "C F+"),
        (own("Lab 1", "Lab 2", "Q1"), "F+ G+"),
        (own(2, 5, 12), "F+ G+"),
        (own("Week 1"), "C D+"),
        (own(5, 12, above=("October",)), "C D"),
        (own("Mon", "Mon", above=("12 Oct", "5 Oct")), "D C"),
        (own("Week 3", "Week 4", below=("5 Oct", "12 Oct")), "C D"),
        (own("5 Oct", "12 Oct", above=("Dr Kim", "Dr Rao")), "C D"),
        (
            xlsx(A=[["ID", "Name", "5 Oct", "5 Oct", "12 Oct"], [12, "Ada", 17], [BEN, "Ben"]]),
            "D E",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_marks_go_only_under_a_heading_that_is_a_lecture_s(records, content, expected):
    teach(records)
    assert columns(records, content) == expected


TWICE = ["2026-10-05,9-10,,Logic", "2026-10-05,14-15,,Proofs"]
APART = ["2026-10-05,9-10,Lab A,", "2026-10-07,9-10,Lab B,"]


@pytest.mark.parametrize(
    ("rows", "headings", "expected"),
    [
        (LABS, ["5 Oct"], "C C"),
        (LABS, ["5 Oct", "5 Oct"], "C D"),
        (LABS, ["5 Oct Lab B", "Lab A, 5 Oct"], "D C"),
        (LABS, ["Total"], "D+ E+"),
        (APART, ["Week 1"], "C C"),
        (APART, ["Week 1 (5 Oct)"], "C C"),
        (APART, ["Session 1", "Session 2"], "C C"),
        ([*LABS, "2026-10-05,14-15,,"], ["5 Oct"], "C C D+"),
        ([*LABS, "2026-10-05,8-9,,"], ["5 Oct", "Lab 5 Oct"], "C D D"),
        (TWICE, ["5 Oct"], "C D+"),
        (TWICE, ["5 Oct 2:00", "5 Oct"], "D C"),
        (TWICE, ["5 Oct pm", "5 Oct am"], "D C"),
        (TWICE, ["Proofs (5 Oct)"], "D+ C"),
        (TWICE, ["Week 1"], "D+ E+"),
        (["2026-10-07,9-10,,", "2026-10-09,9-10,,"], ["Week 1 Fri", "Week 1 Wed"], "D C"),
        (["2026-10-07,9-10,,"], ["Week 1 (5 Oct)"], "C"),
    ],
)
def test_lectures_share_a_column_only_if_they_are_for_different_students(
    records, rows, headings, expected
):
    teach(records, rows)
    assert columns(records, own(*headings)) == expected


def test_a_visit_to_the_other_group_s_lab_counts_in_the_column_that_they_share(records):
    first, _ = teach(records, LABS)
    assert cells(fill(records, own("5 Oct")))[1:] == [(1,), (0,)]
    correct(records, first.id, BEN, "present", who="test")
    assert cells(fill(records, own("5 Oct")))[1:] == [(1,), (1,)]


def test_a_cancelled_lecture_leaves_its_column_empty(records):
    cancel_lecture(records, teach(records, TWICE)[0].id)
    assert columns(records, own("5 Oct", "5 Oct")) == "D"


def test_the_order_of_day_and_month_is_asked_only_if_both_fit(records):
    teach(records, ["2026-10-11,9-10,,", "2026-11-10,9-10,,"])
    with pytest.raises(Question, match="day or the month"):
        fill(records, own("10/11", "11/10"))
    assert columns(records, own("10/11", "11/10"), answers={"dates": "day-first"}) == "D C"


@pytest.mark.parametrize(
    ("chosen", "expected"),
    [
        ({"2026-10-05": "Intro"}, "E D"),
        ({"2026-10-05 9:00": "D", "2026-10-12": "c"}, "D C"),
        ({"2026-10-05": "D"}, "D F+"),
        ({"2026-10-05": "new", "2026-10-12": "none"}, "F+ -"),
        ({"2026-10-12": "H"}, "C H+"),
    ],
)
def test_the_lecturer_may_overrule_any_column(records, chosen, expected):
    teach(records)
    assert columns(records, own("5 Oct", "12 Oct", "Intro"), columns=chosen) == expected


@pytest.mark.parametrize(
    ("content", "chosen", "cause"),
    [
        (own(), {"2026-10-06": "C"}, 'no lecture "2026-10-06"'),
        (own(), {"2026-10-05": "Nowhere"}, 'no column "Nowhere"'),
        (own(), {"2026-10-05": "B"}, "says who the students are"),
        (ods([["ID", "Name"], [ADA, "Ada"]]), {}, r"Save it as \.xlsx"),
        (b"ID,Name\n0012,Ada", {}, r"Save it as \.xlsx"),
        (xlsx(A=[["ID", "Name"], [777, "Di"]]), {}, "none of the students"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_filled_in_is_refused_with_its_cause(records, content, chosen, cause):
    teach(records)
    with pytest.raises(InputError, match=cause):
        fill(records, content, columns=chosen)


HEADINGS = "5 Oct|5 Oct pm|Week 1|Week 2 (12 Oct)|L2|1|2|Lab B 12/10|Quiz 5 Oct|Total|12 Oct 9:00|"


def test_whatever_the_headings_every_mark_is_written_once(records):
    teach(records, [*LABS, "2026-10-05,14-15,,", "2026-10-12,9-10,Lab B,", "2026-10-14,9-10,,"])

    @given(st.lists(st.sampled_from(HEADINGS.split("|")), max_size=6))
    def check(headings):
        written = [
            [cell for cell in row if cell is not None]
            for row in cells(fill(records, own(*headings)))
        ]
        assert [sorted(row) for row in written[1:]] == [[1, 1, 1], [0, 1, 1, 1]]

    check()


def test_the_command_and_python_preview_choose_and_keep_the_kind_of_file(records, cli, tmp_path):
    teach(records)
    mine, copy = tmp_path / "mine.xlsm", tmp_path / "copy.xlsm"
    mine.write_bytes(rich(macros=True))
    options = "--course", "CS101", "--fill", mine, "--column", "2026-10-12=none"
    shown = cli("export", copy, *options, "--dry-run").out
    assert "2026-10-05 09:00 -> column C, 2026-10-05\n" in shown and "09:00 -> left out" in shown
    assert "ending in .xlsm" in cli("export", tmp_path / "copy.xlsx", *options).err
    assert list(tmp_path.glob("copy.*")) == []
    assert "2 cells filled in" in cli("export", copy, *options).out
    with rollmark.Site() as site:
        assert [each.column for each in site.fill_workbook("CS101", mine).placements] == ["C", "D"]
        site.fill_workbook("CS101", mine, tmp_path / "same.xlsm", columns={"2026-10-12": "none"})
    assert (tmp_path / "same.xlsm").read_bytes() == copy.read_bytes()


@pytest.mark.browser
def test_a_column_changed_on_the_page_is_the_one_downloaded(records, browser, tmp_path):
    teach(records)
    (tmp_path / "mine.xlsx").write_bytes(own("5 Oct", "12 Oct", "Intro"))
    app = create_app(records)
    with running(app) as url, browsing(browser, url) as page:
        page.goto(login_link(app, administrator(records)))
        page.goto("/import?kind=workbook&course=CS101")
        page.get_by_label("Your workbook").set_input_files(tmp_path / "mine.xlsx")
        page.get_by_role("button", name="Continue").click()
        page.get_by_label("Mon 12 Oct").select_option(label="Leave it out")
        page.get_by_role("button", name="Preview again").click()
        page.get_by_text("2 cells to fill in").wait_for()
        assert_accessible(page)
        page.get_by_label("Mon 5 Oct").select_option(label="E: Intro")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download the copy").click()
        book = openpyxl.load_workbook(io.BytesIO(download.value.path().read_bytes()))
    assert [row[2:] for row in book.active.values][1:] == [(None, None, 1), (None, None, 0)]
